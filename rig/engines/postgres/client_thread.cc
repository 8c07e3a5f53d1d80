#include "rig/engines/postgres/client_thread.h"

namespace rig {

void ClientThread::adopt(Client& client) {
  client.move_to(loop_);
  clients_.push_back(&client);
}

void ClientThread::begin_turn() {
  thread_ = std::jthread([this](const std::stop_token& stop) {
    constexpr Nanos kBetweenLooks = 10 * kMillisecond;
    try {
      for (Client* client : clients_) client->take_turn();
      while (!loop_.run_until([&] { return stop.stop_requested(); }, now() + kBetweenLooks)) {
      }
    } catch (...) {
      failure_ = std::current_exception();
      has_failed_ = true;
    }
  });
}

void ClientThread::check() const {
  if (has_failed_) std::rethrow_exception(failure_);
}

}  // namespace rig
