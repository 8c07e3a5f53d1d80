#pragma once

#include <atomic>
#include <exception>
#include <thread>
#include <vector>

#include "rig/engines/postgres/client.h"

namespace rig {

// Drives some of a group's clients, since one thread cannot keep many backends busy. The
// orchestrator forks, so the thread lives only for a turn.
class ClientThread {
 public:
  void adopt(Client& client);
  void begin_turn();
  // Throws what a client has thrown.
  void check() const;
  // Only then are the clients the caller's again.
  void stop() { thread_ = {}; }

 private:
  EventLoop loop_{EventLoop::WithoutSignals()};
  std::vector<Client*> clients_;
  std::exception_ptr failure_;
  std::atomic<bool> has_failed_ = false;
  std::jthread thread_;
};

}  // namespace rig
