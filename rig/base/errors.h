#pragma once

// Each message names the cause and the remedy.

#include <stdexcept>
#include <string>

namespace rig {

// Bad input, or a run that cannot start. Exit status 2.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Puts the option's name before a Refusal of its value.
template <typename Read>
auto of_option(const std::string& option, Read read) {
  try {
    return read();
  } catch (const Refusal& problem) {
    throw Refusal(option + ": " + problem.what());
  }
}

// One point cannot be measured. The sweep goes on, and ends with status 1.
struct PointFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Exit status 128 + signal. Not a std::exception, so that only main's handlers catch it.
struct Interrupted {
  int signal;
};

}  // namespace rig
