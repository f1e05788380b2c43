#pragma once

// An input is frames as they travel, or else messages in a loose form: each a marker, a head and a
// body. A mutation that changes a size breaks a frame, but there it only changes one body.

#include <string>
#include <string_view>

#include "net/protocol/frame.h"

namespace tuplegrid::fuzz {

inline constexpr std::string_view marker = "<=>";

template <class Head>
std::string loose(const Head& head, std::string_view body) {
  engine::Buffer out(marker);
  out.put(head);
  out.append(body);
  return std::string(out.view());
}

/// Hands the input's frames to a reader in small pieces, and calls `read` after each.
template <class Head, class Read>
void receive(std::string_view input, Read read) {
  net::FrameWriter writer;
  if (input.starts_with(marker)) {
    for (std::uint64_t number = 1; input.size() >= marker.size() + sizeof(Head); ++number) {
      const auto head = engine::load<Head>(input.data() + marker.size());
      input.remove_prefix(marker.size() + sizeof head);
      const std::string_view body = input.substr(0, input.find(marker));
      writer.add(head.message(number, body));
      input.remove_prefix(body.size());
    }
    input = writer.unsent();
  }
  for (net::FrameReader reader; !input.empty(); read(reader)) {
    const std::size_t count = input.copy(reader.room().data(), 100);
    reader.mark_received(count);
    input.remove_prefix(count);
  }
}

}  // namespace tuplegrid::fuzz
