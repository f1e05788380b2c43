#pragma once

// A row is a tuple's values without their names and types, the same in memory and on the wire:
//
//     width | start of column 0, 1, … n-1 | end of the row | the columns' bytes
//
// `width` is 1, 2 or 4, the size of each offset after it. A NULL has no bytes. BOOLEAN, INTEGER,
// DATE and TIMESTAMP take the fewest of 1, 2, 4 or 8 bytes, and DOUBLE takes 8. TEXT, BLOB and
// JSON end with an extra zero byte, so that an empty one is not NULL. Columns past the last are
// NULL, which keeps a row readable after a field is added.

#include <cstdint>
#include <span>
#include <string_view>

#include "engine/value/buffer.h"
#include "tuplegrid/value.h"

namespace tuplegrid::engine {

using Column = std::uint16_t;

/// A view of a well-formed row, or of none.
class Row {
 public:
  Row() = default;
  explicit Row(const char* data) : data_(data) {}

  explicit operator bool() const { return data_ != nullptr; }
  const char* data() const { return data_; }
  std::size_t columns() const { return ((offset(0) - 1) >> (width() / 2)) - 1; }
  std::size_t size() const { return offset(columns()); }
  std::string_view bytes() const { return {data_, size()}; }

  /// The column's stored bytes. Equal values of one type have equal bytes, but for 0.0 and -0.0.
  std::string_view raw(std::size_t column) const {
    if (column >= columns()) return {};
    const std::size_t start = offset(column);
    return {data_ + start, offset(column + 1) - start};
  }

  ValueView value(std::size_t column, Type type) const { return decode(raw(column), type); }

  /// Visits each column's number and stored bytes, which is quicker than asking for each.
  template <class Visit>
  void for_each_raw(Visit visit) const {
    const std::size_t count = columns();
    for (std::size_t column = 0, start = offset(0); column < count; ++column) {
      const std::size_t end = offset(column + 1);
      visit(column, std::string_view(data_ + start, end - start));
      start = end;
    }
  }

  static ValueView decode(std::string_view bytes, Type type) {
    if (bytes.empty()) return {};
    if (has_bytes(type)) return ValueView::of_bytes(type, {bytes.data(), bytes.size() - 1});
    return ValueView::of_number(type, number_in(bytes));
  }

 private:
  friend Row read_row(Reader& reader);

  std::size_t width() const { return static_cast<std::uint8_t>(*data_); }

  std::size_t offset(std::size_t index) const {
    if (width() == 1) [[likely]]
      return load<std::uint8_t>(data_ + 1 + index);
    return width() == 2 ? load<std::uint16_t>(data_ + 1 + 2 * index)
                        : load<std::uint32_t>(data_ + 1 + 4 * index);
  }

  static std::int64_t number_in(std::string_view bytes) {
    if (bytes.size() == 8) return load<std::int64_t>(bytes.data());
    if (bytes.size() == 4) return load<std::int32_t>(bytes.data());
    if (bytes.size() == 2) return load<std::int16_t>(bytes.data());
    return load<std::int8_t>(bytes.data());
  }

  const char* data_ = nullptr;
};

/// The bytes that a number of any type but DOUBLE takes.
constexpr std::size_t number_width(std::int64_t number) {
  if (number == static_cast<std::int8_t>(number)) return 1;
  if (number == static_cast<std::int16_t>(number)) return 2;
  return number == static_cast<std::int32_t>(number) ? 4 : 8;
}

/// Appends the values as a row, which is valid until `out` grows. Throws `too_large`.
Row append_row(Buffer& out, std::span<const ValueView> values);

/// The same from columns' stored bytes.
Row append_raw_row(Buffer& out, std::span<const std::string_view> columns);

/// The same from a row, with other bytes in its first column.
Row append_with_first(Buffer& out, Row row, std::string_view first);

/// Reads a row and checks its offsets, though not its values. Throws `protocol`.
Row read_row(Reader& reader);

}  // namespace tuplegrid::engine
