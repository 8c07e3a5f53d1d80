#include "rig/studies/advise/ask.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "procarray/releases.h"

#include "rig/base/units.h"
#include "rig/engines/servers.h"
#include "rig/engines/table/engines.h"

#include "rig/scenario/key.h"
#include "rig/scenario/limits.h"
#include "rig/scenario/schema.h"

#include "rig/studies/advise/postgresql_conf.h"

namespace rig {
namespace {

constexpr std::int64_t kMaxAssumedIdle = 10'000;
constexpr std::int64_t kMaxCores = 256;
constexpr char kByDefault[] = "the default";

using Servers = std::vector<std::pair<std::string, std::string>>;  // releases and their bindirs

std::int64_t number_as(const std::string& key, const std::string& text) {
  return parse_value(schema().find_key(key), text).number;
}

// A minor version makes no difference.
std::string read_release(const std::string& text) {
  const Strings parts = split(trim(text), '.');
  const std::string major = parts[0] == "9" && parts.size() > 1 ? "9." + parts[1] : parts[0];
  return parse_value(schema().find_key("server.release"), major).text;
}

double read_ram(const std::string& text) {
  if (plain_number(trim(text)))
    throw Refusal(in_quotes(text) + " has no unit; write a size such as 64GB");
  return kPageBytes * parse_value({.kind = Kind::kPages, .min = 1 << 13, .max = 1e12}, text).number;
}

void set(Setup& setup, const std::string& key, const std::string& text) {
  const auto count = [&](std::int64_t least, std::int64_t most) {
    return parse_value({.kind = Kind::kCount, .min = 1.0 * least, .max = 1.0 * most}, text).number;
  };
  if (key == "release") setup.release = read_release(text);
  if (key == "shared_buffers") setup.shared_buffers = number_as("server." + key, text);
  if (key == "max_connections") setup.max_connections = number_as("server." + key, text);
  if (key == "max_locks_per_transaction") setup.max_locks_per_transaction = count(10, INT32_MAX);
  if (key == "max_prepared_transactions") setup.max_prepared_transactions = count(0, kMaxBackends);
  if (key == "huge_pages") setup.huge_pages = checked_choice(key, text);
  if (is_choice(key) && key != "huge_pages") setup.settings[key] = checked_choice(key, text);
  if (key == "ram") setup.ram_bytes = read_ram(text);
  if (key == "idle") setup.idle = count(0, kMaxBackends);
  if (key == "open") setup.open = count(0, kMaxBackends);
  if (key == "active") setup.active = count(1, kMaxBackends);
  if (key == "cores") setup.cores = count(1, kMaxCores);
}

Servers find_servers(const Strings& given) {
  Servers servers;
  for (const std::string& bindir : given) {
    const Path path = std::filesystem::absolute(bindir).lexically_normal();
    servers.emplace_back(of_option("--bindir", [&] { return release_in(path); }), path);
  }
  for (const Path& bindir : given.empty() ? installed_bindirs() : std::vector<Path>())
    servers.emplace_back(release_in(bindir), bindir);
  return servers;
}

class QuestionReader {
 public:
  QuestionReader(const AdviseOptions& options, Strings& warnings)
      : options_(options), warnings_(warnings), servers_(find_servers(options.bindirs)) {}

  Question ask(const Question* earlier) {
    options_.dsn.empty() ? read_conf() : read_server(earlier);
    count_clients();
    static_cast<ClientLoad&>(question_) =
        read_load(options_, own_.settings.at("default_transaction_isolation"), warnings_);
    question_.drop = read_drop_job(options_);
    if (own_.is_standby) as_a_standby();
    question_.setups = {own_};
    for (const std::string& what_if : options_.what_ifs)
      question_.setups.push_back(of_option("--what-if", [&] { return changed(what_if); }));
    for (Setup& setup : question_.setups) complete(setup, earlier);
    return question_;
  }

 private:
  void assume(const std::string& sentence) {
    if (std::ranges::count(question_.assumptions, sentence) == 0)
      question_.assumptions.push_back(sentence);
  }

  void settle_release(const std::string& found, const std::string& origin) {
    if (!options_.release.empty()) {
      of_option("--release", [&] { set(own_, "release", options_.release); });
      question_.origins["release"] = "--release";
      if (!found.empty() && found != own_.release)
        warnings_.push_back(
            fmt::format("the server's release is {}, and the answers are for --release {}; use "
                        "--what-if release={} to see both",
                        found, own_.release, own_.release));
    } else if (found.empty()) {
      own_.release = nearest_release(servers_.empty() ? "18" : servers_.front().first);
      question_.origins["release"] = "assumed";
      assume(
          fmt::format("The file does not tell your release, so {} was assumed. Give --release if "
                      "that is wrong.",
                      own_.release));
    } else {
      if (release_number(found) < 9.1)
        throw Refusal("the server's release is " + found + "; connrig knows 9.1 and later");
      own_.release = nearest_release(found);
      question_.origins["release"] = origin;
      if (own_.release != found)
        assume(fmt::format("connrig does not know release {}, and takes it to be like {}.", found,
                           own_.release));
    }
  }

