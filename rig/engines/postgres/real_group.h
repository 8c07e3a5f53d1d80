#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "rig/engines/postgres/admin.h"
#include "rig/run/measure/schedule.h"

namespace rig {

// Where one group of one point is to run.
struct Placement {
  EventLoop& loop;
  Admin& admin;
  const Point& point;
  const Group& group;
  std::string role;  // see Admin
  Timetable& timetable;
  std::uint32_t seed;
};

// One group's backends on a real server, and whatever drives them. Every call may throw
// PointFailure.
class RealGroup {
 public:
  explicit RealGroup(Placement place) : place_(std::move(place)) {}
  RealGroup(const RealGroup&) = delete;
  virtual ~RealGroup() = default;

  const Group& group() const { return place_.group; }
  // Of its backends, or of the postmaster if they come and go.
  const std::vector<pid_t>& pids() const { return pids_; }

  virtual pid_t client_pid() const { return 0; }

  // Call this often while it lives: at least every few milliseconds if it says so.
  virtual void poll() = 0;
  virtual bool needs_frequent_polls() const = 0;
  virtual bool is_warm() const { return true; }
  // Once all groups are warm: checks that its backends are there, and readies them.
  virtual void prepare_to_start() = 0;

  // The Timetable gives the turn. It ends once no group is running.
  virtual void begin_turn() = 0;
  virtual bool is_running() const = 0;
  virtual void end_turn() = 0;
  virtual bool has_finished() const = 0;
  // See Interleavable.
  virtual Nanos best_reference_ns() const { return kForever; }
  virtual void keep_to(const std::vector<int>& cpus) = 0;

  // Checks that its backends are still there, and adds their memory. Every group is stopped before
  // any is finished, since one may hold a lock that another waits for.
  virtual void stop(Repetition& result) = 0;
  // Adds its measurements, and its facts.
  virtual void finish(Repetition& result) = 0;

 protected:
  // Obeys the group's `cpus`.
  void set_pids(std::vector<pid_t> pids);
  void add_memory(Repetition& result) const;
  [[noreturn]] void fail_as_stuck() const;

  Placement place_;

 private:
  std::vector<pid_t> pids_;
};

// Connects a group with the rig's own clients, and prepares them.
std::unique_ptr<RealGroup> connect_clients(const Placement& place);

}  // namespace rig
