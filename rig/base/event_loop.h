#pragma once

// One thread's events. Boost.Asio stays behind this header, since it is slow
// to compile.

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "rig/base/clock.h"

namespace rig {

class EventLoop {
 public:
  using Callback = std::function<void()>;

  // Takes over SIGINT, SIGTERM and SIGHUP. The last stays ignored under nohup.
  EventLoop();
  // For another thread. It leaves signals to the orchestrator's loop.
  struct WithoutSignals {};
  explicit EventLoop(WithoutSignals);
  ~EventLoop();

  // Handles events until `done`, or returns false at the deadline. Throws Interrupted on a signal,
  // and whatever a callback throws.
  bool run_until(const std::function<bool()>& done, Nanos deadline);
  // Handles what is ready, signals included.
  void poll();
  // The next line from a descriptor, or nothing at the deadline. At the end of the stream it
  // returns an empty line. `buffer` keeps what has been read beyond the line.
  std::optional<std::string> read_line(int fd, std::string& buffer, Nanos deadline);
  // Called a few times a second while the loop runs.
  void on_tick(Callback tick);

 private:
  friend class Watch;
  friend class Alarm;
  struct State;
  std::unique_ptr<State> state_;
};

// Waits on a descriptor that somebody else owns. Destroy it before that is closed. A callback
// runs once, and not after its Watch is gone.
class Watch {
 public:
  Watch(EventLoop& loop, int fd);
  ~Watch();
  void when_readable(EventLoop::Callback callback);
  void when_writable(EventLoop::Callback callback);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// The same, for a time.
class Alarm {
 public:
  explicit Alarm(EventLoop& loop);
  ~Alarm();
  void at(Nanos time, EventLoop::Callback callback);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace rig
