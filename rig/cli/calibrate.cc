// connrig calibrate: this host, as a machine file for the simulator.

#include "rig/machine/calibrate.h"

#include <unistd.h>

#include <memory>

#include "rig/base/errors.h"
#include "rig/base/files.h"
#include "rig/base/log.h"
#include "rig/cli/commands.h"

namespace rig {
namespace {

// An earlier calibration may be replaced, and nothing else.
void check_can_write(const Path& out) {
  const Path folder = std::filesystem::absolute(out).parent_path();
  if (std::filesystem::is_directory(out) || access(folder.c_str(), W_OK) != 0) {
    throw Refusal("--out: cannot write " + in_quotes(out.native()) +
                  "; name a file in a folder of your own that exists");
  }
  if (!std::filesystem::exists(out) ||
      (std::filesystem::is_regular_file(out) &&
       (std::filesystem::is_empty(out) ||
        read_if_there(out).find(kCalibratedSource) != std::string::npos)))
    return;
  throw Refusal("--out: " + in_quotes(out.native()) +
                " exists, and is no earlier calibration; remove it, or name another file");
}

int write_calibration(const std::string& out) {
  if (!out.empty()) check_can_write(out);
  const Calibration result = calibrate();
  for (const std::string& warning : result.warnings) log_warning(warning);
  const std::string text = to_toml(result.machine);
  if (out.empty()) {
    if (!write_all(STDOUT_FILENO, text)) throw_errno("cannot write the output");
    return 0;
  }
  replace_file(out, text);
  log_info("to simulate this host, add --set engine=simulator --set " +
           shell_quoted("machine.model=" + out));
  return 0;
}

}  // namespace

Subcommand calibrate_subcommand() {
  const auto out = std::make_shared<std::string>();
  return {{"calibrate",
           "Measure this host, as a machine for the simulator",
           {"--out host.toml"},
           {{"--out", "FILE", "where to write it (default: standard output)", out.get()}}},
          [out] { return write_calibration(*out); }};
}

}  // namespace rig
