#pragma once

#include <absl/container/flat_hash_set.h>

#include <deque>
#include <map>
#include <optional>
#include <span>

#include "engine/change.h"

namespace tuplegrid::net {

/// What came of each part of each request, until its client has it. Results are replicated with
/// their effects and move with their partitions, so a repeated request is answered, not done again.
/// Where a session's results have gone, the session is known to have ended.
class Results {
 public:
  struct Result {
    engine::PartitionId partition;
    std::uint16_t index;
    std::string_view outcome;

    void append_to(engine::Buffer& out) const {
      out.put(partition);
      out.put(index);
      out.append_sized(outcome);
    }
    static Result read(engine::Reader& reader) {
      return {static_cast<engine::PartitionId>(reader.get<engine::PartitionId>() %
                                               engine::partition_count),
              reader.get<std::uint16_t>(), reader.take_sized()};
    }
  };

  void add(engine::Origin origin, const Result& result);

  /// Those of one request.
  std::vector<Result> of(engine::Origin origin) const;
  std::optional<std::string_view> find(engine::Origin origin, std::uint16_t index) const;

  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& [key, records] : records_) {
      for (engine::Reader reader(records.view()); !reader.empty();)
        visit(engine::Origin{key.first, key.second}, Result::read(reader));
    }
  }

  /// The client has the answer to every request up to `last`, but for these, which are in order.
  void settle(engine::SessionId session, std::uint64_t last,
              std::span<const std::uint64_t> unanswered);
  void forget(const engine::PartitionSet& partitions);

  /// The latest sessions that ended without their clients' knowing.
  void add_ended(engine::SessionId session);
  bool has_ended(engine::SessionId session) const { return ended_.contains(session); }
  const std::deque<engine::SessionId>& ended() const { return ended_in_order_; }

 private:
  using Records = std::map<std::pair<engine::SessionId, std::uint64_t>, engine::Buffer>;

  Records records_;
  Records::value_type* latest_ = nullptr;
  absl::flat_hash_set<engine::SessionId> ended_;
  std::deque<engine::SessionId> ended_in_order_;
};

}  // namespace tuplegrid::net
