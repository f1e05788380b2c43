#pragma once

#include <vector>

#include "net/shard/key_requests.h"

namespace tuplegrid::net {

/// One shard's part in a transaction, in two phases. `prepare` decides whether it can commit, and
/// changes nothing that the transaction is about. If every participant can, each is told to
/// `commit`, which can't fail. Nothing else may enter the shard between the two.
class Participant {
 public:
  explicit Participant(engine::Origin origin) : origin_(origin) {}

  void add(ServedSpace& space, KeyRequests& requests, const Step& step);

  /// Throws what the transaction fails with.
  void prepare();

  /// What it adds to one space on this shard, or frees there.
  struct Growth {
    ServedSpace* space = nullptr;
    std::int64_t entries = 0;
    std::int64_t bytes = 0;
    std::vector<const engine::Stored*> touched{};
  };
  void add_growths(std::vector<Growth>& growths) const;

  /// For all participants at once. Throws `full`. It may evict, so it comes once nothing else can
  /// fail the transaction.
  static void make_room(std::vector<Growth> growths);

  /// What it does to spaces that are durable, and to those that aren't.
  struct Reach {
    bool removes_durable = false;
    bool puts_volatile = false;
    bool writes_durable = false;
    bool sees_uncommitted = false;

    bool needs_commit() const { return writes_durable || sees_uncommitted; }
  };

  /// Whether one of its spaces has writes that aren't yet safe.
  bool sees_uncommitted() const;
  void add_reach(Reach& reach) const;

  void commit();

  /// Serves those who waited for its keys. This comes after every participant's `commit`.
  void wake();

 private:
  struct Intent {
    ServedSpace& space;
    KeyRequests& requests;
    KeyedOperation operation;
    Version seen;
    const engine::Stored* stored = nullptr;

    engine::Row new_row() const;
    bool removes() const;
  };

  engine::Origin origin_;
  std::vector<Intent> intents_;
};

}  // namespace tuplegrid::net
