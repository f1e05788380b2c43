#include <charconv>
#include <cstdlib>

#include "cli/command.h"
#include "cli/message.h"
#include "tuplegrid/server.h"

namespace tuplegrid::cli {

const std::vector<std::string>& Arguments::all(std::string_view name) const {
  return values_.at(std::string(name));
}

std::string Arguments::text(std::string_view name, std::string_view otherwise) const {
  return has(name) ? all(name).front() : std::string(otherwise);
}

std::optional<std::uint64_t> Arguments::count(std::string_view name) const {
  if (!has(name)) return std::nullopt;
  const std::string given = text(name);
  const char* const end = given.data() + given.size();
  std::uint64_t number = 0;
  const auto [stop, error] = std::from_chars(given.data(), end, number);
  if (error != std::errc() || stop != end) {
    fail("{} takes a whole number, not {}", name, excerpt(given));
  }
  return number;
}

std::optional<Duration> Arguments::duration(std::string_view name) const {
  using namespace std::chrono_literals;
  constexpr std::pair<std::string_view, Duration> units[] = {{"us", 1us}, {"ms", 1ms}, {"s", 1s},
                                                             {"m", 1min}, {"h", 1h},   {"d", 24h}};
  if (!has(name)) return std::nullopt;
  const std::string given = text(name);
  if (given == "0") return no_wait;
  if (given == "forever") return forever;
  double number = -1;
  const char* const end = given.data() + given.size();
  const std::string_view suffix(std::from_chars(given.data(), end, number).ptr, end);
  for (const auto& [unit, length] : units) {
    if (suffix != unit || !(number >= 0)) continue;
    const auto exact = number * length;
    return exact < forever ? std::chrono::duration_cast<Duration>(exact) : forever;
  }
  fail("{} takes a duration such as 500ms, 10s, 5m or forever, not {}", name, excerpt(given));
}

void Arguments::refuse_together(std::string_view one, std::string_view other) const {
  if (has(one) && has(other)) fail("give {} or {}, not both", one, other);
}

void Arguments::refuse_choice(std::string_view name,
                              const std::vector<std::string_view>& words) const {
  fail("{} takes {} or {}, not {}", name, fmt::join(words.begin(), words.end() - 1, ", "),
       words.back(), excerpt(text(name)));
}

Grid connect(const Arguments& arguments) {
  const char* const inherited = std::getenv("TUPLEGRID_SERVER");
  const bool is_set = inherited != nullptr && *inherited != '\0';
  return Grid::connect(arguments.text("--server", is_set ? inherited : default_address));
}

}  // namespace tuplegrid::cli
