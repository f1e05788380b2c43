#pragma once

// The table `t`, through which SQLite sees rows. It has two uses.
//
// A scan shows it a batch of rows, and the statement calls `keep()` on those that match.
//
// A probe shows it one row that can't be read. The table promises the planner to check every
// comparison of a column with constants, and just notes them. If SQLite then yields the row without
// trying to read it, those comparisons are the whole condition.

#include <sqlite3.h>

#include <cstdint>
#include <vector>

#include "engine/filter/allowance.h"
#include "engine/filter/comparison.h"
#include "engine/value/schema.h"

namespace tuplegrid::engine {

struct Probe {
  enum class Outcome : std::uint8_t {
    never,    ///< The condition is TRUE for no row.
    exact,    ///< It is the AND of the comparisons.
    partial,  ///< It implies them, and asks more.
  };

  Outcome outcome = Outcome::never;
  std::vector<Comparison> comparisons;
};

struct VirtualTable : sqlite3_vtab {
  /// Makes the table and `keep()` known to the connection, which must not outlive this.
  int attach(sqlite3* connection, const Schema& schema);

  void start_scan(const Row* batch, Positions positions, Allowance& given);
  void start_probe(Probe& result, Allowance& given);

  std::vector<Type> types;
  const Row* rows = nullptr;
  const std::uint32_t* at = nullptr;
  const std::uint32_t* end = nullptr;
  /// Where `keep()` puts the next position.
  std::uint32_t* kept = nullptr;
  Allowance* allowance = nullptr;
  /// Null during a scan.
  Probe* probe = nullptr;
  /// Shared by all statements, so a part sees the row at which the statement around it stands.
  sqlite3_vtab_cursor cursor{};
};

ValueView view_of(sqlite3_value* value);

/// `lifetime` is SQLITE_STATIC or SQLITE_TRANSIENT.
void set_result(sqlite3_context* context, const ValueView& shown, sqlite3_destructor_type lifetime);

}  // namespace tuplegrid::engine
