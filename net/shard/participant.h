#pragma once

#include <vector>

#include "net/shard/sessions.h"
#include "net/shard/space/space_desk.h"

namespace tuplegrid::net {

/// One shard's part in a transaction, in two phases. `prepare` decides whether it can commit, and
/// changes nothing that the transaction is about. If every participant can, each is told to
/// `commit`, which can't fail. Either nothing else enters the shard between the two, or it is told
/// to `pin` its keys.
class Participant {
 public:
  explicit Participant(engine::Origin origin) : origin_(origin) {}

  void add(SpaceDesk& desk, const Step& step);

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

  /// For a commit that is yet to be decided: as `make_room`, but it evicts nothing, and another
  /// participant may free the memory that this one lacks.
  struct Room {
    std::uint64_t freed_bytes = 0;
    std::uint64_t lacking_bytes = 0;
    std::string shortage{};
  };
  Room check_room() const;

  /// Whether another transaction has read, and pinned, a key that this one holds the lock of.
  bool awaits_a_reader() const;

  /// What it does to spaces that are durable, and to those that aren't.
  struct Reach {
    bool removes_durable = false;
    bool puts_volatile = false;
    bool writes_durable = false;
    bool sees_uncommitted = false;

    bool needs_commit() const { return writes_durable || sees_uncommitted; }

    /// Throws `invalid_argument` if a restart could leave half of it.
    void check() const;
  };

  /// Whether one of its spaces has writes that aren't yet safe.
  bool sees_uncommitted() const;
  void add_reach(Reach& reach) const;

  /// Keeps all else off its keys. Those that have no lock get one, which backups and browsers see.
  void pin();

  /// Undoes `pin`, but for those locks.
  void unpin();

  /// Ends those locks, and has the steps do without any lock that a restart has ended.
  void unlock();

  /// A last delivery that ended in a restart couldn't become a dead letter while it was pinned.
  void move_spent() const;

  /// Whether its session has ended meanwhile, or that of the owner of a lock or an entry that it
  /// pinned.
  bool leaves_orphans(const Sessions& sessions) const;

  /// The holder of those locks.
  static constexpr engine::SessionId holder = 1;

  void commit();

  /// Serves those who waited for its keys. This comes after every participant's `commit`.
  void wake();

 private:
  struct Intent {
    ServedSpace& space;
    KeyRequests& requests;
    LockKeeper& locks;
    KeyedOperation operation;
    Version seen;
    const engine::Stored* stored = nullptr;
    bool has_reserved = false;

    bool has_key() const { return !operation.adds_to(space.schema()); }
    engine::Row new_row() const;
    bool removes() const;
  };

  engine::Origin origin_;
  std::vector<Intent> intents_;
};

}  // namespace tuplegrid::net
