#pragma once

#include "rig/base/errors.h"
#include "rig/base/event_loop.h"
#include "rig/base/process.h"
#include "rig/engines/protocol.h"
#include "rig/scenario/point.h"

namespace rig {

// The child's next line but for `alive`. Throws PointFailure if it fails, ends or falls silent.
inline Message await_answer(EventLoop& loop, const Fd& socket, std::string& received,
                            const Child& child, const std::string& name,
                            const MeasureKeys& measure) {
  for (;;) {
    const std::optional<std::string> text =
        loop.read_line(socket.get(), received, now() + measure.timeout);
    if (!text) {
      throw PointFailure(name + " is stuck: no word from it for " + measure.timeout_text +
                         "; if the point is only slow, raise measure.timeout");
    }
    if (text->empty()) throw PointFailure(name + " " + describe_status(child.wait()));
    Message line(*text);
    if (line.word == "failed") throw PointFailure(line.rest);
    if (line.word != "alive") return line;
  }
}

}  // namespace rig
