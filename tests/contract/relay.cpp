#include "tests/contract/relay.h"

#include <algorithm>

namespace tuplegrid::test {

Relay::Relay(std::string server_address, Tamper tamper)
    : tamper_(std::move(tamper)), server_address_(std::move(server_address)) {
  listener_.listen();
  acceptor_ = std::jthread([this] { accept_connections(); });
}

Relay::~Relay() {
  cut();
  listener_.shut();
  acceptor_.join();
  for (const Connection& connection : connections_) connection.server.shut();
}

void Relay::delay(Way way) {
  const std::lock_guard lock(mutex_);
  faults_[way].delays = true;
}

void Relay::delay_first_with(Way way, std::string text) {
  const std::lock_guard lock(mutex_);
  faults_[way].awaited_text = std::move(text);
}

void Relay::go_silent() {
  delay(requests);
  delay(replies);
}

void Relay::cut() {
  const std::lock_guard lock(mutex_);
  refuses_ = true;
  for (Connection& connection : connections_) {
    connection.is_cut = true;
    connection.client.shut();
    connection.server.stop_sending();
  }
  faults_changed_.notify_all();
}

void Relay::cut_after(Way way, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  faults_[way].cuts_after = bytes;
}

void Relay::heal(std::optional<std::string> server_address) {
  const std::lock_guard lock(mutex_);
  if (server_address) server_address_ = std::move(*server_address);
  faults_ = {};
  refuses_ = false;
  faults_changed_.notify_all();
}

int Relay::strikes() const {
  const std::lock_guard lock(mutex_);
  return strikes_;
}

int Relay::open_at_server() const {
  const std::lock_guard lock(mutex_);
  const auto is_open = [](const Connection& connection) { return !connection.has_ended[replies]; };
  return static_cast<int>(std::ranges::count_if(connections_, is_open));
}

void Relay::accept_connections() {
  while (std::optional<Socket> client = listener_.accept()) {
    const std::lock_guard lock(mutex_);
    if (refuses_) continue;
    connections_.remove_if([](const Connection& connection) {
      return connection.has_ended[requests] && connection.has_ended[replies];
    });
    connections_.push_back({std::move(*client), Socket::connected_to(server_address_)});
    Connection& added = connections_.back();
    for (const Way way : {requests, replies}) {
      added.carriers[way] = std::jthread([this, &added, way] { carry(added, way); });
    }
  }
}

void Relay::carry(Connection& connection, Way way) {
  const Socket& from = way == requests ? connection.client : connection.server;
  const Socket& to = way == requests ? connection.server : connection.client;
  Fault& fault = faults_[way];
  while (true) {
    std::string bytes = from.receive();
    std::unique_lock lock(mutex_);
    if (fault.awaited_text && bytes.contains(*fault.awaited_text)) {
      fault.awaited_text.reset();
      fault.delayed = &connection;
      ++strikes_;
    }
    faults_changed_.wait(
        lock, [&] { return (!fault.delays && fault.delayed != &connection) || connection.is_cut; });
    if (bytes.empty()) {
      connection.has_ended[way] = true;
      return to.stop_sending();
    }
    if (connection.is_cut) continue;
    if (tamper_ && way == requests) tamper_(bytes);
    const bool strikes = fault.cuts_after && *fault.cuts_after < bytes.size();
    if (strikes) {
      bytes.resize(*std::exchange(fault.cuts_after, std::nullopt));
      connection.is_cut = true;
      ++strikes_;
    } else if (fault.cuts_after) {
      *fault.cuts_after -= bytes.size();
    }
    lock.unlock();
    to.send(bytes);
    if (strikes) connection.client.shut();
  }
}

}  // namespace tuplegrid::test
