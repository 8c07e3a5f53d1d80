#include "rig/engines/postgres/client.h"

#include <algorithm>
#include <utility>

namespace rig {
namespace {

// A round trip and the compiling of a block are then about 1% of a batch.
constexpr Nanos kShortestBatch = 8 * kMillisecond;
constexpr Nanos kLongestSleep = 20 * kMillisecond;
constexpr Nanos kSpinBeforeArrival = 200 * kMicrosecond;

}  // namespace

Client::Client(EventLoop& loop, const Server& server, Address address, SqlPlan plan,
               const Pacer& pacer, Turn& turn, Barrier& barrier)
    : loop_(loop),
      server_(server),
      address_(std::move(address)),
      plan_(std::move(plan)),
      pacer_(pacer),
      turn_(turn),
      barrier_(barrier) {
  const auto kind = pacer_.is_open_loop() ? Recorder::Loop::kOpen : Recorder::Loop::kClosed;
  for (const SqlPhase& phase : plan_.phases) records_.push_back({Recorder(phase.period, kind)});
  if (!plan_.phases.empty() && plan_.phases.front().operations > 0) ++turn_.counting;
  turn_.has_counted_groups = turn_.counting > 0;
  if (pacer_.is_paced()) alarm_.emplace(loop);
}

void Client::connect(const Connection::Done& done) {
  connection_.emplace(loop_, address_, [this, done] { server_.check_schema(*connection_, done); });
}

void Client::prepare(const Connection::Done& done) {
  prepared_ = done;
  set_up(0);
}

void Client::set_up(std::size_t statement) {
  if (statement < plan_.setup.size()) {
    return connection_->send(plan_.setup[statement], [=, this] { set_up(statement + 1); });
  }
  plan_.setup = {};
  if (plan_.reconnects) connection_.reset();
  if (plan_.phases.empty() || !plan_.phases.front().loops_in_server) return prepared_();
  warm_up();
}

// Doubles the batch until two in a row are long enough, since one may have been interrupted.
void Client::warm_up() {
  const SqlPhase& phase = plan_.phases.front();
  started_ = now();
  connection_->send(phase.sql(0, batch_ * phase.per_step), [this] {
    if (pacer_.is_paced()) return prepared_();
    if (now() - started_ < kShortestBatch) {
      batch_ *= 2;
      ops_ = 0;
    } else if (std::exchange(ops_, batch_) == batch_) {
      return prepared_();
    }
    warm_up();
  });
}

void Client::take_turn() {
  if (records_.front().began == 0) begin_phase(turn_.start);
  next_step();
}

void Client::begin_phase(Nanos time) {
  due_ = records_[phase_].began = time;
  pacer_.begin(time);
  done_ = 0;
}

void Client::end_phase() {
  records_[phase_].ended = now();
  records_[phase_].recorder.finish();
  if (++phase_ < plan_.phases.size()) {
    barrier_.arrived.push_back(this);
    if (barrier_.arrived.size() < barrier_.count) return;
    const Nanos time = now();
    for (Client* client : std::exchange(barrier_.arrived, {})) {
      client->begin_phase(time);
      client->next_step();
    }
    return;
  }
  if (plan_.phases.front().operations > 0 && --turn_.counting == 0) turn_.counted_until = now();
  --turn_.running;
}

bool Client::must_stop() const {
  if (const std::int64_t total = plan_.phases[phase_].operations; total > 0) return done_ == total;
  if (turn_.counting > 0) return false;
  if (turn_.has_counted_groups && done_ > 0) return true;  // see Meter::repeat
  return (done_ > 0 || pacer_.is_open_loop()) &&
         turn_.earlier + now() - turn_.start >= turn_.duration;
}

void Client::next_step() {
  if (must_stop()) return end_phase();
  if (now() - turn_.start >= turn_.length) {
    --turn_.running;
    return;
  }
  const SqlPhase& phase = plan_.phases[phase_];
  ops_ = batch_ * phase.per_step;
  if (phase.operations > 0) ops_ = std::min(ops_, phase.operations - done_);
  sql_ = phase.sql(done_, ops_);
  if (!pacer_.is_paced()) return run_step();
  due_ = pacer_.next(due_, ops_);
  wait_until_due();
}

// Spinning keeps the client's own waking out of the latency, but would hold up other clients.
void Client::wait_until_due() {
  if (must_stop()) return end_phase();
  const Nanos wake = due_ - (turn_.is_alone ? kSpinBeforeArrival : 0);
  if (now() < wake)
    return alarm_->at(std::min(wake, now() + kLongestSleep), [this] { wait_until_due(); });
  while (now() < due_) {
  }
  run_step();
}

// A step that connects names no object of any schema, and so needs no check of its search path.
void Client::run_step() {
  if (plan_.removes_init_file) server_.remove_init_file();
  started_ = now();
  if (!plan_.reconnects) return connection_->send(sql_, [this] { end_step(); });
  connection_.emplace(loop_, address_, [this] {
    if (sql_.empty()) return end_step();
    connection_->send(sql_, [this] { end_step(); });
  });
}

void Client::end_step() {
  const Nanos ended = now();
  const Nanos due = turn_.is_busy || pacer_.is_paced() ? due_ : started_;  // see Meter::record
  const Nanos untimed =
      records_[phase_].recorder.add({static_cast<std::uint64_t>(ops_), due, started_, ended});
  pacer_.postpone(untimed);
  due_ = ended + untimed;
  done_ += ops_;
  if (plan_.reconnects) connection_.reset();
  next_step();
}

void Client::add_to(std::size_t phase, Measurement& measurement, Window& window) const {
  const Record& record = records_[phase];
  record.recorder.add_to(measurement);
  measurement.planned_ops += std::max(plan_.phases[phase].operations, plan_.phases[phase].planned);
  window.add(record.began, record.ended, record.recorder);
}

}  // namespace rig
