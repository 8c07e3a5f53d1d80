#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "rig/engines/engine.h"
#include "rig/sweep/scout.h"

namespace rig {

// One repetition under way. The first failure ends it.
//
// A quiet probe promises little about the next moment. So an attempt that can, runs on until one
// of its own slices was quiet. Only one that cannot waits for a quiet start instead.
class Attempt {
 public:
  Attempt(const Point& point, bool takes_turns, Repetition heading);

  void start(Engine& engine, std::uint32_t seed);
  // `runs_on` if it or one that it is compared with wants to.
  void take_turn(std::optional<int> cpu, bool runs_on);
  Repetition finish();

  bool is_running() const { return trial_ && !has_finished_; }
  bool needs_one_cpu() const;
  // How long to wait for a quiet start.
  Nanos patience_at_start() const;
  bool wants_to_run_on(const Scout& scout) const;
  bool is_past_its_end() const { return can_run_on_ && given_ >= duration_; }

 private:
  void move_to(std::optional<int> cpu);
  void step(const std::function<void()>& work);
  void collect(Repetition measured);

  const Point& point_;
  bool takes_turns_;
  Nanos duration_;
  Nanos patience_;
  bool can_run_on_;
  Repetition result_;
  std::unique_ptr<Trial> trial_;
  Nanos given_ = 0;   // in turns
  Nanos ran_on_ = 0;  // the part of that past its end
  bool has_finished_ = false;
};

// Runs started attempts until all have finished. Each cycle of turns is on one CPU.
void run_together(std::vector<Attempt>& attempts, Scout& scout);

}  // namespace rig
