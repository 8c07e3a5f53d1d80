#include "rig/engines/postgres/postgres.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "procarray/releases.h"
#include "rig/base/checksums.h"
#include "rig/base/errors.h"
#include "rig/engines/designs_of.h"
#include "rig/engines/postgres/real_trial.h"
#include "rig/scenario/limits.h"
#include "rig/workloads/workloads.h"

namespace rig {
namespace {

constexpr Nanos kProbeTimeout = 15 * kSecond;
constexpr double kMegabyte = 1 << 20;

// A preset describes a release's last minor. These minors, of February 2024, first had the fix.
bool predates_constant_dequeue(int version) {
  return std::ranges::any_of(std::array{120018, 130014, 140011, 150006}, [&](int fixed) {
    return version / 10000 == fixed / 10000 && version < fixed;
  });
}

// A key that names a design is honoured if the server has that design anyway.
std::string check_designs(const Point& point, int version) {
  const Settings& settings = point.settings;
  const std::string release = release_of(version);
  if (const Value* wanted = settings.given("server.release"); wanted && wanted->text != release) {
    return fmt::format("server.release: the server is {}, not {}; name another server", release,
                       wanted->text);
  }
  const std::vector<std::string_view> known = procarray::releases();
  const bool is_known = std::ranges::count(known, release) != 0;
  procarray::Config config = procarray::release_preset(is_known ? release : "18");
  if (predates_constant_dequeue(version)) config.lwlock_dequeue = "linear";
  for (const auto& [key, actual] : design_keys(config)) {
    const Value* wanted = settings.given(key);
    if (wanted == nullptr || (is_known && wanted->text == actual)) continue;
    if (!is_known)
      return fmt::format("{}: the designs of PostgreSQL {} are not known; leave it out", key,
                         release);
    return fmt::format("{}: PostgreSQL {} has only {}, not {}", key, release, actual, wanted->text);
  }
  for (const auto& [key, value] : settings) {
    if (value.is_default) continue;
    const bool is_emulators =
        key == "server.simd" || key.starts_with("server.scans.") ||
        (key.starts_with("groups.") && (key.ends_with(".sizes_known") || key.ends_with(".forks") ||
                                        (key.ends_with(".takes_snapshot") && value.number == 0)));
    if (is_emulators) return key + ": a real server decides this itself; leave it out";
    if (lower(key) == "server.settings.application_name" ||
        lower(key) == "server.settings.client_min_messages")
      return key + ": the rig sets this for each of its sessions; leave it out";
  }
  for (const Group& group : point.groups()) {
    if (group.contains("cpus") && workload_of(group).reconnects) {
      return "groups." + group.name + ".cpus: a backend cannot be pinned before it starts";
    }
  }
  return "";
}

std::string check_existing(Connection& connection, const Point& point) {
  const Settings& settings = point.settings;
  if (std::string why = check_designs(point, connection.version()); !why.empty()) return why;
  const std::string remedy = "; leave it out, or use server.bindir";
  for (const std::string name : {"shared_buffers", "max_connections", "huge_pages"}) {
    const Value* wanted = settings.given("server." + name);
    if (wanted == nullptr) continue;
    const Strings actual =
        connection
            .query("SELECT setting, current_setting(name) FROM pg_settings WHERE name = $1", {name})
            .at(0);
    const std::string spelt = name == "huge_pages" ? (wanted->number != 0 ? "on" : "off")
                                                   : fmt::format("{}", wanted->number);
    if (actual[0] != spelt)
      return fmt::format("server.{}: the existing server has {}{}", name, actual[1], remedy);
  }
  if (settings.number("server.fill") > 0)
    return "server.fill: it would empty the existing server's cache" + remedy;
  for (const Group& group : point.groups()) {
    const std::string prefix = "groups." + group.name;
    if (group.contains("cpus"))
      return prefix + ".cpus: an existing server's processes are not ours" + remedy;
    if (group.contains("init_file") && !group.flag("init_file")) {
      return prefix +
             ".init_file: an existing server's files are not ours; set it to true, or use "
             "server.bindir";
    }
  }
  for (const auto& [name, value] : settings.under("server.settings.")) {
    if (lower(name) == "search_path")
      return "server.settings.search_path: the rig keeps to its own schema";
    try {
      connection.query("SELECT set_config($1, $2, true)", {name, value.content});
    } catch (const PointFailure& failure) {
      return fmt::format("server.settings.{}: {}{}", name, failure.what(), remedy);
    }
  }
  return "";
}

class Postgres final : public Engine {
 public:
  explicit Postgres(EventLoop& loop) : loop_(loop) { forget_libpq_environment(); }

