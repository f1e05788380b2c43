#include "engine/filter/characters.h"

#include <fmt/format.h>

#include <cstdint>
#include <cstring>

namespace tuplegrid::engine {

std::size_t find_part(std::string_view text, std::string_view part) {
  // On short text, memmem's preparation costs more than it can save.
  if (text.size() <= 128 || part.empty()) return text.find(part);
  const void* const found = memmem(text.data(), text.size(), part.data(), part.size());
  if (found == nullptr) return std::string_view::npos;
  return static_cast<std::size_t>(static_cast<const char*>(found) - text.data());
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::string_view character = first_characters(text, 1);
    const auto last = static_cast<std::uint8_t>(character.back());
    const bool control =
        character.size() == 1 ? last < 0x20 || last == 0x7F : character[0] == '\xC2' && last < 0xA0;
    shown += control ? fmt::format("\\x{:02x}", last) : std::string(character);
    text.remove_prefix(character.size());
  }
  return shown;
}

std::string excerpt(std::string_view text) {
  const std::string_view start = first_characters(text, 48);
  return fmt::format("{}{}", start, start.size() < text.size() ? "…" : "");
}

}  // namespace tuplegrid::engine
