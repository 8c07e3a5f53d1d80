#pragma once

// A throwaway server that plain pgbench and psql use, with none of the rig's measuring.

#include <deque>
#include <functional>
#include <memory>

#include "rig/engines/postgres/server.h"

namespace bench {

class PlainServer {
 public:
  // `sets` are a scenario's keys, as for --set.
  PlainServer(const rig::Path& bindir, const rig::Strings& sets);

  std::string dsn() const { return primary_->address().as_dsn(); }
  std::string pgbench(rig::Strings options) const;
  // Over one second.
  double tps(rig::Strings options) const;
  void psql(const std::string& script) const;
  // Each runs the SQL, if there is any.
  std::deque<rig::Connection> connect(int count, const std::string& sql);
  void await_nobody();
  // The standby stands still during the job, and is then timed until it has caught up.
  rig::Nanos time_to_replay(const std::function<void()>& job);

 private:
  std::string client(const std::string& name, rig::Strings options) const;

  rig::EventLoop loop_;
  rig::Installation installation_;
  std::unique_ptr<rig::Server> primary_;
  std::unique_ptr<rig::Server> standby_;
};

}  // namespace bench
