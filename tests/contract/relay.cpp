#include "tests/contract/relay.h"

namespace tuplegrid::test {

Relay::Relay(std::string server_address, Tamper tamper)
    : server_address_(std::move(server_address)), tamper_(std::move(tamper)) {
  listener_.listen();
  acceptor_ = std::jthread([this] { accept_connections(); });
}

Relay::~Relay() {
  cut();
  acceptor_.join();
  for (const Connection& connection : connections_) connection.server.shut();
}

void Relay::go_silent() {
  const std::lock_guard lock(mutex_);
  state_ = State::silent;
}

void Relay::cut() {
  const std::lock_guard lock(mutex_);
  state_ = State::cut;
  state_changed_.notify_all();
  listener_.shut();
  for (const Connection& connection : connections_) {
    connection.client.shut();
    connection.server.stop_sending();
  }
}

int Relay::open_at_server() const {
  const std::lock_guard lock(mutex_);
  return open_at_server_;
}

void Relay::accept_connections() {
  while (std::optional<Socket> client = listener_.accept()) {
    const std::lock_guard lock(mutex_);
    if (state_ == State::cut) return;
    connections_.push_back({std::move(*client), Socket::connected_to(server_address_)});
    ++open_at_server_;
    Connection& added = connections_.back();
    added.requests = std::jthread([this, &added] { carry(added.client, added.server, tamper_); });
    added.replies = std::jthread([this, &added] {
      carry(added.server, added.client, {});
      const std::lock_guard ending(mutex_);
      --open_at_server_;
    });
  }
}

void Relay::carry(const Socket& from, const Socket& to, const Tamper& tamper) {
  while (true) {
    std::string bytes = from.receive();
    std::unique_lock lock(mutex_);
    state_changed_.wait(lock, [this] { return state_ != State::silent; });
    if (bytes.empty()) return to.stop_sending();
    if (tamper) tamper(bytes);
    lock.unlock();
    to.send(bytes);
  }
}

}  // namespace tuplegrid::test
