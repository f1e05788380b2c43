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

  Version version;
  OrderStamp order;
  RowId id;
  PartitionId partition : partition_bits;
  std::uint16_t locked : 1;
  std::uint16_t has_extras : 1;

  Row row() const { return Row(reinterpret_cast<const char*>(this) + header_bytes); }
  std::size_t size() const { return header_bytes + row().size(); }
  std::string_view bytes() const { return {reinterpret_cast<const char*>(this), size()}; }

  /// Starts to load the header and as much of the row as most rows have.
  void prefetch() const {
    engine::prefetch(this);
    engine::prefetch(reinterpret_cast<const char*>(this) + 64);
  }
};

/// What few entries have, kept apart from their rows.
struct Extras {
  std::uint32_t deliveries = 0;
  bool operator==(const Extras&) const = default;

  void append_to(Buffer& out) const { out.put(deliveries); }
  static Extras read(Reader& reader) { return {reader.get<std::uint32_t>()}; }
};

}  // namespace tuplegrid::engine
