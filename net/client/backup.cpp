#include <fmt/format.h>

#include "engine/journal/journal.h"
#include "net/client/client.h"
#include "tuplegrid/grid.h"

namespace tuplegrid {

using net::Verb;

namespace {

// A cluster's shards all hold other sessions back until each has begun, so they begin at one
// instant.
std::vector<net::Call> begin_on_cluster(net::Link& link) {
  const std::vector<net::RoutePointer> routes = link.routes();
  const auto ask = [&](Verb verb, std::uint64_t count) {
    std::vector<net::Call> calls = net::to_each_shard({.verb = verb, .count = count}, routes);
    link.call(calls);
    return calls;
  };
  std::vector<net::Call> calls = ask(Verb::pause, 1);
  if (!throw_unless_moved(calls)) calls = ask(Verb::backup, 0);
  ask(Verb::pause, 0);
  return calls;
}

void copy_share(net::Client& client, const net::Call& start, const net::RoutePointer& route,
                net::ShardId shard, const engine::RecordFile::Add& add) {
  net::Request fetch{
      .verb = Verb::fetch, .definition = UINT32_MAX, .grid = start.answer.count, .route = route};
  engine::Reader reader(start.answer.body.view());
  add(reader.take_sized());
  while (!reader.empty()) {
    fetch.handle = fetch.space = reader.get<engine::SpaceId>();
    for (net::Call page{shard, fetch}; page.answer.parts == 0 || page.answer.count != 0;) {
      page.answer.clear();
      client.link().call({&page, 1});
      if (net::throw_unless_moved({&page, 1})) throw net::result_lost();
      if (!page.answer.body.empty()) add(page.answer.body.view());
    }
  }
}

// False if partitions moved before it began.
bool write_backup(net::Client& client, const std::filesystem::path& file) {
  const net::RoutePointer single = client.link().route(default_group);
  std::vector<net::Call> starts(1);
  if (single->is_of_cluster()) {
    if (throw_unless_moved(starts = begin_on_cluster(client.link()))) return false;
  } else {
    starts[0].answer = client.call(0, {.verb = Verb::backup, .route = single});
  }
  engine::RecordFile::write_whole(file, [&](const engine::RecordFile::Add& add) {
    for (const net::Call& start : starts) {
      if (single->is_of_cluster()) copy_share(client, start, start.request.route, start.shard, add);
    }
    for (net::ShardId shard = 0; !single->is_of_cluster() && shard < single->size(); ++shard)
      copy_share(client, starts[0], single, shard, add);
  });
  return true;
}

}  // namespace

void Grid::backup(const std::filesystem::path& file) const {
  if (std::error_code ignored; exists(file, ignored)) {
    throw Error(ErrorCode::invalid_argument, fmt::format("{} exists already", file.string()));
  }
  // A session of its own ends whatever a failure leaves open.
  while (!write_backup(*new_session(client_->options()).client_, file)) {
  }
}

void restore(const std::filesystem::path& backup, const std::filesystem::path& folder,
             const RestoreOptions& options) {
  engine::Journal::restore(backup, folder, options.replace);
}

}  // namespace tuplegrid
