#include "net/client/client.h"

#include <fmt/format.h>

#include <cstdio>

namespace tuplegrid::net {

void write_log(const Log& log, std::string_view message) {
  if (log) return log(message);
  std::fputs(fmt::format("tuplegrid: {}\n", message).c_str(), stderr);
}

namespace {

void tell_of_lost_session(const GridOptions& options) {
  try {
    if (options.on_session_lost) return options.on_session_lost();
    write_log(options.log, "the session has ended, and with it its locks; going on with a new one");
  } catch (const std::exception& error) {
    write_log(options.log, fmt::format("on_session_lost threw: {}", error.what()));
  }
}

}  // namespace

Client::Client(std::unique_ptr<Link> link, GridOptions options)
    : link_(std::move(link)),
      options_(std::move(options)),
      callbacks_(options_.poll),
      dispatcher_(options_.poll) {
  link_->on_new_session(
      [this] { callbacks_.post([options = options_] { tell_of_lost_session(options); }); });
}

Answer Client::call(ShardId shard, const Request& request) {
  if (const std::size_t limit = link_->max_tuple_bytes(); request.body.size() > body_limit(limit))
    throw message_too_large(limit);
  Call call{shard, request};
  link_->call({&call, 1});
  throw_first_error({&call, 1});
  return std::move(call.answer);
}

void Client::close() {
  closed_ = true;
  link_->close();
  dispatcher_.finish();
  callbacks_.finish();
}

}  // namespace tuplegrid::net
