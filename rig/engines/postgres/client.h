#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rig/engines/postgres/server.h"
#include "rig/results/recorder.h"
#include "rig/workloads/pacer.h"
#include "rig/workloads/sql_plan.h"

namespace rig {

class Client;

// What the clients of one trial share.
struct Turn {
  Nanos duration = 0;
  Nanos start = 0;
  Nanos length = 0;
  Nanos earlier = 0;        // the length of the turns before
  int running = 0;          // clients that have yet to end this turn
  int counting = 0;         // clients whose count of operations is not yet done
  Nanos counted_until = 0;  // when the last of those ended
  bool is_alone = false;
  bool is_busy = false;  // see Point::is_busy
  bool has_counted_groups = false;
};

// A group's clients start each operation together, so that a rate is of one operation alone.
struct Barrier {
  std::size_t count;
  std::vector<Client*> arrived;
};

// One backend of a group, as seen from its connection.
class Client {
 public:
  Client(EventLoop& loop, const Server& server, Address address, SqlPlan plan, const Pacer& pacer,
         Turn& turn, Barrier& barrier);

  void connect(const Connection::Done& done);
  // Runs the set-up, and warms up.
  void prepare(const Connection::Done& done);
  // Runs steps until the turn is over, and then lowers Turn::running.
  void take_turn();

  const SqlPlan& plan() const { return plan_; }
  bool has_finished() const { return phase_ == plan_.phases.size(); }
  pid_t pid() const { return plan_.reconnects ? server_.postmaster() : connection_->pid(); }
  Nanos waiting_since() const { return connection_ ? connection_->waiting_since() : kForever; }
  Nanos quietest() const { return records_.front().recorder.quietest(); }
  void add_to(std::size_t phase, Measurement& measurement, Window& window) const;

 private:
  struct Record {
    Recorder recorder;
    Nanos began = 0;
    Nanos ended = 0;
  };

  void set_up(std::size_t statement);
  void warm_up();
  void begin_phase(Nanos time);
  void end_phase();
  void next_step();
  void wait_until_due();
  void run_step();
  void end_step();
  bool must_stop() const;

  EventLoop& loop_;
  const Server& server_;
  Address address_;
  SqlPlan plan_;
  Pacer pacer_;
  Turn& turn_;
  Barrier& barrier_;
  std::optional<Connection> connection_;
  std::optional<Alarm> alarm_;
  Connection::Done prepared_;
  std::vector<Record> records_;
  std::size_t phase_ = 0;
  std::int64_t done_ = 0;   // operations of this phase
  std::int64_t batch_ = 1;  // steps in one round trip
  std::int64_t ops_ = 0;    // in the step that is under way
  std::string sql_;
  Nanos due_ = 0;  // of the next step
  Nanos started_ = 0;
};

}  // namespace rig
