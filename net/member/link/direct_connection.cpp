#include "net/member/link/direct_connection.h"

#include <absl/container/inlined_vector.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>

namespace tuplegrid::net {

DirectConnection::DirectConnection(const Approach& approach, const Hello& hello)
    : socket_(Socket::connect(approach.address, approach.patience)), poller_(approach.poll) {
  socket_.begin_tls(approach.pass.tls(), approach.address.host);
  const engine::Buffer body = approach.pass.sign(hello);
  Call greeting{hello.shard, {.verb = Verb::hello, .number = 1, .body = body.view()}};
  try {
    call(greeting, approach.patience);
    // The shard counts replies from here on.
    received_ = 0;
    welcome_ = Welcome::decode(greeting.answer.body.view());
  } catch (const Error& error) {
    const bool is_there =
        error.code() == ErrorCode::unauthenticated || error.code() == ErrorCode::too_large;
    throw Error(error.code(),
                fmt::format("{} at {}: {}",
                            is_there ? "can't log in to the server" : "no Tuplegrid server answers",
                            approach.address.to_string(), error.what()));
  }
}

void DirectConnection::call(Call& call, Duration timeout) {
  add(call);
  DirectConnection* const self = this;
  exchange({&self, 1}, timeout);
  throw_first_error({&call, 1});
}

void DirectConnection::add(Call& call) {
  if (is_done()) {
    calls_.clear();
    first_number_ = call.request.number;
  }
  calls_.resize(call.request.number - first_number_);
  calls_.push_back(&call);
  ++unanswered_;
  call.request.acknowledged = received_;
  writer_.add(call.request);
}

void DirectConnection::on_reply(const Reply& reply) {
  const std::uint64_t at = reply.number - first_number_;
  if (at >= calls_.size() || calls_[at] == nullptr) {
    throw reply.failed() ? reply.to_error() : Error(ErrorCode::protocol, "a reply came unasked");
  }
  ++received_;
  calls_[at]->answer.add(reply);
  if (!reply.last) return;
  std::exchange(calls_[at], nullptr)->request.number = 0;
  --unanswered_;
}

// True if something has come.
bool DirectConnection::advance() {
  if (is_done()) return false;
  const bool has_news = socket_.receive(reader_);
  if (has_news) reader_.read_replies([this](const Reply& reply) { on_reply(reply); });
  // What came may have been a step of the handshake.
  if (has_news || awaits_room_) awaits_room_ = !socket_.send(writer_);
  return has_news;
}

void DirectConnection::exchange(std::span<DirectConnection* const> connections, Duration timeout) {
  const auto progress = [&] {
    bool any = false;
    for (DirectConnection* connection : connections) any |= connection->advance();
    return any;
  };
  for (DirectConnection* connection : connections)
    connection->awaits_room_ = !connection->socket_.send(connection->writer_);
  while (!std::ranges::all_of(connections, &DirectConnection::is_done)) {
    if (connections[0]->poller_.poll(progress)) continue;
    absl::InlinedVector<pollfd, 4> waits;
    for (const DirectConnection* connection : connections) {
      const short events = connection->awaits_room_ ? POLLIN | POLLOUT : POLLIN;
      if (!connection->is_done()) waits.push_back({connection->socket_.descriptor(), events, 0});
    }
    const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(timeout).count();
    if (poll(waits.data(), waits.size(),
             timeout == forever ? -1 : static_cast<int>(milliseconds)) == 0) {
      throw Error(ErrorCode::unavailable, "it is silent");
    }
    progress();
  }
}

void DirectConnection::shut_down() const { shutdown(socket_.descriptor(), SHUT_RDWR); }

}  // namespace tuplegrid::net
