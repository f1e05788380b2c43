#pragma once

#include "net/protocol/operation.h"
#include "net/shard/served_space.h"

namespace tuplegrid::net {

/// An operation with its key found and hashed.
struct KeyedOperation : Operation {
  engine::KeyRef key{};

  KeyedOperation(const Operation& operation, const engine::Schema& schema)
      : Operation(operation),
        key(has_whole_row(code) ? engine::KeyRef::within(row, schema)
                                : engine::KeyRef::alone(row)) {}
};

/// Refuses an operation that no correct client would send to this shard.
void check_operation(const ServedSpace& space, const Operation& operation);

/// Decides what one operation does, and writes it. It never waits, and says when it would have to.
class KeyExecutor {
 public:
  enum class Progress : std::uint8_t { done, awaits_entry, awaits_unlock };

  explicit KeyExecutor(ServedSpace& space) : space_(space) {}

  /// Appends the Outcome to `out` if it is done, whether well or with an error.
  Progress execute(const KeyedOperation& operation, engine::Origin origin, std::uint16_t index,
                   engine::Buffer& out);

 private:
  struct Attempt;

  Progress decide(Attempt& attempt);
  Progress read(Attempt& attempt);
  Progress lock(Attempt& attempt);
  void write(Attempt& attempt);
  void add_to_bag(Attempt& attempt);
  void update(Attempt& attempt);
  void end_lock(Attempt& attempt);
  engine::Effect put_effect(const Attempt& attempt, engine::Row row) const;
  bool equals(const engine::Stored* stored, engine::Row row) const;

  ServedSpace& space_;
  engine::Buffer scratch_;
};

}  // namespace tuplegrid::net
