#pragma once

#include <cstdint>
#include <span>

#include "engine/entry_record.h"
#include "net/protocol/message.h"

// The body of an `operate` request and of its replies. There are many to a frame, so they are
// packed by hand rather than as FlatBuffers tables.

namespace tuplegrid::net {

/// With what each uses of `row`, `other` and `operand`.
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
  lock,             ///< key; operand: the timeout
  lock_entry,       ///< As `lock`, and waits for there to be an entry
  complete,         ///< key; operand: the token
  release,          ///< key; operand: the token; other: a new row, or none
  abandon,          ///< key; operand: the token. A release after which the delivery still counts
};

enum class UpdateMode : char { keep, set, add };

inline constexpr std::size_t max_operations_a_request = 1024;

struct Operation {
  OperationCode code = OperationCode::get;
  engine::PartitionId partition = 0;
  std::uint64_t operand = 0;
  engine::Row row{};
  engine::Row other{};

  /// Whether `row` is a whole row. Otherwise it is a key.
  static constexpr bool has_whole_row(OperationCode code) {
    return code <= OperationCode::take_if_equal;
  }

  /// Appends all but the rows, which must follow.
  static void append_header(engine::Buffer& out, OperationCode code, engine::PartitionId partition,
                            std::uint64_t operand, bool has_other) {
    out.put(Header{
        code,
        static_cast<std::uint8_t>((operand != 0 ? with_operand : 0) | (has_other ? with_other : 0)),
        partition});
    if (operand != 0) out.put(operand);
  }

  static Operation read(engine::Reader& reader) {
    const auto header = reader.get<Header>();
    return {header.code, header.partition,
            (header.flags & with_operand) != 0 ? reader.get<std::uint64_t>() : 0, read_row(reader),
            (header.flags & with_other) != 0 ? read_row(reader) : engine::Row()};
  }

 private:
  struct Header {
    OperationCode code;
    std::uint8_t flags;
    engine::PartitionId partition;
  };
  static constexpr std::uint8_t with_operand = 1;
  static constexpr std::uint8_t with_other = 2;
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
