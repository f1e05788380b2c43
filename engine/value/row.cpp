#include "engine/value/row.h"

#include <absl/container/inlined_vector.h>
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

std::size_t stored_size(std::string_view raw) { return raw.size(); }

// Most columns are short, and two overlapping words move them quicker than a call of memcpy.
template <class Word>
void copy_ends(char* to, std::string_view from) {
  store(to, load<Word>(from.data()));
  store(to + from.size() - sizeof(Word), load<Word>(from.data() + from.size() - sizeof(Word)));
}

[[gnu::always_inline]] inline void write_column(char* to, std::string_view raw) {
  if (raw.size() > 16) return void(std::memcpy(to, raw.data(), raw.size()));
  if (raw.size() >= 8) return copy_ends<std::uint64_t>(to, raw);
  if (raw.size() >= 4) return copy_ends<std::uint32_t>(to, raw);
  if (raw.size() >= 2) return copy_ends<std::uint16_t>(to, raw);
  if (raw.size() == 1) *to = raw[0];
}

// A number is stored as 8 bytes, and what follows overwrites those that it doesn't need.
[[gnu::always_inline]] inline void write_column(char* to, ValueView value) {
  if (!has_bytes(value.type())) return store(to, value.number());
  write_column(to, value.bytes());
  to[value.bytes().size()] = 0;
}

template <class Offset, class Item>
Row write_row(Buffer& out, std::span<const Item> items, std::size_t item_bytes) {
  std::size_t end = 1 + (items.size() + 1) * sizeof(Offset);
  const std::size_t size = end + item_bytes;
  out.reserve(out.size() + size + sizeof(std::int64_t));
  char* const row = out.extend(size);
  row[0] = sizeof(Offset);
  char* offset = row + 1;
  for (const Item& item : items) {
    store(offset, static_cast<Offset>(end));
    offset += sizeof(Offset);
    char* const column = row + end;
    end += stored_size(item);
    write_column(column, item);
  }
  store(offset, static_cast<Offset>(end));
  return Row(row);
}

template <class Item>
Row append_items(Buffer& out, std::span<const Item> items) {
  std::size_t bytes = 0;
  for (const Item& item : items) bytes += stored_size(item);
  const std::size_t offsets = items.size() + 1;
  if (1 + offsets + bytes <= UINT8_MAX) return write_row<std::uint8_t>(out, items, bytes);
  if (1 + 2 * offsets + bytes <= UINT16_MAX) return write_row<std::uint16_t>(out, items, bytes);
  if (1 + 4 * offsets + bytes > max_tuple_bytes) {
    throw Error(ErrorCode::too_large, fmt::format("a tuple of {} bytes is past the limit of {} MiB",
                                                  1 + 4 * offsets + bytes, max_tuple_bytes >> 20));
  }
  return write_row<std::uint32_t>(out, items, bytes);
}

[[noreturn]] void throw_malformed() { throw Error(ErrorCode::protocol, "a row is malformed"); }

}  // namespace

[[gnu::flatten]] Row append_row(Buffer& out, std::span<const ValueView> values) {
  return append_items(out, values);
}

Row append_raw_row(Buffer& out, std::span<const std::string_view> columns) {
  return append_items(out, columns);
}

Row append_with_first(Buffer& out, Row row, std::string_view first) {
  const std::size_t count = row.columns();
  const std::size_t size = row.size();
  if (count == 0 || !row.raw(0).empty() || *row.data() != 1 || size + first.size() > UINT8_MAX) {
    absl::InlinedVector<std::string_view, 16> columns(std::max<std::size_t>(count, 1));
    row.for_each_raw([&](std::size_t column, std::string_view raw) { columns[column] = raw; });
    columns[0] = first;
    return append_raw_row(out, columns);
  }
  // A bag's usual row: the other columns move along as one.
  const std::size_t head = count + 2;
  char* const made = out.extend(size + first.size());
  for (std::size_t at = 0; at < head; ++at)
    made[at] = static_cast<char>(row.data()[at] + (at < 2 ? 0 : first.size()));
  write_column(made + head, first);
  std::memcpy(made + head + first.size(), row.data() + head, size - head);
  return Row(made);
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
