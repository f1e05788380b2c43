#include "net/member/direct_connection.h"

#include <absl/container/inlined_vector.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace tuplegrid::net {
namespace {

/// Whether the system call moved bytes. Throws if it failed for more than lack of them.
bool moved(ssize_t count) {
  if (count > 0) return true;
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return false;
  throw Error(ErrorCode::unavailable,
              count == 0 ? "the other end closed it" : std::system_category().message(errno));
}

}  // namespace

DirectConnection::DirectConnection(const Address& address, const Hello& hello, Duration poll,
                                   Duration patience)
    : socket_(Socket::connect(address, patience)), poller_(poll) {
  const engine::Buffer body = hello.encode();
  Call greeting{hello.shard, {.verb = Verb::hello, .number = 1, .body = body.view()}};
  try {
    call(greeting, patience);
    // The shard counts replies from here on.
    received_ = 0;
    shard_count_ = greeting.answer.count;
    if (shard_count_ == 0 || shard_count_ > engine::partition_count) {
      throw Error(ErrorCode::protocol, "its answer is malformed");
    }
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("no Tuplegrid server answers at {}: {}",
                                          address.to_string(), error.what()));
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

bool DirectConnection::send_some() {
  const std::string_view bytes = writer_.unsent();
  if (bytes.empty()) return false;
  const ssize_t count = send(socket_.descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  if (!moved(count)) return false;
  writer_.mark_sent(count);
  return true;
}

bool DirectConnection::receive_some() {
  if (is_done()) return false;
  const std::span<char> room = reader_.room();
  const ssize_t count = recv(socket_.descriptor(), room.data(), room.size(), 0);
  if (!moved(count)) return false;
  reader_.mark_received(count);
  reader_.read_replies([this](const Reply& reply) { on_reply(reply); });
  return true;
}

void DirectConnection::exchange(std::span<DirectConnection* const> connections, Duration timeout) {
  const auto progress = [&] {
    bool any = false;
    for (DirectConnection* connection : connections) {
      any |= connection->send_some() || connection->receive_some();
    }
    return any;
  };
  for (DirectConnection* connection : connections) connection->send_some();
  while (!std::ranges::all_of(connections, &DirectConnection::is_done)) {
    if (connections[0]->poller_.poll(progress)) continue;
    absl::InlinedVector<pollfd, 4> waits;
    for (const DirectConnection* connection : connections) {
      const short events = connection->writer_.size() > 0 ? POLLIN | POLLOUT : POLLIN;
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