  void take_settings(const std::map<std::string, ConfValue>& values) {
    for (const std::string& name : settings_that_matter()) {
      const ConfValue value = values.contains(name)
                                  ? values.at(name)
                                  : ConfValue{default_setting(name, own_.release), kByDefault};
      of_option(name, [&] { set(own_, name, value.text); });
      question_.origins[name] = value.place;
    }
  }

  void read_conf() {
    const Conf conf = read_postgresql_conf(options_.conf);
    warnings_.insert(warnings_.end(), conf.warnings.begin(), conf.warnings.end());
    settle_release(conf.release, "the file's paths");
    take_settings(conf.values);
    own_.is_standby = !conf.standby_file.empty();
    question_.origins["role"] = own_.is_standby ? conf.standby_file : "there is no standby.signal";
  }

  void read_server(const Question* earlier) {
    constexpr char kHugePagesStatus[] = "huge_pages_status";  // from 17
    Strings names = settings_that_matter();
    names.emplace_back(kHugePagesStatus);
    const LiveServer live = of_option("--dsn", [&] { return inspect_server(options_.dsn, names); });
    settle_release(procarray::release_of(live.version), "the server");
    std::map<std::string, ConfValue> values;
    for (const auto& [name, text] : live.settings)
      values[name] = {text,
                      std::ranges::count(live.defaults, name) != 0 ? kByDefault : "the server"};
    if (live.settings.contains(kHugePagesStatus) && live.settings.at(kHugePagesStatus) != "unknown")
      values["huge_pages"] = {live.settings.at(kHugePagesStatus), kHugePagesStatus};
    take_settings(values);
    own_.is_standby = live.is_standby;
    const Setup* const then = earlier == nullptr ? nullptr : &earlier->setups.front();
    own_.idle = then != nullptr ? then->idle : live.idle;
    own_.snapshots = then != nullptr ? then->snapshots : live.snapshots;
    own_.open = then != nullptr ? then->open : live.open;
    own_.active = then != nullptr ? then->active : std::max<std::int64_t>(live.active, 1);
    for (const char* name : {"idle", "open", "active", "role"})
      question_.origins[name] = "the server";
    if (options_.idle.empty() || options_.active.empty())
      assume("The connections were counted at one moment. Give --idle and --active for your peak.");
    if (live.hidden > 0) {
      warnings_.push_back(
          fmt::format("this role may not see the state of {}, so those with a snapshot count as "
                      "active; grant it pg_monitor to be sure",
                      count_of(live.hidden, "connection")));
    }
  }

  void count_clients() {
    const std::pair<std::string, std::string> counts[] = {{"idle", options_.idle},
                                                          {"open", options_.open},
                                                          {"active", options_.active},
                                                          {"cores", options_.cores},
                                                          {"ram", options_.ram}};
    for (const auto& count : counts) {
      if (count.second.empty()) continue;
      of_option("--" + count.first, [&] { set(own_, count.first, count.second); });
      question_.origins[count.first] = "--" + count.first;
    }
    if (own_.active == 0)
      own_.active = std::clamp<std::int64_t>(own_.cores, 1, own_.max_connections);
    if (!question_.origins.contains("idle")) {
      own_.idle = std::clamp<std::int64_t>(own_.unused_slots(), 0, kMaxAssumedIdle);
      assume(
          fmt::format("The file does not tell how many connections are idle, so {} were assumed. "
                      "Give --idle if that is wrong.",
                      own_.idle));
    }
    if (own_.unused_slots() >= 0) return;
    const std::int64_t needed = own_.connections();
    warnings_.push_back(
        fmt::format("{} connections do not fit in max_connections = {}, so the answers are for "
                    "max_connections = {}; raise it, or lower --idle",
                    needed, own_.max_connections, needed));
    of_option("--idle", [&] { set(own_, "max_connections", std::to_string(needed)); });
    question_.origins["max_connections"] = "raised to fit";
  }

  void as_a_standby() {
    if (question_.writes)
      throw Refusal(
          "--script: it writes, and the server is a standby; give a script that only reads, or "
          "name the primary");
    question_.drop.standby = question_.drop.tables > 0;
    if (options_.open.empty())
      assume(
          "A standby's snapshots depend on the transactions that are open on its primary, and none "
          "was assumed. Give their number as --open.");
  }

