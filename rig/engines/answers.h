#pragma once

#include "rig/base/child.h"
#include "rig/base/errors.h"
#include "rig/engines/protocol.h"
#include "rig/scenario/point.h"

namespace rig {

inline PointFailure silence_of(const std::string& name, const MeasureKeys& measure) {
  return PointFailure(name + " is stuck: no word from it for " + measure.timeout_text +
                      "; if the point is only slow, raise measure.timeout");
}

// The child's next line but for `alive`. Throws PointFailure if it fails, ends or falls silent.
inline Message await_answer(EventLoop& loop, const Fd& socket, std::string& received,
                            const Child& child, const std::string& name,
                            const MeasureKeys& measure) {
  for (;;) {
    const std::optional<std::string> text =
        loop.read_line(socket.get(), received, now() + measure.timeout);
    if (!text) throw silence_of(name, measure);
    if (text->empty()) {
      const std::optional<int> status = child.wait(loop, now() + measure.timeout);
      throw status ? PointFailure(name + " " + describe_status(*status))
                   : silence_of(name, measure);
    }
    Message line(*text);
    if (line.word == "failed") throw PointFailure(line.rest);
    if (line.word != "alive") return line;
  }
}

}  // namespace rig
