#pragma once

#include <absl/container/btree_map.h>

#include <memory>

#include "net/protocol/bodies.h"
#include "net/shard/space/served_space.h"

namespace tuplegrid::net {

class Handle;
using Handles = absl::btree_map<HandleId, std::unique_ptr<Handle>>;

/// What a session has open on a space between its requests: a cursor, a browser or a listener. At
/// any time it owes replies to at most one request.
class Handle {
 public:
  /// Where a handle belongs.
  struct Place {
    ServedSpace& space;
    Handles& owner;
    HandleId id;
    /// Without any, it follows whatever the shard leads.
    std::optional<engine::PartitionSet> partitions{};
  };

  explicit Handle(const Place& place) : place_(place) {}
  virtual ~Handle() = default;

  ServedSpace& space() const { return place_.space; }

  /// Takes the request that opened it, and the later ones but for `close`.
  virtual void on_request(Caller& caller, const Request& request) = 0;

  /// The caller that it owes was away, and is back.
  virtual void resume() {}

  /// Is told that writes which it may have seen are being undone, and that replies were dropped.
  virtual void roll_back(const Error& why) { end(Reply::of(why)); }

  /// Is told, just before, that the shard will lead other partitions.
  virtual void will_shift(const engine::PartitionSet& lost) = 0;

  /// In a cluster, is called now and then.
  virtual void report_progress() {}

  /// Ends the handle after this last reply to what it owes. Nothing of it may be used afterwards.
  void end(const Reply& last) {
    reply(last);
    end();
  }

 protected:
  const engine::PartitionSet& partitions() const {
    return place_.partitions ? *place_.partitions : engine::all_partitions;
  }
  bool is_seeded() const { return !place_.partitions; }
  bool has_any_of(const engine::PartitionSet& others) const {
    return (partitions() & others).any();
  }

  /// Throws if replies to another request are still owed.
  void owe(const Caller& caller) {
    if (owed_) throw Error(ErrorCode::invalid_argument, "a handle is used by two threads at once");
    owed_ = caller;
  }
  const std::optional<Caller>& owed() const { return owed_; }
  std::optional<Caller>& owed() { return owed_; }

  void reply(const Reply& reply) {
    if (!owed_) return;
    space().reply(*owed_, reply);
    if (reply.last) owed_.reset();
  }

  [[noreturn]] static void refuse_verb() {
    throw Error(ErrorCode::protocol, "a request doesn't suit its handle");
  }

 private:
  void end() {
    // Destroyed only after the map is whole again.
    const auto self = place_.owner.extract(HandleId{place_.id});
  }

  Place place_;
  std::optional<Caller> owed_;
};

}  // namespace tuplegrid::net
