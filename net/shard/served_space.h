#pragma once

#include <span>
#include <string>

#include "browser/followers.h"
#include "engine/entry_record.h"
#include "net/shard/ledger.h"
#include "net/shard/scheduler.h"

namespace tuplegrid::net {

/// Who asked, and where the replies go.
struct Caller {
  /// Null if no reply is wanted.
  ReplySink* sink = nullptr;
  engine::Origin origin{};
  /// The version of the space's definition that the caller has.
  std::uint32_t definition = 0;
};

/// A space as the shard's request handlers see it: they read it, write it and reply through this.
class ServedSpace {
 public:
  ServedSpace(Ledger& ledger, Scheduler& scheduler, engine::SpaceId id, Ticket defined);

  Scheduler& scheduler() const { return scheduler_; }
  const engine::Store& store() const { return ledger_.store(); }
  engine::SpaceStore& data() const { return data_; }
  const engine::Schema& schema() const { return data_.schema(); }
  const engine::Table& table() const { return data_.table(); }
  browser::Followers& followers() { return followers_; }
  std::string_view encoded_definition() const { return encoded_definition_; }

  /// To be called when the store has a new version of the definition.
  void redefined(Ticket ticket);

  engine::Effect effect(engine::EffectKind kind, const engine::KeyRef& key) const {
    return {.kind = kind, .space = id_, .key = key};
  }

  Version write(engine::PartitionId partition, engine::Origin origin,
                std::span<const engine::Effect> effects) {
    const auto [version, ticket] = ledger_.write(partition, origin, effects, kept_);
    last_ticket_ = std::max(last_ticket_, ticket);
    return version;
  }

  /// Why the space takes no writes for now, or null. Locks can end all the same.
  const Error* write_failure() const {
    const std::optional<Error>& failure = ledger_.failure();
    return kept_ && failure ? &*failure : nullptr;
  }
  void require_writable() const {
    if (const Error* failure = write_failure()) throw Error(*failure);
  }

  /// Removes an entry that isn't locked.
  Version take(const engine::Stored& stored, engine::Origin origin);

  /// The version that the partition's next change will have.
  Version next_version(engine::PartitionId partition) const {
    return store().positions()[partition] + 1;
  }

  /// What a reply about this key alone must wait for.
  Ticket ticket_of(const engine::KeyRef& key) const {
    return std::max(defined_, kept_ ? ledger_.ticket_of(key) : 0);
  }
  Ticket last_ticket() const { return last_ticket_; }
  bool has_uncommitted() const { return last_ticket_ > ledger_.gate().committed(); }
  void rolled_back() { last_ticket_ = defined_; }
  void hold_replies_until(Ticket ticket) { last_ticket_ = ticket; }

  /// Sends a reply once all that it could reveal of this space is committed.
  void reply(Caller& caller, Reply reply) { this->reply(caller, reply, last_ticket_); }
  void reply(Caller& caller, Reply reply, Ticket needed);

  /// Sends what a long reply has so far if that is much, and empties `body` then.
  void reply_if_long(Caller& caller, engine::Buffer& body) {
    if (body.size() < long_reply_bytes) return;
    reply(caller, {.last = false, .body = body.view()});
    body.clear();
  }
  static constexpr std::size_t long_reply_bytes = std::size_t{1} << 20;

 private:
  void build_indexes();

  Ledger& ledger_;
  Scheduler& scheduler_;
  engine::SpaceId id_;
  engine::SpaceStore& data_;
  bool kept_;
  browser::Followers followers_;
  std::string encoded_definition_;
  Ticket defined_ = 0;
  Ticket last_ticket_ = 0;
  Job index_builder_{[this] { build_indexes(); }};
};

}  // namespace tuplegrid::net