  Setup changed(const std::string& what_if) {
    const Strings keys = {"release",
                          "shared_buffers",
                          "max_connections",
                          "max_locks_per_transaction",
                          "cores",
                          "idle",
                          "open",
                          "active",
                          "ram",
                          "huge_pages",
                          "fsync",
                          "synchronous_commit",
                          "wal_level"};
    Setup setup = own_;
    Strings changes;
    Strings named;
    for (const std::string& change : split(what_if, ',')) {
      const Strings sides = split(change, '=');
      if (sides.size() != 2)
        throw Refusal(in_quotes(change) +
                      " is not KEY=VALUE; write release=18, or shared_buffers=64GB,cores=32");
      const std::string key = lower(trim(split(sides[0], '.').back()));
      if (std::ranges::count(keys, key) == 0)
        throw Refusal(in_quotes(key) + " cannot be changed; " + suggest(key, keys));
      of_option(key, [&] { set(setup, key, sides[1]); });
      changes.push_back(key + "=" + std::string(trim(sides[1])));
      named.push_back(key);
    }
    setup.what_if = join(changes, ",");
    const auto is_named = [&](const char* key) { return std::ranges::count(named, key) != 0; };
    if (!is_named("max_locks_per_transaction")) follow_default_locks(setup);
    if (is_named("cores") && !is_named("active") && options_.active.empty() &&
        setup.active < setup.cores) {
      setup.active = std::min(setup.cores, setup.max_connections - setup.open);
      assume(
          "With more cores, each was given a busy client. Give --active if you have another "
          "number.");
    }
    if (setup.unused_slots() >= 0) return setup;
    // Whichever was not named gives way.
    if (is_named("max_connections")) {
      if (is_named("idle") || setup.idle + setup.unused_slots() < 0 || setup.active < 1)
        throw Refusal(in_quotes(what_if) +
                      " leaves too few slots for the connections; raise max_connections, or lower "
                      "idle, open or active");
      setup.idle += setup.unused_slots();
      assume(fmt::format("With {}, only {} fit.", setup.what_if,
                         count_of(setup.idle, "idle connection")));
    } else {
      set(setup, "max_connections", std::to_string(setup.connections()));
      assume(fmt::format("With {}, max_connections must be {}.", setup.what_if,
                         setup.max_connections));
    }
    return setup;
  }

  // 19 doubled the default, since its lock table no longer grows into spare memory.
  void follow_default_locks(Setup& setup) {
    const std::string name = "max_locks_per_transaction";
    const std::string usual = default_setting(name, setup.release);
    if (question_.origins.at(name) == kByDefault) return set(setup, name, usual);
    if (std::stoi(usual) > std::stoi(default_setting(name, own_.release))) {
      assume(fmt::format(
          "With {}, {} stays as you set it. That release needs twice the value for as many locks.",
          setup.what_if, name));
    }
  }

  void complete(Setup& setup, const Question* earlier) {
    if (setup.active > 1 && setup.cores == 0) {
      setup.cores = std::min(setup.active, kMaxCores);
      assume(
          "Each busy client was given a core, up to 256. Give --cores for your server's number.");
    }
    if (servers_.empty()) return;
    // Of two that are as near, the newer.
    const auto nearest = std::ranges::min_element(servers_, {}, [&](const auto& server) {
      return std::abs(release_number(server.first) - release_number(setup.release) - 0.01);
    });
    std::tie(setup.measured_on, setup.bindir) = *nearest;
    if (setup.measured_on != setup.release) {
      assume(
          fmt::format("No server of release {} was found, so {} was measured, the nearest. "
                      "--bindir names others.",
                      setup.release, setup.measured_on));
    }
    const std::size_t index = &setup - question_.setups.data();
    setup.real = earlier != nullptr && index < earlier->setups.size()
                     ? earlier->setups[index].real
                     : sizes_that_fit(setup, setup.is_standby || question_.drop.standby);
  }

  const AdviseOptions& options_;
  Strings& warnings_;
  const Servers servers_;
  Question question_;
  Setup own_;
};

}  // namespace

Question ask(const AdviseOptions& options, const Question* earlier, Strings& warnings) {
  if (options.conf.empty() == options.dsn.empty()) {
    throw Refusal(
        "name your server in one way: --conf /path/to/postgresql.conf, or --dsn 'host=... "
        "dbname=...'");
  }
  if (earlier != nullptr && earlier->is_older())
    throw Refusal(
        "that run was made by an earlier method, and cannot go on; start again with a new --out");
  return QuestionReader(options, warnings).ask(earlier);
}

}  // namespace rig
