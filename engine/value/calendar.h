#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// ISO 8601 for the years 0001 to 9999, in days and microseconds since 1970.

namespace tuplegrid::engine {

inline constexpr std::int64_t microseconds_a_day = 86'400'000'000;
inline constexpr std::int64_t first_day = -719'162;
inline constexpr std::int64_t last_day = 2'932'896;

/// Reads "2024-02-29".
std::optional<std::int64_t> parse_date(std::string_view text);

/// Reads a date, optionally followed by 'T' or a space, "HH:MM[:SS[.fraction]]" and then 'Z' or an
/// offset such as "+01:00", "+0100" or "+01". Without an offset it is UTC. Empty if the text is
/// anything else, or is more precise than a microsecond.
std::optional<std::int64_t> parse_timestamp(std::string_view text);

void append_date(std::string& out, std::int64_t days);

/// Appends "2024-02-29T12:30:00Z", with six decimals if it isn't a whole second.
void append_timestamp(std::string& out, std::int64_t microseconds);

}  // namespace tuplegrid::engine
