#pragma once

#include "engine/table.h"

namespace tuplegrid::engine {

struct StoredTuple {
  /// The row behind a tuple that came from a space.
  static Row row(const Tuple& tuple) { return Row(tuple.row_.data()); }
};

/// An entry on its way to a reader.
struct EntryRecord {
  Version version = 0;
  std::uint32_t deliveries = 0;
  Row row{};

  static EntryRecord of(const Stored& stored, const Extras& extras) {
    return {stored.version, extras.deliveries, stored.row()};
  }
  static EntryRecord of(const Stored& stored, const Table& table) {
    return of(stored, table.extras(stored));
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
    return {schema, row.bytes(), version, deliveries};
  }
  void to_entry(const std::shared_ptr<const Schema>& schema, std::optional<Entry>& entry) const {
    entry.emplace(schema, row.bytes(), version, deliveries);
  }
};

}  // namespace tuplegrid::engine
