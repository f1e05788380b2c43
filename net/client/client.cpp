#include "net/client/client.h"

#include <fmt/format.h>

#include <cstdio>

namespace tuplegrid::net {

void write_log(const Log& log, std::string_view message) {
  if (log) return log(message);
  std::fputs(fmt::format("tuplegrid: {}\n", message).c_str(), stderr);
}

Client::Client(std::unique_ptr<Link> link, GridOptions options)
    : link_(std::move(link)),
      shard_count_(link_->shard_count()),
      options_(std::move(options)),
      callbacks_(options_.poll),
      dispatcher_(options_.poll) {}

Answer Client::call(ShardId shard, const Request& request) {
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
