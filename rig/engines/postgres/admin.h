#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rig/engines/postgres/server.h"

namespace rig {

// The rig's own session on a server, which prepares it and looks at it. A role, such as "g0", ends
// the application_name of one group's sessions, and starts the names of their objects.
class Admin {
 public:
  // Connects. A standby's has the primary's make all that it needs.
  Admin(EventLoop& loop, const Server& server, const Point& point, Admin* primary = nullptr);

  Connection& session() { return session_; }
  const Server& server() const { return server_; }
  std::string application_name(const std::string& role) const;
  Address address_for(const std::string& role) const;
  std::int64_t pool_pages() const { return pool_pages_; }

  void fill_pool(double share);
  void set_up(const Strings& requests);
  // OIDs decide which locks and pages share a partition.
  void skip_oids(int count);

  // On a standby: has the primary send all that it has written, and returns where that ends.
  std::string flush_primary();
  void await_replay(const std::string& target);
  pid_t startup_pid();

  // While it stands still, servers from 14 on reuse their snapshots.
  std::int64_t xmax();
  // Of a role's backends. Throws PointFailure unless they are as many as the group has, and, if it
  // is idle, are in that state and hold what they should.
  std::vector<pid_t> check_activity(const std::string& role, const Group& group,
                                    const std::string& state = "");
  std::vector<pid_t> pids_of(const std::string& role);
  // The most weak locks on relations that any of these backends holds, in many quick looks.
  double most_locks_of(const std::vector<pid_t>& pids);
  StringMap read_settings(const Settings& named);

 private:
  EventLoop& loop_;
  const Server& server_;
  Nanos timeout_;
  Connection session_;
  std::int64_t pool_pages_ = 0;
  Admin* primary_;
  // In another database, where its snapshots cannot conflict with replay and so delay it.
  std::optional<Connection> watcher_;
};

}  // namespace rig
