#pragma once

#include <cstdint>
#include <span>

#include "engine/entry_record.h"
#include "engine/key.h"
#include "net/protocol/message.h"

// The body of an `operate` request and of its replies. There are many to a frame, so they are
// packed by hand rather than as FlatBuffers tables.

namespace tuplegrid::net {

/// With what each uses of an Operation. All that put a row use the terms too.
enum class OperationCode : std::uint8_t {
  put,              ///< row
  put_if_absent,    ///< row
  put_if_version,   ///< row; operand: the version
  put_if_equal,     ///< row; other: the expected row
  take_if_equal,    ///< row: the expected row
  get,              ///< key; operand: the timeout
  take,             ///< key; operand: the timeout
  take_if_version,  ///< key; operand: the version
  update,           ///< key; other: an UpdateMode for each column as a BLOB, then the values
  upsert,           ///< As `update`, and creates the entry
  lock,             ///< key; operand: the timeout; terms.life: the lease
  lock_entry,       ///< As `lock`, and waits for there to be an entry
  // These have a key, and the lock's token as their operand.
  extend,    ///< terms.life: the lease
  complete,  ///< Nothing more
  release,   ///< other: a new row, or none; terms.delay
  fail,      ///< other: the reason, as its one column
  abandon,   ///< A release after which the delivery still counts
};

enum class UpdateMode : char { keep, set, add };

/// How long something lasts, and when it starts. Zero means the default.
struct Terms {
  /// Whether a new row keeps the entry's delivery count, times and owner. After a transaction's
  /// take, it is `reborn`: it doesn't keep the entry's age either.
  enum class Extras : std::uint32_t { as_usual, kept, renewed, reborn };

  Duration life{};
  Duration delay{};
  engine::Time due{};
  std::uint32_t ephemeral = 0;
  Extras extras = Extras::as_usual;

  bool operator==(const Terms&) const = default;
};

inline constexpr std::size_t max_operations_a_request = 1024;

struct Operation {
  OperationCode code = OperationCode::get;
  engine::PartitionId partition = 0;
  std::uint64_t operand = 0;
  engine::Row row{};
  engine::Row other{};
  /// Where the Terms lie, unaligned, if there are any.
  const char* terms_at = nullptr;

  Terms terms() const { return terms_at != nullptr ? engine::load<Terms>(terms_at) : Terms(); }

  /// Whether `row` is a whole row. Otherwise it is a key.
  bool has_whole_row() const { return code <= OperationCode::take_if_equal; }
  bool adds_to(const engine::Schema& schema) const {
    return code <= OperationCode::put_if_absent && schema.is_bag();
  }
  engine::KeyRef key_in(const engine::Schema& schema) const {
    return has_whole_row() ? engine::KeyRef::within(row, schema) : engine::KeyRef::alone(row);
  }

  /// Appends all but the rows, which must follow.
  void append_header(engine::Buffer& out, bool has_other) const {
    const unsigned flags = (operand != 0 ? with_operand : 0) | (has_other ? with_other : 0) |
                           (terms_at != nullptr ? with_terms : 0);
    out.put(Header{code, static_cast<std::uint8_t>(flags), partition});
    if (operand != 0) out.put(operand);
    if (terms_at != nullptr) out.put(terms());
  }

  void append_to(engine::Buffer& out) const {
    append_header(out, static_cast<bool>(other));
    out.append(row.bytes());
    if (other) out.append(other.bytes());
  }

  static Operation read(engine::Reader& reader) {
    Operation operation;
    operation.fill_from(reader);
    return operation;
  }

 protected:
  void fill_from(engine::Reader& reader) {
    const auto header = reader.get<Header>();
    code = header.code;
    partition = header.partition;
    if ((header.flags & with_operand) != 0) operand = reader.get<std::uint64_t>();
    if ((header.flags & with_terms) != 0) terms_at = reader.take(sizeof(Terms)).data();
    row = read_row(reader);
    if ((header.flags & with_other) != 0) other = read_row(reader);
  }

 private:
  struct Header {
    OperationCode code;
    std::uint8_t flags;
    engine::PartitionId partition;
  };
  static constexpr unsigned with_operand = 1;
  static constexpr unsigned with_other = 2;
  static constexpr unsigned with_terms = 4;
};

/// What a transaction does with one key: `get` (nothing), `put`, `put_if_version`, `take`,
/// `complete` or `release`.
struct Step {
  static constexpr Version unread = UINT64_MAX;

  engine::SpaceId space = 0;
  /// The version that the transaction saw, 0 if it saw no entry, or `unread`.
  Version seen = unread;
  Operation operation{};

  void append_to(engine::Buffer& out) const {
    out.put(space);
    out.put(seen);
    operation.append_to(out);
  }
  static Step read(engine::Reader& reader) {
    return {reader.get<engine::SpaceId>(), reader.get<Version>(), Operation::read(reader)};
  }
};

/// What came of one operation, or one entry that a browser delivers.
struct Outcome {
  /// The operation's place in its request.
  std::uint16_t index = 0;
  /// What was written, or a lock's token; 0 if neither.
  Version version = 0;
  /// Has no row if there is no entry to tell of.
  engine::EntryRecord entry{};
  /// The key of a lock that has no entry.
  engine::Row key{};
  ErrorCode error{};
  std::string_view message{};

  void append_to(engine::Buffer& out) const {
    const unsigned flags = (version != 0 ? with_version : 0) | (entry.row ? with_entry : 0) |
                           (key ? with_key : 0) | (error != ErrorCode{} ? with_error : 0);
    out.put<std::uint16_t>(index | flags);
    if (version != 0) out.put(version);
    if (entry.row) entry.append_to(out);
    if (key) out.append(key.bytes());
    if (error == ErrorCode{}) return;
    out.put(error);
    out.append_sized(message);
  }

  static Outcome read(engine::Reader& reader) {
    const auto header = reader.get<std::uint16_t>();
    Outcome outcome{static_cast<std::uint16_t>(header % with_version)};
    if ((header & with_version) != 0) outcome.version = reader.get<Version>();
    if ((header & with_entry) != 0) outcome.entry = engine::EntryRecord::read(reader);
    if ((header & with_key) != 0) outcome.key = read_row(reader);
    if ((header & with_error) == 0) return outcome;
    outcome.error = reader.get<ErrorCode>();
    outcome.message = reader.take_sized();
    return outcome;
  }

 private:
  static constexpr unsigned with_version = 1U << 12;
  static constexpr unsigned with_entry = 1U << 13;
  static constexpr unsigned with_key = 1U << 14;
  static constexpr unsigned with_error = 1U << 15;
};

}  // namespace tuplegrid::net
