#pragma once

// Throwaway clusters with their tables and crowds, and the programs that make them.

#include <map>
#include <set>

#include "rig/engines/postgres/crowd.h"
#include "rig/engines/postgres/tables.h"

namespace rig {

// How a server differs from the point's own.
struct ServerVariant {
  const Installation* installation = nullptr;  // that runs the cluster which the point's has made
  std::function<void()> before_exec = [] {};   // in its process
  int skipped_oids = 0;                        // before any table is made
};

class Clusters {
 public:
  explicit Clusters(EventLoop& loop) : loop_(loop), templates_(loop) { remove_abandoned_scratch(); }

  // Before any other call, for every point.
  void expect(const Point& point);
  Installation& installation(const Point& point) { return installation_in(bindir_of(point)); }
  Installation& installation_in(const Path& bindir);
  // One for all points, so that a comparison is of servers alone.
  Pgbench& pgbench();
  TableMakers makers_for(const Point& point);

  // "KEY: why", or nothing.
  std::string unsupported(const Point& point);
  // With the tables of `tables`, room for `sizes`, and the idle groups of `point`.
  std::shared_ptr<Crowd> gather(const Point& point, const Point& tables, const Point& sizes,
                                std::uint32_t seed, const ServerVariant& variant = {});

  static Path bindir_of(const Point& point);

 private:
  std::string check_own_server(const Point& point, const std::string& table);

  EventLoop& loop_;
  std::map<Path, Installation> installations_;
  std::map<Strings, std::string> objections_;
  std::set<Path> bindirs_;
  std::optional<Pgbench> pgbench_;
  std::optional<Psql> psql_;
  Templates templates_;
};

}  // namespace rig
