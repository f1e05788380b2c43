#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <string>

#include "browser/followers.h"
#include "engine/entry_record.h"
#include "net/shard/ledger.h"
#include "net/shard/memory_budget.h"
#include "net/shard/space/timekeeper.h"

namespace tuplegrid::net {

/// Who asked, and where the replies go.
struct Caller {
  /// Null if no reply is wanted.
  ReplySink* sink = nullptr;
  engine::Origin origin{};
  /// The version of the space's definition that the caller has.
  std::uint32_t definition = 0;
  /// In a cluster, that of its route.
  engine::Epoch epoch = 0;

  /// While its connection is lost, nothing is taken, locked or written for it.
  bool is_present() const { return sink == nullptr || sink->is_listening(); }
};

/// What a shard's spaces share.
struct ShardServices {
  Ledger& ledger;
  Scheduler& scheduler;
  MemoryShare& memory;
  std::size_t max_tuple_bytes;
};

/// A space as the shard's request handlers see it: they read it, write it and reply through this.
class ServedSpace {
 public:
  ServedSpace(const ShardServices& services, engine::SpaceId id, Ticket defined);

  Scheduler& scheduler() const { return services_.scheduler; }
  const engine::Store& store() const { return services_.ledger.store(); }
  engine::SpaceStore& data() const { return data_; }
  const engine::Schema& schema() const { return data_.schema(); }
  const SpaceOptions& options() const { return schema().definition().options; }
  const engine::Table& table() const { return data_.table(); }
  browser::Followers& followers() { return followers_; }
  Timekeeper& timekeeper() { return timekeeper_; }
  std::string_view encoded_definition() const { return encoded_definition_; }
  std::uint64_t changes() const { return changes_; }

  void require_fit(engine::Row row) const {
    if (row.size() > services_.max_tuple_bytes)
      throw tuple_too_large(row.size(), services_.max_tuple_bytes);
  }

  /// To be called when the store has a new version of the definition.
  void redefined(Ticket ticket);

  /// To be called when the shard leads other partitions.
  void shifted();

  /// Null unless the shard is of a cluster.
  Replicator* replicator() const { return services_.ledger.replicator(); }

  /// In a cluster, keeps what came of a part of a request, for the case that it is repeated.
  void keep_result(engine::PartitionId partition, engine::Origin origin, std::uint16_t index,
                   std::string_view outcome) {
    if (replicator() == nullptr) return;
    replicator()->record_result(partition, origin, index, outcome);
    last_ticket_ = services_.ledger.cover_open_commit();
  }

  /// Has the backups take over the key's lock as it is now.
  void lock_changed(const engine::KeyRef& key);

  /// A transaction that has prepared pins its keys, and reserves room for its new entries. Until it
  /// is decided nothing else writes those keys, or reads the ones that it writes.
  bool is_pinned(const engine::KeyRef& key, bool to_write = true) const {
    const auto pin = pins_.empty() ? pins_.end() : pins_.find(key);
    return pin != pins_.end() && (to_write || pin->second.writes);
  }
  void pin(const engine::KeyRef& key, bool writes) {
    Pin& pin = pins_[engine::OwnKey(key)];
    pin = {pin.holders + 1, writes};
  }
  void unpin(const engine::KeyRef& key) {
    if (--pins_.find(key)->second.holders == 0) pins_.erase(key);
  }
  void reserve(std::int64_t entries) { reserved_ += entries; }

  /// The key's entry. One whose life has ended expires now, and is not found.
  const engine::Stored* find(const engine::KeyRef& key) {
    const engine::Stored* const stored = table().find(key);
    return stored != nullptr && stored->has_extras != 0 ? unless_expired(*stored) : stored;
  }

  engine::KeyRef key_of(const engine::Stored& stored) const {
    return engine::KeyRef::within(stored.row(), schema());
  }
  engine::Effect effect(engine::EffectKind kind, const engine::KeyRef& key) const {
    return {.kind = kind, .space = id_, .key = key};
  }

  /// `other` is a second space that the change has effects on.
  Version write(engine::PartitionId partition, engine::Origin origin,
                std::span<const engine::Effect> effects, ServedSpace* other = nullptr) {
    const bool kept = kept_ || (other != nullptr && other->kept_);
    // A volatile space that was in a transaction with a durable one shares its fate for a moment.
    const auto [version, ticket] =
        services_.ledger.write(partition, origin, effects, kept, last_ticket_);
    written(ticket);
    if (other != nullptr) other->written(ticket);
    return version;
  }

