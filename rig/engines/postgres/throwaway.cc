// A cluster of one trial's own, on a private Unix socket.

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "rig/base/child.h"
#include "rig/base/errors.h"
#include "rig/engines/postgres/server.h"

namespace rig {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kLocksForSetUp = 1000;

// For a point with one server. Later ones win. Nothing here needs to survive a crash, and nothing
// should run in the background.
StringMap settings_for(const Point& point, int version) {
  const std::int64_t slots =
      std::max(point.server.max_connections, point.backends() + spare_slots(point));
  std::int64_t locks = 0;
  for (const Group& group : point.groups) {
    const Needs& needs = group.needs;
    locks += (needs.sizes.locks + needs.sizes.objects +
              (needs.sizes.relations > 0 ? kLocksForSetUp : 0)) *
             group.count;
  }
  // 19 doubled the default, since its lock table no longer grows into spare memory.
  const int scale = version >= 190000 ? 2 : 1;
  StringMap settings = {
      {"max_connections", std::to_string(slots)},
      {"superuser_reserved_connections", "0"},
      {"max_locks_per_transaction",
       std::to_string(scale * std::max<std::int64_t>(64, locks * 5 / 4 / slots + 1))},
      {"shared_buffers", std::to_string(point.server.shared_buffers)},
      {"huge_pages", point.server.huge_pages ? "on" : "off"},
      {"dynamic_shared_memory_type", "mmap"},  // in the data folder, which goes with the server
      {"fsync", "off"},
      {"synchronous_commit", "off"},
      {"full_page_writes", "off"},
      {"autovacuum", "off"},
      {"checkpoint_timeout", "1h"},
      {"max_wal_size", "4GB"},
      {"max_wal_senders", "0"},
      {"restart_after_crash", "off"},
      {"log_line_prefix", ""},
  };
  if (const std::int64_t given = point.server.max_locks_per_transaction; given > 0)
    settings["max_locks_per_transaction"] = std::to_string(given);
  if (point.server.subtransaction_buffers >= 0 && version >= 170000)
    settings["subtransaction_buffers"] = std::to_string(point.server.subtransaction_buffers);
  if (point.has_standby) {
    settings["max_wal_senders"] = "2";
    // Only flushed WAL is sent, and these commits do not wait for that.
    settings["wal_writer_delay"] = "1ms";
  }
  if (version >= 90600) settings["max_parallel_workers_per_gather"] = "0";
  if (version >= 110000) settings["jit"] = "off";
  for (const auto& [name, value] : point.server.settings) settings[lower(name)] = value.content;
  settings.erase("data_checksums");  // that is for initdb
  return settings;
}

class Throwaway final : public Server {
 public:
  // `make_data` runs as the server's user, and makes the folder `data`.
  Throwaway(EventLoop& loop, const Installation& installation, const StringMap& settings,
            Nanos timeout, const std::function<void()>& make_data)
      : guardian_(loop, [&](const Path& folder) {
          make_data();
          Strings command = {
              installation.postgres(), "-D", folder / "data", "-h", "", "-p", "5432", "-k", folder};
          for (const auto& [name, value] : settings) {
            command.insert(command.end(), {"-c", name + "=" + value});
          }
          execute(command);
        }) {
    address_.insert({{"host", guardian_.folder()},
                     {"port", "5432"},
                     {"user", "connrig"},
                     {"dbname", "postgres"},
                     {"sslmode", "disable"},
                     {"gssencmode", "disable"},
                     {"channel_binding", "disable"}});
    for (const Nanos deadline = now() + timeout; !address_.accepts_connections();) {
      if (guardian_.wait(now() + 5 * kMillisecond)) {
        throw PointFailure("the server did not start: " + trouble_in(guardian_.log()) +
                           "; check server.settings and the point's sizes");
      }
      if (now() > deadline)
        throw PointFailure("the server is slow to start; raise measure.timeout");
    }
    postmaster_ = std::atoi(read_if_there(guardian_.folder() / "data/postmaster.pid").c_str());
  }

  pid_t postmaster() const override { return postmaster_; }

  // That of the shared catalogs, as in the experiment of 2013. Without a database's own, a start
  // would make over four times as many scans.
  void remove_init_file() const override {
    unlink((guardian_.folder() / "data/global/pg_internal.init").c_str());
  }

  Path shut_down(Nanos timeout) override {
    guardian_.signal(SIGINT);
    if (guardian_.wait(now() + timeout) != 0) {
      throw PointFailure("the server did not shut down cleanly: " + trouble_in(guardian_.log()) +
                         "; if it is only slow, raise measure.timeout");
    }
    return guardian_.folder() / "data";
  }

  std::string crash_report() override {
    const std::optional<int> status = guardian_.wait(now() + kSecond);
    const std::string trouble = trouble_in(guardian_.log());
    if (!status && trouble.find("was terminated by") == std::string::npos) return "";
    return "the server crashed: " +
           (trouble.empty() ? "the postmaster " + describe_status(*status) : trouble);
  }

 private:
  Guardian guardian_;
  pid_t postmaster_ = 0;
};

}  // namespace

bool is_reserved_setting(const std::string& name) {
  const Strings reserved = {
      "listen_addresses", "port",       "unix_socket_directories", "data_directory", "config_file",
      "hba_file",         "ident_file", "external_pid_file"};
  return std::ranges::count(reserved, lower(name)) != 0;
}

std::unique_ptr<Server> start_throwaway(EventLoop& loop, const Installation& installation,
                                        const Point& point, const Path& data,
                                        const std::function<void()>& before_exec) {
  return std::make_unique<Throwaway>(loop, installation,
                                     settings_for(point.primary(), installation.version()),
                                     point.measure.timeout, [&] {
                                       fs::copy(data, "data", fs::copy_options::recursive);
                                       before_exec();
                                     });
}

std::unique_ptr<Server> start_standby(EventLoop& loop, const Installation& installation,
                                      const Point& point, const Server& primary) {
  StringMap settings = settings_for(point.standby(), installation.version());
  const StringMap least = settings_for(point.primary(), installation.version());
  for (const char* name : {"max_connections", "max_locks_per_transaction"}) {
    if (std::atoll(settings[name].c_str()) < std::atoll(least.at(name).c_str()))
      settings[name] = least.at(name);
  }
  return std::make_unique<Throwaway>(loop, installation, settings, point.measure.timeout, [&] {
    const Address& source = primary.address();
    const Output backup =
        run_command({installation.bindir() / "pg_basebackup", "-h", source.at("host"), "-p",
                     source.at("port"), "-U", source.at("user"), "-D", "data", "--checkpoint=fast",
                     "--wal-method=fetch", "--no-sync", "--write-recovery-conf"});
    if (backup.status != 0)
      throw std::runtime_error("no base backup for the standby: pg_basebackup " +
                               describe_status(backup.status) + "; " + backup.err);
  });
}

}  // namespace rig
