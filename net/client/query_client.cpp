#include "net/client/query_client.h"

#include <algorithm>

#include "engine/entry_record.h"
#include "net/protocol/bodies.h"

namespace tuplegrid::net {
namespace {

bool has_more(const Call& page) { return page.answer.count != 0; }

}  // namespace

QueryClient::QueryClient(std::shared_ptr<SpaceClient> space, const Filter& filter,
                         const QueryOptions& options)
    : space_(std::move(space)), remaining_(options.limit.value_or(UINT64_MAX)) {
  const engine::Buffer body =
      Selection{.filter = filter, .order_by = options.order_by, .limit = remaining_}.encode();
  pages_ = space_->open_on_each(Verb::query, body.view());
  handle_ = pages_[0].request.handle;
  route_ = pages_[0].request.route;
  for (const Call& page : pages_) readers_.emplace_back(page.answer.body.view());
}

QueryClient::~QueryClient() { close(); }

void QueryClient::close() {
  if (std::ranges::any_of(pages_, has_more)) space_->close_handle(handle_, route_);
  for (Call& page : pages_) page.answer.count = 0;
}

engine::Reader& QueryClient::unread(ShardId shard) {
  Call& page = pages_[shard];
  while (readers_[shard].empty() && has_more(page)) {
    // An error stays, so that no later call takes the result to be whole.
    if (!page.answer.error) {
      page.request = space_->request(Verb::fetch, handle_, route_);
      page.answer.clear();
      space_->call({&page, 1});
      page.answer.error = space_->client().explain_ended_handle(page.answer.error);
      if (page.answer.error && page.answer.error->code() == ErrorCode::moved)
        page.answer.error = result_lost();
    }
    throw_first_error({&page, 1});
    readers_[shard] = engine::Reader(page.answer.body.view());
  }
  return readers_[shard];
}

std::optional<ShardId> QueryClient::next_shard() {
  std::optional<ShardId> best;
  std::string_view best_rank;
  for (ShardId shard = 0; shard < pages_.size(); ++shard) {
    engine::Reader ahead = unread(shard);
    if (ahead.empty()) continue;
    const std::string_view rank = ahead.take_sized();
    if (rank.empty()) return shard;
    if (!best || rank < best_rank) std::tie(best, best_rank) = std::pair(shard, rank);
  }
  return best;
}

std::optional<Entry> QueryClient::next() {
  const std::optional<ShardId> shard = remaining_ > 0 ? next_shard() : std::nullopt;
  if (!shard) return close(), std::nullopt;
  --remaining_;
  readers_[*shard].take_sized();
  return engine::EntryRecord::read(readers_[*shard]).to_entry(space_->schema());
}

}  // namespace tuplegrid::net
