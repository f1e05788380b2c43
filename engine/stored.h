#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "engine/ids.h"
#include "engine/value/row.h"

namespace tuplegrid::engine {

/// An entry in memory: this header, with the row's bytes directly after its last member.
struct Stored {
  static constexpr std::size_t header_bytes = 22;

  Version version = 0;
  OrderStamp order = 0;
  RowId id = 0;
  PartitionId partition : partition_bits = 0;
  std::uint16_t has_extras : 1 = 0;
  // The reasons why TAKE and LOCK browsers pass over it.
  std::uint16_t locked : 1 = 0;
  std::uint16_t delayed : 1 = 0;
  std::uint16_t behind_another : 1 = 0;  ///< An older entry has the same `serial_by` value.
  std::uint16_t spent : 1 = 0;           ///< It has had all the deliveries that it may have.
  /// It is left of an earlier copy of its partition, and goes unless the new copy has it too.
  std::uint16_t left_over : 1 = 0;

  bool is_available() const { return (locked | delayed | behind_another | spent) == 0; }

  bool lies_within(const Horizon& horizon) const {
    return version <= horizon.version && horizon.partitions[partition];
  }

  Row row() const { return Row(reinterpret_cast<const char*>(this) + header_bytes); }
  std::size_t size() const { return header_bytes + row().size(); }
  std::string_view bytes() const { return {reinterpret_cast<const char*>(this), size()}; }

  /// Starts to load the header and as much of the row as most rows have.
  void prefetch() const {
    engine::prefetch(this);
    engine::prefetch(reinterpret_cast<const char*>(this) + 64);
  }
};

/// What few entries have, kept apart from their rows. Zero means none.
struct Extras {
  std::uint32_t deliveries = 0;
  /// When its delay ends. It is cleared once that time has come.
  Time due{};
  Time expires{};
  /// The session with which an ephemeral entry ends.
  SessionId owner = 0;

  bool operator==(const Extras&) const = default;

  bool has_expired(Time now) const { return expires != Time() && expires <= now; }

  /// A byte with a bit for each member that is set, and then those.
  void append_to(Buffer& out) const {
    const std::size_t flags_at = out.size();
    out.put<char>(0);
    for_each_member(*this, [&]<class T>(unsigned bit, const T& member) {
      if (member == T()) return;
      out.data()[flags_at] |= static_cast<char>(bit);
      out.put(member);
    });
  }

  static Extras read(Reader& reader) {
    const auto flags = reader.get<std::uint8_t>();
    Extras extras;
    for_each_member(extras, [&]<class T>(unsigned bit, T& member) {
      if ((flags & bit) != 0) member = reader.get<T>();
    });
    return extras;
  }

 private:
  static void for_each_member(auto& extras, auto visit) {
    visit(1, extras.deliveries);
    visit(2, extras.due);
    visit(4, extras.expires);
    visit(8, extras.owner);
  }
};

}  // namespace tuplegrid::engine
