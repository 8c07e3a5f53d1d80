#pragma once

// From the options of `connrig advise` to its question, and from that to a scenario. All of it
// throws Refusal.

#include <string>

#include "rig/base/errors.h"
#include "rig/base/text.h"
#include "rig/scenario/load.h"
#include "rig/studies/advise/question.h"

namespace rig {

// As typed. Each is empty unless it was given.
struct AdviseOptions {
  std::string conf;
  std::string dsn;
  std::string release;
  std::string idle;
  std::string open;
  std::string active;
  std::string cores;
  std::string ram;
  std::string script;
  std::string script_setup;
  std::string protocol;
  std::string drop;
  std::string indexes;
  bool toast = false;
  bool partitioned = false;
  bool standby = false;
  Strings what_ifs;
  Strings bindirs;
};

// It has no cases yet, and its setups have no bindir if no server is installed. What may have
// changed since `earlier`, if there is one, is taken from that.
Question ask(const AdviseOptions& options, const Question* earlier, Strings& warnings);
// Its parts that need no server.
ClientLoad read_load(const AdviseOptions& options, const std::string& isolation, Strings& warnings);
DropJob read_drop_job(const AdviseOptions& options);

// A real server has these for the rig's own sessions, beside its clients and its crowd.
inline constexpr std::int64_t kRigsOwnSlots = 8;
RealSizes sizes_that_fit(const Setup& setup, bool has_standby);

// The scenario holds the question, with its cases filled in.
Scenario advise_scenario(Question question, const Overrides& overrides);

}  // namespace rig