  std::string unsupported(const Point& point) override {
    if (!point.settings.contains("server.dsn")) return check_throwaway(point);
    const Value& dsn = point.settings.value("server.dsn");
    try {
      const Nanos timeout = std::min(kProbeTimeout, point.settings.integer("measure.timeout"));
      Connection connection(loop_, direct_address(loop_, point, timeout), timeout);
      versions_[dsn.content] = connection.query("SELECT pg_catalog.version()")[0][0];
      std::string why = check_existing(connection, point);
      if (why.empty()) check_free_slots(connection, point);
      return why;
    } catch (const PointFailure& failure) {
      throw Refusal("server.dsn: cannot use " + in_quotes(dsn.text) + ": " + failure.what());
    }
  }

  Demand demand(const Point& point) override {
    const double backends = point.backends() + spare_slots(point);
    const double pool = point.settings.number("server.shared_buffers");
    double pages = point.settings.number("server.fill") * pool;
    double tables = 0;
    double seconds = 0.5 + backends * (2e-3 + 5e-7 * backends) +
                     point.settings.number("measure.duration") / kSecond;
    for (const Group& group : point.groups()) {
      const Needs needs = workload_of(group).needs(group);
      pages += 1.0 * needs.blocks * group.count();
      tables += 1.0 * needs.relations * group.count();
      seconds += needs.operations * (workload_of(group).reconnects ? 3e-3 : 1e-4) +
                 needs.pool_scans * pool * 3e-9;
    }
    Demand demand{.descriptors = backends + 8, .seconds = seconds + pages * 2e-5 + tables * 1e-3};
    if (point.settings.contains("server.dsn")) return demand;
    demand.processes = backends + 12;
    demand.memory = 64 * kMegabyte + 2 * kMegabyte * backends + 200 * pool +
                    kPageBytes * std::min(pages, pool) + 16384 * tables;
    demand.address_space = demand.promised =
        pool * (kPageBytes + 200) + backends * 50'000 + 32 * kMegabyte;
    demand.huge_pages = point.settings.flag("server.huge_pages") ? demand.promised : 0;
    demand.scratch =
        128 * kMegabyte + pages * (kPageBytes + 600) + tables * kPageBytes;  // with WAL
    demand.scratch_folder = scratch_root();
    return demand;
  }

  Facts builds(const Point& point) override {
    const Value* dsn = point.settings.given("server.dsn");
    return {{kRigBuild, checksums_.of("/proc/self/exe")},
            {kServerBuild,
             dsn ? versions_.at(dsn->content) : checksums_.of(installation(point).postgres())}};
  }

  std::unique_ptr<Trial> start(const Point& point, std::uint32_t seed) override {
    return start_real_trial(loop_,
                            point.settings.contains("server.dsn")
                                ? use_existing(loop_, point)
                                : start_throwaway(loop_, installation(point), point),
                            point, seed);
  }

 private:
  Installation& installation(const Point& point) {
    const Value* given = point.settings.given("server.bindir");
    const Path bindir = given != nullptr ? Path(given->content) : default_bindir();
    return installations_.try_emplace(bindir, loop_, bindir).first->second;
  }

  std::string check_throwaway(const Point& point) {
    const Installation& binaries = installation(point);
    if (std::string why = check_designs(point, binaries.version()); !why.empty()) return why;
    const std::int64_t needed = point.backends() + spare_slots(point);
    if (const Value* slots = point.settings.given("server.max_connections");
        slots && slots->number < needed) {
      return fmt::format(
          "server.max_connections: with the rig's own checks, a real server needs {}", needed);
    }
    for (const auto& [name, value] : point.settings.under("server.settings.")) {
      const std::string key = "server.settings." + name;
      if (is_reserved_setting(name)) return key + ": the rig sets this, to keep the server private";
      if (point.settings.given("server." + lower(name)))
        return key + ": server." + lower(name) + " is set too; keep one";
      const auto [verdict, is_new] =
          objections_.try_emplace({binaries.postgres(), name, value.content});
      if (is_new) verdict->second = binaries.objection_to(name, value.content);
      if (!verdict->second.empty()) return key + ": " + verdict->second;
    }
    return "";
  }

  EventLoop& loop_;
  Checksums checksums_;
  std::map<Path, Installation> installations_;
  std::map<std::string, std::string> versions_;  // of existing servers, by DSN
  std::map<Strings, std::string> objections_;
};

}  // namespace

std::unique_ptr<Engine> make_postgres(EventLoop& loop) { return std::make_unique<Postgres>(loop); }

Path default_bindir() { return Installation::default_bindir(); }

std::string release_in(EventLoop& loop, const Path& bindir) {
  return release_of(Installation(loop, bindir).version());
}

}  // namespace rig
