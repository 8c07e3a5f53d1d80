// connrig advise: answers an operator's questions about one server.

#include <algorithm>

#include "rig/report/sections.h"
#include "rig/scenario/key.h"
#include "rig/studies/advise/advice_report.h"
#include "rig/studies/advise/ask.h"
#include "rig/studies/study.h"

namespace rig {
namespace {

class Advise final : public Study {
  Usage usage() override {
    return {"advise",
            "Say what limits your server, and what to change",
            {"--conf /etc/postgresql/16/main/postgresql.conf --idle 2000",
             "--dsn 'host=db user=me' --drop 5000 --partitioned --standby",
             "--conf postgresql.conf --what-if release=18 --what-if cores=64"},
            {{"--conf", "FILE", "your postgresql.conf", &options_.conf},
             {"--dsn", "DSN", "or your live server, which is only read", &options_.dsn},
             {"--release", "R", "its release, if the file does not tell", &options_.release},
             {"--idle", "N", "idle connections (default: as found, or all)", &options_.idle},
             {"--open", "N", "open transactions (default: as found, or 0)", &options_.open},
             {"--active", "N", "busy clients (default: as found, or 1)", &options_.active},
             {"--cores", "N", "its cores (default: one per busy client)", &options_.cores},
             {"--ram", "SIZE", "its memory, such as 64GB", &options_.ram},
             {"--script", "FILE", "your pgbench script (default: select-only)", &options_.script},
             {"--setup", "FILE", "a script that makes its tables", &options_.script_setup},
             {"--protocol",
              "MODE",
              "simple (default), extended or prepared",
              &options_.protocol,
              {"simple", "extended", "prepared"}},
             {"--drop", "N", "tables that a job of yours drops", &options_.drop},
             {"--indexes", "N", "indexes of each", &options_.indexes},
             {"--toast", "", "each has a TOAST table", &options_.toast},
             {"--partitioned", "", "they are partitions of one table", &options_.partitioned},
             {"--standby", "", "a standby replays the job", &options_.standby},
             {"--what-if", "KEY=VALUE", "such as release, shared_buffers or huge_pages",
              &options_.what_ifs},
             {"--bindir", "DIR", "a server's binaries; may be repeated", &options_.bindirs}}};
  }

  Plan plan(Request request) override {
    const bool resumes = request.earlier.name == "advise";
    const Question earlier = resumes ? question_in(request.earlier) : Question();
    Strings warnings;
    const Question question = ask(options_, resumes ? &earlier : nullptr, warnings);
    if (!options_.dsn.empty()) options_.dsn = redacted_dsn(options_.dsn);
    if (question.setups.front().bindir.empty()) {
      return {{.name = "advise", .warnings = warnings, .study = {"advise", encode(question)}},
              "advise measures a throwaway server, and none is installed; run `apt-get install "
              "postgresql`, or give --bindir the folder that holds postgres and initdb"};
    }
    Scenario scenario = advise_scenario(question, request.overrides);
    scenario.warnings = warnings;
    return {scenario};
  }

  void describe_plan(const Scenario& scenario, Document& document,
                     Workbook& workbook) const override {
    const Question question = question_in(scenario.study);
    add_settings(question, workbook);
    document.blocks.clear();
    add_settings(question, document);
    document.add_section("Assumed", question.assumptions);
  }

  Document report(const Summary& summary, View view) const override {
    return view == kDetails ? run_report(summary, Detail::kAll) : advice_report(summary);
  }

  Workbook workbook(const Summary& summary, View view) const override {
    Workbook all = advice_workbook(summary);
    if (view == kAnswer) std::ranges::rotate(all.sheets, all.sheets.end() - 1);
    return all;
  }

  AdviseOptions options_;
};

}  // namespace

std::unique_ptr<Study> advise_study() { return std::make_unique<Advise>(); }

}  // namespace rig
