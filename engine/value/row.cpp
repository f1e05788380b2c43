#include "engine/value/row.h"

#include <fmt/format.h>

#include "tuplegrid/definition.h"
#include "tuplegrid/error.h"

namespace tuplegrid::engine {
namespace {

std::size_t stored_size(ValueView value) {
  if (has_bytes(value.type())) return value.bytes().size() + 1;
  if (value.type() == Type::real) return sizeof(double);
  return value.is_null() ? 0 : number_width(value.number());
}

template <class Offset>
Row write_row(Buffer& out, std::span<const ValueView> values, std::size_t value_bytes) {
  std::size_t end = 1 + (values.size() + 1) * sizeof(Offset);
  const std::size_t size = end + value_bytes;
  // A number is stored as 8 bytes, and what follows overwrites those that it doesn't need.
  out.reserve(out.size() + size + sizeof(std::int64_t));
  char* const row = out.extend(size);
  row[0] = sizeof(Offset);
  char* offset = row + 1;
  for (const ValueView& value : values) {
    store(offset, static_cast<Offset>(end));
    offset += sizeof(Offset);
    if (has_bytes(value.type())) {
      const std::string_view bytes = value.bytes();
      if (!bytes.empty()) std::memcpy(row + end, bytes.data(), bytes.size());
      row[end + bytes.size()] = 0;
    } else {
      store(row + end, value.number());
    }
    end += stored_size(value);
  }
  store(offset, static_cast<Offset>(end));
  return Row(row);
}

[[noreturn]] void throw_malformed() { throw Error(ErrorCode::protocol, "a row is malformed"); }

}  // namespace

Row append_row(Buffer& out, std::span<const ValueView> values) {
  std::size_t bytes = 0;
  for (const ValueView& value : values) bytes += stored_size(value);
  const std::size_t offsets = values.size() + 1;
  if (1 + offsets + bytes <= UINT8_MAX) return write_row<std::uint8_t>(out, values, bytes);
  if (1 + 2 * offsets + bytes <= UINT16_MAX) return write_row<std::uint16_t>(out, values, bytes);
  if (1 + 4 * offsets + bytes > max_tuple_bytes) {
    throw Error(ErrorCode::too_large, fmt::format("a tuple of {} bytes is past the limit of {} MiB",
                                                  1 + 4 * offsets + bytes, max_tuple_bytes >> 20));
  }
  return write_row<std::uint32_t>(out, values, bytes);
}

Row read_row(Reader& reader) {
  const std::string_view bytes = reader.rest();
  if (bytes.empty()) throw_malformed();
  const Row row(bytes.data());
  const std::size_t width = row.width();
  if ((width != 1 && width != 2 && width != 4) || bytes.size() <= width) throw_malformed();
  std::size_t end = row.offset(0);
  if (end <= width || end > bytes.size() || ((end - 1) & (width - 1)) != 0) throw_malformed();
  const std::size_t columns = row.columns();
  bool ascending = true;
  for (std::size_t column = 1; column <= columns; ++column) {
    const std::size_t next = row.offset(column);
    ascending &= next >= end;
    end = next;
  }
  if (!ascending || end > max_tuple_bytes) throw_malformed();
  reader.take(end);
  return row;
}

}  // namespace tuplegrid::engine
