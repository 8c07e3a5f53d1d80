#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <string>

#include "rig/engines/postgres/connection.h"
#include "rig/engines/postgres/installation.h"
#include "rig/engines/postgres/preflight.h"
#include "rig/store/samples.h"

namespace rig {

// A running server with an empty schema to work in. Destroying it leaves nothing of the rig's.
class Server {
 public:
  virtual ~Server() = default;

  // Its sessions have the schema as their search path.
  const Address& address() const { return address_; }
  void use_database(const std::string& name) { address_["dbname"] = name; }
  // Starts the application_name of each of them.
  const std::string& name() const { return name_; }

  // Calls `done` once this session has shown that it works in the rig's schema, and throws
  // PointFailure if it does not. Nothing else may run in a session before that.
  virtual void check_schema(Connection& /*session*/, const Connection::Done& done) const { done(); }

  // 0 unless the server is a throwaway one, whose processes and files the rig may handle.
  virtual pid_t postmaster() const { return 0; }
  virtual void remove_init_file() const {}
  // Cleanly. Returns its data folder, which stays for as long as this object does.
  virtual Path shut_down(Nanos /*timeout*/) { return {}; }
  // After a lost connection: what the server's log says, if it says that it crashed.
  virtual std::string crash_report() { return ""; }

 protected:
  Address address_;
  std::string name_ = "connrig";
};

// On a copy of `data`.
std::unique_ptr<Server> start_throwaway(
    EventLoop& loop, const Installation& installation, const Point& point, const Path& data,
    const std::function<void()>& before_exec = [] {});
// A streaming standby of that, from a base backup.
std::unique_ptr<Server> start_standby(EventLoop& loop, const Installation& installation,
                                      const Point& point, const Server& primary);
// Whether the rig needs a throwaway server's setting to stay as it is.
bool is_reserved_setting(const std::string& name);

// `address` is from direct_address(). It first drops the schemas that killed runs have left there.
std::unique_ptr<Server> use_existing(EventLoop& loop, const Address& address, const Point& point);

}  // namespace rig
