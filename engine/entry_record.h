#pragma once

#include "engine/table.h"

namespace tuplegrid::engine {

/// An entry on its way to a reader.
struct EntryRecord {
  Version version = 0;
  std::uint32_t deliveries = 0;
  Row row{};

  static EntryRecord of(const Stored& stored, const Table& table) {
    return {stored.version, table.extras(stored).deliveries, stored.row()};
  }

  void append_to(Buffer& out) const {
    out.put(version);
    out.put(deliveries);
    out.append(row.bytes());
  }

  static EntryRecord read(Reader& reader) {
    return {reader.get<Version>(), reader.get<std::uint32_t>(), read_row(reader)};
  }

  Entry to_entry(const std::shared_ptr<const Schema>& schema) const {
    return {Tuple(schema, row.bytes()), version, deliveries};
  }
};

}  // namespace tuplegrid::engine
