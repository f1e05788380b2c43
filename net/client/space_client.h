#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>

#include "net/client/client.h"

namespace tuplegrid::net {

using SchemaPointer = std::shared_ptr<const engine::Schema>;

/// What all the handles on one space share: its client, and the latest definition seen.
class SpaceClient {
 public:
  SpaceClient(std::shared_ptr<Client> client, const Answer& lookup);

  std::uint64_t grid() const { return grid_; }
  Client& client() const { return *client_; }
  Link& link() const { return client_->link(); }

  /// The reference stays good, though a later call may give a later version.
  const SchemaPointer& schema() const { return *latest_.load(std::memory_order_acquire); }

  /// Takes note of the definition that came with a reply, if one did.
  void learn(std::string_view definition) {
    if (!definition.empty()) adopt(definition);
  }

  /// Asks the grid for the definition. Throws `no_such_space`.
  void refresh();

  RoutePointer route(Distribution distribution = Distribution::all) const {
    const std::string& group = schema()->definition().options.group;
    return distribution == Distribution::all ? link().route(group) : link().seeded_route(group);
  }

  Request request(Verb verb, HandleId handle = 0) const { return request(verb, handle, route()); }
  Request request(Verb verb, HandleId handle, RoutePointer by) const {
    const engine::Schema& known = *schema();
    return {.verb = verb,
            .space = known.id(),
            .definition = known.version(),
            .handle = handle,
            .grid = grid_,
            .route = std::move(by)};
  }

  /// Makes the calls, and learns from their answers. Errors stay in the answers.
  void call(std::span<Call> calls);

  /// Learns from the answer, and names the space in a `no_such_space`.
  void absorb(Answer& answer);

  /// Sends each shard a request with this body and a new handle, and again while partitions move.
  /// `on_moved` is shown the calls of each try that is given up. Throws the first error, and leaves
  /// no handle open then.
  std::vector<Call> open_on_each(Verb verb, std::string_view body,
                                 Distribution distribution = Distribution::all,
                                 const std::function<void(std::span<const Call>)>& on_moved = {});

  /// Ends a handle on every shard, without waiting.
  void close_handle(HandleId handle, const RoutePointer& route) const;

  /// Spreads the puts into a bag.
  engine::PartitionId next_partition() {
    // Two threads that get the same number do no harm, so the step needn't be atomic.
    const unsigned turn = turn_.load(std::memory_order_relaxed);
    turn_.store(turn + 1, std::memory_order_relaxed);
    return turn % engine::partition_count;
  }

 private:
  void adopt(std::string_view definition);

  std::shared_ptr<Client> client_;
  std::uint64_t grid_;
  std::mutex mutex_;
  std::list<SchemaPointer> versions_;
  std::atomic<const SchemaPointer*> latest_ = nullptr;
  std::atomic<unsigned> turn_;
};

}  // namespace tuplegrid::net
