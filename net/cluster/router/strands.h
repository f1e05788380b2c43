#pragma once

#include "net/cluster/router/errand.h"

namespace tuplegrid::net {

/// An errand that may have to ask again about its partitions, wherever each has gone. Each such
/// request is a strand, with a number of its own.
class StrandedErrand : public Errand {
 public:
  using Errand::Errand;

 protected:
  struct Strand {
    Contact* contact;
    engine::PartitionSet partitions;
    RoutePointer route;
    std::uint64_t number;
    /// It waits for a table that says where its partitions are.
    bool is_refused = false;
    // A listener's.
    HandleId handle = 0;
    Version position = 0;
    bool is_behind = false;
  };
  using Strands = std::vector<Strand>;

  /// Starts a strand for each shard that leads some of the `loose` partitions, and can be reached.
  /// `prepare` is given it and its request.
  template <class Prepare>
  void spin(Prepare prepare) {
    const RoutePointer& route = current_route();
    unravel([&](const Strand& strand) {
      return strand.is_refused && moved_between(*strand.route, *route, strand.partitions).any();
    });
    for (const Route::Leg& to : route->legs) {
      const engine::PartitionSet partitions = loose & to.partitions;
      Contact* const contact = partitions.any() ? board().contact(to.node) : nullptr;
      if (contact == nullptr) continue;
      loose &= ~partitions;
      Request again = request();
      again.number = board().alias(again.number);
      again.epoch = to.epoch;
      again.set_partitions(partitions);
      prepare(strands.emplace_back(Strand{contact, partitions, route, again.number}), again);
    }
  }

  /// Ends the strands that pass the test, and makes their partitions loose.
  template <class Test>
  void unravel(Test test) {
    std::erase_if(strands, [&](const Strand& strand) {
      if (!test(strand)) return false;
      loose |= strand.partitions;
      board().forget_alias(strand.number);
      return true;
    });
  }

  Strands::iterator strand_of(const Reply& reply) {
    return std::ranges::find(strands, reply.number, &Strand::number);
  }
  bool has_loose_ends() const {
    return loose.any() || std::ranges::any_of(strands, &Strand::is_refused);
  }

  Strands strands;             // NOLINT(misc-non-private-member-variables-in-classes)
  engine::PartitionSet loose;  // NOLINT(misc-non-private-member-variables-in-classes)
};

}  // namespace tuplegrid::net
