#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "cli/command.h"
#include "cli/message.h"
#include "cli/unicode.h"
#include "tuplegrid/server.h"

namespace tuplegrid::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::pair<std::string_view, Duration> time_units[] = {
    {"d", 24h}, {"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}, {"us", 1us}, {"ns", 1ns}};

constexpr std::pair<std::string_view, double> size_units[] = {
    {"", 1},       {"B", 1},        {"kB", 1e3},     {"MB", 1e6},     {"GB", 1e9},
    {"TB", 1e12},  {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40},
    {"K", 0x1p10}, {"M", 0x1p20},   {"G", 0x1p30},   {"T", 0x1p40}};

/// The leading number, or -1 if there is none, and what follows it.
std::pair<double, std::string_view> split_unit(std::string_view word) {
  double number = -1;
  const char* const rest = std::from_chars(word.begin(), word.end(), number).ptr;
  return {number, {rest, word.end()}};
}

std::string_view inherited(const char* variable, std::string_view otherwise) {
  const char* const value = std::getenv(variable);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

}  // namespace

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

std::optional<std::uint64_t> Arguments::count(std::string_view name, std::uint64_t least,
                                              std::uint64_t most) const {
  const auto number = count(name);
  if (number && (*number < least || *number > most)) {
    fail("{} takes a number from {} to {}, not {}", name, least, most, *number);
  }
  return number;
}

std::optional<std::uint64_t> Arguments::bytes(std::string_view name) const {
  if (!has(name)) return std::nullopt;
  const std::string given = text(name);
  const auto [number, suffix] = split_unit(given);
  for (const auto& [unit, size] : size_units) {
    const double exact = number * size;
    if (same_word(suffix, unit) && exact >= 1 && exact < 0x1p63) {
      return static_cast<std::uint64_t>(exact);
    }
  }
  fail("{} takes a size such as 512MiB or 8GB, not {}", name, excerpt(given));
}

std::optional<Duration> Arguments::duration(std::string_view name) const {
  if (!has(name)) return std::nullopt;
  const std::string given = text(name);
  if (given == "0") return no_wait;
  if (given == "forever") return forever;
  const auto [number, suffix] = split_unit(given);
  for (const auto& [unit, length] : time_units) {
    if (suffix != unit || !(number >= 0)) continue;
    const auto exact = number * length;
    return exact < forever ? std::chrono::round<Duration>(exact) : forever;
  }
  fail("{} takes a duration such as 500ms, 10s, 5m or forever, not {}", name, excerpt(given));
}

std::string to_word(Duration duration) {
  if (duration == forever) return "forever";
  if (duration == no_wait) return "0";
  const auto& [unit, length] = *std::ranges::find_if(
      time_units, [&](const auto& candidate) { return duration % candidate.second == no_wait; });
  return fmt::format("{}{}", duration / length, unit);
}

void Arguments::refuse_together(std::string_view one, std::string_view other) const {
  if (has(one) && has(other)) fail("give {} or {}, not both", one, other);
}

void Arguments::refuse_choice(std::string_view name,
                              const std::vector<std::string_view>& words) const {
  fail("{} takes {} or {}, not {}", name, fmt::join(words.begin(), words.end() - 1, ", "),
       words.back(), excerpt(text(name)));
}

std::vector<Command> with_credentials(std::vector<Command> commands) {
  for (Command& command : commands) {
    const auto server = std::ranges::find(command.parameters, "--server", &Parameter::name);
    if (server == command.parameters.end()) continue;
    command.parameters.insert(
        server + 1, {"--credentials FILE", "For a secured grid (default: $TUPLEGRID_CREDENTIALS)"});
  }
  return commands;
}

std::optional<Credentials> chosen_credentials(const Arguments& arguments) {
  const std::string file = arguments.text("--credentials", inherited("TUPLEGRID_CREDENTIALS", ""));
  if (file.empty() && !arguments.has("--credentials")) return std::nullopt;
  // The message for a missing file would repeat the secret.
  if (file.starts_with('{')) fail("credentials are given by their file's name, not by its text");
  return Credentials::read(file);
}

Grid connect(const Arguments& arguments, GridOptions options) {
  options.credentials = chosen_credentials(arguments);
  return Grid::connect(arguments.text("--server", inherited("TUPLEGRID_SERVER", default_address)),
                       options);
}

}  // namespace tuplegrid::cli
