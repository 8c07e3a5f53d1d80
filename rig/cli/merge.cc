// connrig merge: joins the shards of a sweep.

#include "rig/store/shards.h"

#include <memory>

#include "rig/base/errors.h"
#include "rig/base/log.h"
#include "rig/cli/commands.h"
#include "rig/store/store.h"

namespace rig {
namespace {

struct MergeOptions {
  Strings folders;
  std::string out;
  std::string format;
  bool details = false;
};

void save_merged(const MergeOptions& options) {
  if (is_file(Path(options.out) / "run.json"))
    throw Refusal(
        options.out +
        " already holds results, which are never overwritten; name a new folder with --out");
  std::vector<Part> parts;
  std::vector<std::pair<Path, int>> profiled;
  for (const std::string& folder : options.folders) {
    parts.push_back({printable(folder), load_run(folder)});
    for (const Profile& profile : parts.back().run.profiles)
      profiled.emplace_back(folder, profile.point);
  }
  const Run run = merge(std::move(parts));
  Store(options.out).save_merged(run, profiled);
}

int merge_folders(const MergeOptions& options) {
  save_merged(options);
  const Run run = write_page(options.out);
  log_info("the page to hand on is " + shell_quoted((Path(options.out) / "report.html").native()));
  const Summary summary(run);
  print_run(summary, options.format, options.details);
  return summary.has_failures() ? 1 : 0;
}

}  // namespace

Subcommand merge_subcommand() {
  const auto options = std::make_shared<MergeOptions>();
  return {{"merge",
           "Join the shards of a sweep into one run",
           {"part1 part2 part3 part4 --out whole"},
           {{.name = "DIR",
             .help = "folders of `connrig run --shard`",
             .target = &options->folders,
             .is_required = true},
            {.name = "--out",
             .value_name = "DIR",
             .help = "a new folder",
             .target = &options->out,
             .is_required = true},
            format_argument(options->format),
            details_argument(options->details)}},
          [options] { return merge_folders(*options); }};
}

}  // namespace rig
