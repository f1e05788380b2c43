#pragma once

#include <string_view>

/// Lets a struct stand in for a tuple. Write it once, in the struct's own namespace:
///
///     struct Order { std::int64_t id; std::string symbol; std::optional<double> price; };
///     TUPLEGRID_RECORD(Order, id, symbol, price)
///
///     orders.put(Order{1, "ACME", 99.5});
///     Order order = orders.get(1)->tuple().as<Order>();
///
/// Each member names a field, and has a type that `ValueView::as` gives. Up to 256 members.
#define TUPLEGRID_RECORD(Struct, ...)                                  \
  template <class Visitor>                                             \
  void tuplegrid_fields(const Struct*, Visitor&& visit) {              \
    TUPLEGRID_RESCAN_256(TUPLEGRID_VISIT_MEMBERS(Struct, __VA_ARGS__)) \
  }

// The preprocessor doesn't recurse, so each further member is expanded by one more rescan.
#define TUPLEGRID_VISIT_MEMBERS(Struct, member, ...) \
  visit(std::string_view(#member), &Struct::member); \
  __VA_OPT__(TUPLEGRID_VISIT_LATER TUPLEGRID_BRACKETS(Struct, __VA_ARGS__))
#define TUPLEGRID_VISIT_LATER() TUPLEGRID_VISIT_MEMBERS
#define TUPLEGRID_BRACKETS ()
#define TUPLEGRID_RESCAN_256(...) \
  TUPLEGRID_RESCAN_64(TUPLEGRID_RESCAN_64(TUPLEGRID_RESCAN_64(TUPLEGRID_RESCAN_64(__VA_ARGS__))))
#define TUPLEGRID_RESCAN_64(...) \
  TUPLEGRID_RESCAN_16(TUPLEGRID_RESCAN_16(TUPLEGRID_RESCAN_16(TUPLEGRID_RESCAN_16(__VA_ARGS__))))
#define TUPLEGRID_RESCAN_16(...) \
  TUPLEGRID_RESCAN_4(TUPLEGRID_RESCAN_4(TUPLEGRID_RESCAN_4(TUPLEGRID_RESCAN_4(__VA_ARGS__))))
#define TUPLEGRID_RESCAN_4(...) \
  TUPLEGRID_RESCAN(TUPLEGRID_RESCAN(TUPLEGRID_RESCAN(TUPLEGRID_RESCAN(__VA_ARGS__))))
#define TUPLEGRID_RESCAN(...) __VA_ARGS__

namespace tuplegrid {

/// A struct that was declared with TUPLEGRID_RECORD.
template <class T>
concept Record = requires(const T* record) { tuplegrid_fields(record, nullptr); };

}  // namespace tuplegrid
