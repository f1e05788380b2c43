#include "engine/sort_key.h"

#include <algorithm>
#include <array>
#include <bit>

#include "engine/value/order.h"

namespace tuplegrid::engine {

void append_sortable(Buffer& out, ValueView value, bool descending) {
  const std::size_t start = out.size();
  out.put<char>(value.is_null() ? 1 : 2);
  if (has_bytes(value.type())) {
    // A zero byte becomes 00 FF, and 00 01 ends the value.
    std::string_view rest = value.bytes();
    for (std::size_t zero = 0; (zero = rest.find('\0')) != std::string_view::npos;) {
      out.append(rest.substr(0, zero + 1));
      out.put('\xFF');
      rest.remove_prefix(zero + 1);
    }
    out.append(rest);
    out.append({"\0\1", 2});
  } else if (!value.is_null()) {
    out.put(std::byteswap(sketch(value)));
  }
  if (!descending) return;
  for (char& byte : std::span(out.data() + start, out.size() - start)) {
    byte = static_cast<char>(~byte);
  }
}

void append_rank(Buffer& out, std::span<const OrderTerm> terms, Row row, OrderStamp order) {
  for (const OrderTerm& term : terms) {
    append_sortable(out, row.value(term.column, term.type), term.descending);
  }
  out.put(std::byteswap(order));
}

SortKey::SortKey(std::string_view bytes, RowId id) : id_(id) {
  std::array<char, head_bytes> head{};
  if (bytes.size() == sizeof(OrderStamp)) {
    std::copy_n(bytes.data(), sizeof(OrderStamp), head.data());
  } else {
    bytes.copy(head.data(), head_bytes);
  }
  first_ = std::byteswap(load<std::uint64_t>(head.data()));
  second_ = std::byteswap(load<std::uint64_t>(head.data() + 8));
  third_ = std::byteswap(load<std::uint32_t>(head.data() + 16));
  if (bytes.size() > head_bytes) rest_ = std::make_unique<std::string>(bytes.substr(head_bytes));
}

void SortKey::append_to(Buffer& out) const {
  out.put(std::byteswap(first_));
  out.put(std::byteswap(second_));
  out.put(std::byteswap(third_));
  out.append(rest());
}

}  // namespace tuplegrid::engine
