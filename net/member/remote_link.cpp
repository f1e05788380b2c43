#include "net/member/remote_link.h"

#include <absl/container/inlined_vector.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "net/client/client.h"
#include "net/member/countdown.h"
#include "net/member/embedded_link.h"

namespace tuplegrid {
namespace net {
namespace {

constexpr unsigned beats_a_timeout = 4;

bool may_have_an_effect(Verb verb) {
  return verb == Verb::operate || verb == Verb::next || verb == Verb::clear ||
         (verb >= Verb::create && verb <= Verb::drop);
}

}  // namespace

class RemoteLink::ShardChannel final : public Channel {
 public:
  ShardChannel(RemoteLink& link, Socket socket)
      : Channel(link.loop_, std::move(socket)), link_(link) {}

  /// How many heartbeats have gone by since the server was last heard.
  unsigned count_beat() { return silent_beats_++; }

 private:
  void on_received(FrameReader& frames) override {
    silent_beats_ = 0;
    const std::lock_guard lock(link_.mutex_);
    frames.read_replies([this](const Reply& reply) { link_.on_reply(reply); });
  }
  void on_closed(std::string_view why) override { link_.lose_connection(why); }

  RemoteLink& link_;
  unsigned silent_beats_ = 0;
};

RemoteLink::RemoteLink(const Address& address, const GridOptions& options)
    : address_(address), options_(options), loop_(options.poll) {
  using namespace std::chrono_literals;
  if (options.session_timeout < 100ms || options.session_timeout > 1h) {
    throw Error(ErrorCode::invalid_argument, "the session timeout is from 100 ms to an hour");
  }
  const engine::SessionId session = new_session_id();
  std::vector<Socket> sockets;
  for (std::size_t count = 1; sockets.size() < count;) {
    DirectConnection connection(address, {session, static_cast<ShardId>(sockets.size())}, options);
    count = connection.shard_count();
    Call call{0, {.verb = Verb::open_session, .number = 1, .timeout = options.session_timeout}};
    connection.add(call);
    DirectConnection* const only = &connection;
    DirectConnection::exchange({&only, 1}, options.session_timeout);
    throw_first_error({&call, 1});
    sockets.push_back(connection.release());
  }
  pool_.emplace(address, session, sockets.size(), options);
  for (Socket& socket : sockets)
    channels_.push_back(std::make_shared<ShardChannel>(*this, std::move(socket)));
  loop_.post([this] {
    for (const auto& channel : channels_) channel->start();
    loop_.set_alarm(now() + options_.session_timeout / beats_a_timeout, [this] { beat(); });
  });
}

RemoteLink::~RemoteLink() { close(); }

std::unique_ptr<Link> RemoteLink::new_session(const GridOptions& options) {
  if (closing_) throw grid_closed();
  return std::make_unique<RemoteLink>(address_, options);
}

void RemoteLink::call(std::span<Call> calls) {
  if (closing_) {
    for (Call& call : calls) call.answer.error = grid_closed();
  } else if (operating_ > 0 || !call_directly(calls)) {
    call_in_background(calls);
  }
}

bool RemoteLink::call_directly(std::span<Call> calls) {
  absl::InlinedVector<DirectConnection*, 4> by_shard(shard_count());
  absl::InlinedVector<DirectConnection*, 4> borrowed;
  const auto has_connection = [&](const Call& call) {
    DirectConnection*& connection = by_shard[call.shard];
    if (connection == nullptr && (connection = pool_->borrow(call.shard)) != nullptr) {
      borrowed.push_back(connection);
    }
    return connection != nullptr;
  };
  bool sent = false;
  try {
    if ((sent = std::ranges::all_of(calls, has_connection))) {
      std::uint64_t number = numbers_.fetch_add(calls.size());
      for (Call& call : calls) {
        call.request.number = ++number;
        by_shard[call.shard]->add(call);
      }
      DirectConnection::exchange(borrowed);
    }
  } catch (const Error& error) {
    // If it is only that no further connection can be made, the channels still serve.
    if (sent) lose_connection(error.what());
    const std::lock_guard lock(mutex_);
    for (Call& call : calls) {
      if (sent && call.request.number != 0) call.answer.error = fate_of(call.request.verb);
    }
  }
  for (ShardId shard = 0; shard < by_shard.size(); ++shard) {
    if (by_shard[shard] != nullptr) pool_->give_back(shard, by_shard[shard]);
  }
  return sent;
}

void RemoteLink::call_in_background(std::span<Call> calls) {
  Countdown unanswered(calls.size());
  for (Call& call : calls) {
    send(call.shard, call.request, false, [&](const Reply& reply) {
      call.answer.add(reply);
      if (reply.last) unanswered.count_down();
    });
  }
  unanswered.wait(options_.poll);
}

void RemoteLink::start(ShardId shard, const Request& request, ReplyHandler handler) {
  if (closing_) return handler ? handler(Reply::of(grid_closed())) : void();
  send(shard, request, request.verb == Verb::operate, std::move(handler));
}

void RemoteLink::send(ShardId shard, Request request, bool keeps_order, ReplyHandler handler) {
  std::unique_lock lock(mutex_);
  if (failure_) {
    const Error failure = *failure_;
    lock.unlock();
    return handler ? handler(Reply::of(failure)) : void();
  }
  request.number = handler ? ++numbers_ : 0;
  if (handler) pending_[request.number] = {request.verb, keeps_order, std::move(handler)};
  if (keeps_order) ++operating_;
  lock.unlock();
  channels_[shard]->send(request);
}

void RemoteLink::on_reply(const Reply& reply) {
  const auto found = pending_.find(reply.number);
  if (found == pending_.end()) {
    if (failure_) return;
    throw reply.failed() ? reply.to_error() : Error(ErrorCode::protocol, "a reply came unasked");
  }
  if (reply.last && found->second.keeps_order) --operating_;
  found->second.handler(reply);
  if (reply.last) pending_.erase(found);
}

void RemoteLink::beat() {
  for (ShardId shard = 0; shard < channels_.size(); ++shard) {
    if (channels_[shard]->count_beat() > beats_a_timeout) return lose_connection("it is silent");
    send(shard, {.verb = Verb::heartbeat}, false, [this](const Reply& reply) {
      if (reply.error != ErrorCode::session_lost || closing_) return;
      // The other shards must end the session too, and they will once the heartbeats stop.
      loop_.post([this, error = reply.to_error()] { fail(error); });
    });
  }
  loop_.set_alarm(now() + options_.session_timeout / beats_a_timeout, [this] { beat(); });
}

void RemoteLink::lose_connection(std::string_view why) {
  fail({ErrorCode::unavailable,
        fmt::format("the connection to {} is lost: {}", address_.to_string(), why)});
}

Error RemoteLink::fate_of(Verb verb) const {
  const Error failure = failure_.value_or(grid_closed());
  return may_have_an_effect(verb) ? outcome_unknown(failure) : failure;
}

void RemoteLink::fail(const Error& error) {
  {
    const std::lock_guard lock(mutex_);
    if (failure_) return;
    failure_ = error;
    for (auto& [number, pending] : std::exchange(pending_, {})) {
      pending.handler(Reply::of(fate_of(pending.verb)));
    }
  }
  pool_->shut();
  loop_.post([this] {
    for (const auto& channel : channels_) channel->close("the session has ended");
  });
}

void RemoteLink::close() {
  const std::lock_guard lock(close_mutex_);
  if (closing_.exchange(true)) return;
  std::vector<Call> calls = to_each_shard({.verb = Verb::end_session}, shard_count());
  call_in_background(calls);
  // The server has answered every call by now, and an entry that it gave must not be cut off.
  pool_->await_return();
  fail(grid_closed());
  loop_.run([] {});
  loop_.stop();
}

}  // namespace net

Grid Grid::connect(std::string_view addresses, const GridOptions& options) {
  std::vector<net::Address> candidates;
  for (const absl::string_view text :
       absl::StrSplit(absl::string_view(addresses.data(), addresses.size()), ',')) {
    candidates.push_back(net::Address::parse({text.data(), text.size()}));
  }
  std::vector<std::string> refusals;
  for (const net::Address& address : candidates) {
    try {
      return Grid(std::make_shared<net::Client>(std::make_unique<net::RemoteLink>(address, options),
                                                options));
    } catch (const Error& error) {
      if (error.code() == ErrorCode::invalid_argument) throw;
      refusals.emplace_back(error.what());
    }
  }
  throw Error(ErrorCode::unavailable, fmt::format("{}", fmt::join(refusals, "; ")));
}

}  // namespace tuplegrid
