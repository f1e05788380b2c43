#pragma once

#include <absl/container/btree_map.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "net/client/held_lock.h"
#include "net/client/intent.h"

namespace tuplegrid::net {

/// Keeps what a transaction has read and wants to write, and sends it as one `commit`.
class TransactionClient {
 public:
  using SpacePointer = std::shared_ptr<SpaceClient>;

  TransactionClient(std::shared_ptr<Client> client, bool pessimistic)
      : client_(std::move(client)), pessimistic_(pessimistic) {}
  ~TransactionClient();

  /// A `get`, `take`, `update`, `upsert` or `put`. Gives the entry that Space would.
  std::optional<Entry> run(const SpacePointer& space, const Intent& intent);

  /// A `complete` or `release`.
  void end_lock(const std::shared_ptr<HeldLock>& lock, OperationCode code, Duration delay);

  void commit();

 private:
  /// What the transaction has to do with one key, or one new entry of a bag.
  struct Touch {
    SpacePointer space;
    engine::PartitionId partition = 0;
    std::string key{};
    Version seen = Step::unread;
    /// As the transaction sees it, if it is `known`.
    std::optional<Entry> entry{};
    bool known = false;
    bool written = false;
    bool was_removed = false;
    Terms terms{};
    std::shared_ptr<HeldLock> lock{};
    bool took_lock = false;
    Duration release_delay{};
  };

  Touch& touch(const SpacePointer& space, engine::PartitionId partition, const engine::KeyRef& key);
  void lock(Touch& touch);
  void read(Touch& touch);
  static void write(Touch& touch, engine::Row row);
  static void append_step(engine::Buffer& out, const Touch& touch);
  void require_ours(const SpaceClient& space) const;

  std::shared_ptr<Client> client_;
  bool pessimistic_;
  /// In the order first touched, which is the order in which new entries are put.
  std::vector<Touch> touches_;
  absl::btree_map<std::pair<engine::SpaceId, std::string>, std::size_t> by_key_;
  engine::Buffer scratch_;
};

}  // namespace tuplegrid::net
