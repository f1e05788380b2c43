#include "net/cluster/node/results.h"

#include <algorithm>

namespace tuplegrid::net {

void Results::add(engine::Origin origin, const Result& result) {
  const Records::key_type key{origin.session, origin.request};
  if (latest_ == nullptr || latest_->first != key) latest_ = &*records_.try_emplace(key).first;
  result.append_to(latest_->second);
}

std::vector<Results::Result> Results::of(engine::Origin origin) const {
  std::vector<Result> results;
  const auto found = records_.find({origin.session, origin.request});
  if (found == records_.end()) return results;
  for (engine::Reader reader(found->second.view()); !reader.empty();)
    results.push_back(Result::read(reader));
  return results;
}

std::optional<std::string_view> Results::find(engine::Origin origin, std::uint16_t index) const {
  for (const Result& result : of(origin)) {
    if (result.index == index) return result.outcome;
  }
  return std::nullopt;
}

void Results::settle(engine::SessionId session, std::uint64_t last,
                     std::span<const std::uint64_t> unanswered) {
  latest_ = nullptr;
  const auto end = records_.upper_bound({session, last});
  for (auto at = records_.lower_bound({session, 0}); at != end;)
    at = std::ranges::binary_search(unanswered, at->first.second) ? std::next(at)
                                                                  : records_.erase(at);
}

void Results::forget(const engine::PartitionSet& partitions) {
  for (auto& [key, records] : records_) {
    engine::Buffer kept;
    for (engine::Reader reader(records.view()); !reader.empty();) {
      if (const Result result = Result::read(reader); !partitions[result.partition])
        result.append_to(kept);
    }
    records = std::move(kept);
  }
}

void Results::add_ended(engine::SessionId session) {
  constexpr std::size_t most_ended = 65536;
  if (!ended_.insert(session).second) return;
  ended_in_order_.push_back(session);
  if (ended_in_order_.size() <= most_ended) return;
  ended_.erase(ended_in_order_.front());
  ended_in_order_.pop_front();
}

}  // namespace tuplegrid::net
