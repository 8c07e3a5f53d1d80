#pragma once

// The lines between the orchestrator and a launcher, on the launcher's stdin and stdout. Each is
// a word, a space and the rest.
//
//   start POINT    ->  ready PID...      the active workers; all wait behind the barrier
//   confine CPU... ->  confined          the idle workers
//   turn NANOS     ->  paused NANOS | finished NANOS    see Interleavable
//   run_on NANOS   ->  the same, for a turn that measure.duration does not end
//   finish         ->  result REPETITION, and then it ends its workers and exits
//
// While it works, the launcher sends `alive` a few times a second. At any time it may send
// `failed CAUSE`. The end of its input makes it end its workers and exit. A simulator sends those
// two and `result`.

#include <string>
#include <string_view>

namespace rig {

struct Message {
  explicit Message(std::string_view text)
      : word(text.substr(0, text.find(' '))),
        rest(text.substr(std::min(word.size() + 1, text.size()))) {}

  std::string word;
  std::string rest;
};

}  // namespace rig