  /// Takes, expires or evicts an entry, and leaves any lock on its key.
  void remove(const engine::Stored& stored, engine::EffectKind kind, engine::Origin origin = {});
  void end_delay(const engine::Stored& stored);

  /// The version that the next change will have.
  Version next_version() const { return store().version() + 1; }

  /// Why the space takes no writes for now, or null. Locks can end all the same.
  const Error* write_failure() const {
    return kept_ ? services_.ledger.durable_write_failure() : nullptr;
  }
  void require_writable() const {
    if (const Error* failure = write_failure()) throw Error(*failure);
  }

  /// Makes sure that this many more entries and bytes fit. It evicts if the space allows that, but
  /// never the entries `spared`, of which any may be null. Throws `full`.
  using Spared = std::span<const engine::Stored* const>;
  void make_room(std::size_t entries, std::size_t bytes, Spared spared) {
    if (!fits(entries, bytes)) evict_for(entries, bytes, spared);
  }
  void make_room(std::size_t entries, std::size_t bytes, const engine::Stored* spared = nullptr) {
    make_room(entries, bytes, Spared(&spared, 1));
  }

  /// Throws `full` unless `make_room` could find room for the entries, and evicts nothing. Tells
  /// whether it could for the bytes.
  bool check_room(std::size_t entries, std::size_t bytes, Spared spared);
  Error member_is_full() const;

  /// What a reply about this key alone must wait for.
  Ticket ticket_of(const engine::KeyRef& key) const {
    return has_uncommitted()
               ? std::max(defined_, std::min(last_ticket_, services_.ledger.ticket_of(key)))
               : 0;
  }
  Ticket last_ticket() const { return last_ticket_; }
  bool has_uncommitted() const { return last_ticket_ > services_.ledger.gate().committed(); }
  void rolled_back() {
    last_ticket_ = defined_;
    timekeeper_.expect(engine::Time());
  }
  void hold_replies_until(Ticket ticket) { last_ticket_ = ticket; }

  /// Sends a reply once all that it could reveal of this space is committed.
  void reply(Caller& caller, Reply reply) { send(caller, reply, last_ticket_); }

  /// The same once `needed` is. It fills in the reply's number and definition.
  void send(Caller& caller, Reply& reply, Ticket needed);

  /// Sends what a long reply has so far if that is much, and empties `body` then.
  void reply_if_long(Caller& caller, engine::Buffer& body) {
    if (body.size() < long_reply_bytes) return;
    reply(caller, {.last = false, .body = body.view()});
    body.clear();
  }
  static constexpr std::size_t long_reply_bytes = std::size_t{1} << 20;

 private:
  void written(Ticket ticket) {
    ++changes_;
    last_ticket_ = std::max(last_ticket_, ticket);
    timekeeper_.expect(data_.agenda().next_time());
  }
  const engine::Stored* unless_expired(const engine::Stored& stored);
  bool fits(std::size_t entries, std::size_t bytes) const {
    return (entries == 0 || data_.size() + reserved_ + entries <= capacity_) &&
           (bytes == 0 || services_.memory.has_room(bytes));
  }
  Error space_is_full() const;
  void evict_for(std::size_t entries, std::size_t bytes, Spared spared);
  void build_indexes();

  ShardServices services_;
  engine::SpaceId id_;
  engine::SpaceStore& data_;
  bool kept_;
  /// This shard's share of the space's.
  std::uint64_t capacity_;
  std::uint64_t reserved_ = 0;
  struct Pin {
    unsigned holders = 0;
    bool writes = false;
  };
  absl::flat_hash_map<engine::OwnKey, Pin, engine::OwnKey::Hash, engine::OwnKey::Equal> pins_;
  browser::Followers followers_;
  Timekeeper timekeeper_{*this};
  std::string encoded_definition_;
  Ticket defined_ = 0;
  Ticket last_ticket_ = 0;
  std::uint64_t changes_ = 0;
  Job index_builder_{[this] { build_indexes(); }};
};

}  // namespace tuplegrid::net
