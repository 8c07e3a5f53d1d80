// connrig build: a plain and a traced server from PostgreSQL's source.

#include "rig/engines/traced/build.h"

#include "rig/base/cpus.h"
#include "rig/base/errors.h"
#include "rig/cli/commands.h"
#include "rig/scenario/key.h"

namespace rig {

Subcommand build_subcommand() {
  struct Options {
    std::string source;
    std::string prefix;
    std::string jobs = std::to_string(allowed_cpus().size());
    Strings configure;
  };
  const auto options = std::make_shared<Options>();
  return {
      {"build",
       "Build a plain and a traced server from source",
       {"~/src/postgres --prefix ~/pg/master", "~/src/postgres --prefix ~/pg/fast -- CFLAGS=-O3",
        "~/src/my_extension --prefix ~/pg/master"},
       {{"SOURCE", "", "of PostgreSQL 13 or later, or of an extension", &options->source, {}, true},
        {"CONFIGURE_ARGS", "", "for configure, after --", &options->configure},
        {"--prefix", "DIR", "where to install both", &options->prefix, {}, true},
        {"--jobs", "N", "compilers at once (default: one for each CPU)", &options->jobs}}},
      [options] {
        const int jobs = of_option("--jobs", [&] {
          return parse_value({.kind = Kind::kCount, .min = 1, .max = 4096}, options->jobs).number;
        });
        traced::build({options->source, options->prefix, jobs, options->configure});
        return 0;
      }};
}

}  // namespace rig
