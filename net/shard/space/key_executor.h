#pragma once

#include "net/protocol/operation.h"
#include "net/shard/space/lock_keeper.h"

namespace tuplegrid::net {

/// An operation with its key found and hashed.
struct KeyedOperation : Operation {
  engine::KeyRef key{};

  KeyedOperation(const Operation& operation, const engine::Schema& schema)
      : Operation(operation), key(key_in(schema)) {}

  /// Reads it in place. A copy of what was just written field by field would stall the processor.
  KeyedOperation(engine::Reader& reader, const engine::Schema& schema) {
    fill_from(reader);
    std::construct_at(&key, row, has_whole_row() ? &schema : nullptr);
  }
};

/// Decides what one operation does, and writes it. It never waits, and says when it would have to.
class KeyExecutor {
 public:
  enum class Progress : std::uint8_t { done, awaits_entry, awaits_unlock, awaits_commit };

  KeyExecutor(ServedSpace& space, LockKeeper& locks) : space_(space), locks_(locks) {}

  /// Appends the Outcome to `out` if it is done, whether well or with an error.
  Progress execute(const KeyedOperation& operation, engine::Origin origin, std::uint16_t index,
                   engine::Buffer& out);

  /// For a transaction: throws what would keep the step from being done at once, room aside.
  /// Gives the entry that it is about.
  const engine::Stored* rehearse(const KeyedOperation& operation, Version seen,
                                 engine::SessionId session);

  /// Does a step that was rehearsed, and for which room was made.
  void perform(const KeyedOperation& operation, engine::Origin origin);

 private:
  struct Attempt;

  Progress decide(Attempt& attempt);
  Progress read(Attempt& attempt);
  Progress lock(Attempt& attempt);
  void write(Attempt& attempt);
  void add_to_bag(Attempt& attempt);
  void update(Attempt& attempt);
  void use_lock(Attempt& attempt);
  engine::Effect put_effect(const Attempt& attempt, engine::Row row, const engine::Extras* kept);
  engine::Extras extras_for(const Terms& terms, engine::SessionId session) const;
  void check_replacement(const KeyedOperation& operation, const engine::Stored* stored,
                         engine::Row row) const;
  bool equals(const engine::Stored* stored, engine::Row row) const;

  ServedSpace& space_;
  LockKeeper& locks_;
  engine::Buffer scratch_;
};

}  // namespace tuplegrid::net
