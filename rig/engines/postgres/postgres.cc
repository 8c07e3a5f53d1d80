#include "rig/engines/postgres/postgres.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "procarray/releases.h"
#include "rig/base/checksums.h"
#include "rig/base/errors.h"
#include "rig/engines/postgres/real_trial.h"
#include "rig/engines/postgres/unsupported.h"
#include "rig/scenario/limits.h"

namespace rig {
namespace {

constexpr Nanos kProbeTimeout = 15 * kSecond;
constexpr double kMegabyte = 1 << 20;

class Postgres final : public Engine {
 public:
  explicit Postgres(EventLoop& loop) : loop_(loop) { forget_libpq_environment(); }

  std::string unsupported(const Point& point) override {
    if (!point.server.is_existing()) return check_throwaway(point);
    const Value& dsn = point.server.dsn;
    try {
      const Nanos timeout = std::min(kProbeTimeout, point.measure.timeout);
      Connection connection(loop_, direct_address(loop_, point, timeout), timeout);
      versions_[dsn.content] = connection.query("SELECT pg_catalog.version()")[0][0];
      std::string why = unsupported_on_existing(connection, point);
      if (why.empty()) check_free_slots(connection, point);
      return why;
    } catch (const PointFailure& failure) {
      throw Refusal("server.dsn: cannot use " + in_quotes(dsn.text) + ": " + failure.what());
    }
  }

  Resources resources(const Point& point) override {
    const double backends = point.backends() + spare_slots(point);
    const double pool = point.server.shared_buffers;
    double pages = point.server.fill * pool;
    double tables = 0;
    double seconds =
        0.5 + backends * (2e-3 + 5e-7 * backends) + 1.0 * point.measure.duration / kSecond;
    for (const Group& group : point.groups) {
      const Needs& needs = group.needs;
      pages += 1.0 * needs.blocks * group.count;
      tables += 1.0 * needs.relations * group.count;
      seconds += needs.operations * (group.needs.reconnects ? 3e-3 : 1e-4) +
                 needs.pool_scans * pool * 3e-9;
    }
    Resources resources{.descriptors = backends + 8,
                        .seconds = seconds + pages * 2e-5 + tables * 1e-3};
    if (point.server.is_existing()) return resources;
    resources.processes = backends + 12;
    resources.memory = 64 * kMegabyte + 2 * kMegabyte * backends + 200 * pool +
                       kPageBytes * std::min(pages, pool) + 16384 * tables;
    resources.address_space = resources.promised =
        pool * (kPageBytes + 200) + backends * 50'000 + 32 * kMegabyte;
    resources.huge_pages = point.server.huge_pages ? resources.promised : 0;
    resources.scratch =
        128 * kMegabyte + pages * (kPageBytes + 600) + tables * kPageBytes;  // with WAL
    resources.scratch_folder = scratch_root();
    return resources;
  }

  StringMap builds(const Point& point) override {
    return {
        {kRigBuild, checksums_.of("/proc/self/exe")},
        {kServerBuild, point.server.is_existing() ? versions_.at(point.server.dsn.content)
                                                  : checksums_.of(installation(point).postgres())}};
  }

  std::unique_ptr<Trial> start(const Point& point, std::uint32_t seed) override {
    return start_real_trial(loop_,
                            point.server.is_existing()
                                ? use_existing(loop_, point)
                                : start_throwaway(loop_, installation(point), point),
                            point, seed);
  }

 private:
  Installation& installation(const Point& point) {
    const std::string& given = point.server.bindir.content;
    const Path bindir = given.empty() ? default_bindir() : Path(given);
    return installations_.try_emplace(bindir, loop_, bindir).first->second;
  }

  std::string check_throwaway(const Point& point) {
    const Installation& binaries = installation(point);
    if (std::string why = unsupported_on_any_server(point, binaries.version()); !why.empty())
      return why;
    const std::int64_t needed = point.backends() + spare_slots(point);
    if (point.server.max_connections > 0 && point.server.max_connections < needed) {
      return fmt::format(
          "server.max_connections: with the rig's own checks, a real server needs {}", needed);
    }
    for (const auto& [name, value] : point.server.settings) {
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

std::string release_in(const Path& bindir) {
  EventLoop loop;
  return procarray::release_of(Installation(loop, bindir).version());
}

}  // namespace rig
