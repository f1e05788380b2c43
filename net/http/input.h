#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "net/http/refusal.h"
#include "tuplegrid/duration.h"
#include "tuplegrid/filter.h"
#include "tuplegrid/tuple.h"

// Reading what a client sent. Whatever can't be read throws `invalid_argument`.

namespace tuplegrid::http {

std::vector<std::string_view> split(std::string_view text, char separator);
std::string percent_decode(std::string_view text);

/// Each element of a JSON array, as its text or its value. `name` is for the message.
std::vector<std::string_view> json_elements(std::string_view json, std::string_view name);
std::vector<Value> json_values(std::string_view json, std::string_view name);

/// A request's named values, from its query string or from a JSON object.
class Options {
 public:
  Options() = default;

  /// `known` has the names that may be given, with spaces between.
  static Options of_query(std::string_view query, std::string_view known);
  static Options of_json(std::string_view json, std::string_view known);

  /// Empty if it wasn't given, or is null.
  std::optional<Value> value(std::string_view name, Type type) const;

  std::string text(std::string_view name, std::string_view otherwise = {}) const;
  bool flag(std::string_view name) const;
  std::optional<std::uint64_t> count(std::string_view name, std::uint64_t least = 0,
                                     std::uint64_t most = INT64_MAX) const;
  std::optional<Duration> milliseconds(std::string_view name, Duration least = no_wait,
                                       Duration most = forever) const;

  /// What the given word stands for. By default, what the first does.
  template <class T>
  T choice(std::string_view name, std::span<const std::pair<std::string_view, T>> meanings) const {
    const std::string given = text(name, meanings.front().first);
    std::vector<std::string_view> words;
    for (const auto& [word, meaning] : meanings) {
      if (word == given) return meaning;
      words.push_back(word);
    }
    refuse_argument("{} takes one of: {}", name, fmt::join(words, ", "));
  }

  /// The elements of an array.
  std::vector<Value> list(std::string_view name) const;

  /// Of `filter` and `parameters`.
  Filter filter() const { return {text("filter"), list("parameters")}; }

 private:
  Tuple values_;
  bool is_all_text_ = false;
};

}  // namespace tuplegrid::http
