#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tuplegrid/patterns/options.h"

namespace tuplegrid::patterns {

/// They are kept in the grid, and bind every write that starts after they were set.
struct DomainRules {
  /// A key is dropped this long after its last write.
  std::optional<Duration> max_age{};
  /// A list drops its oldest values beyond this number.
  std::optional<std::int64_t> max_list_length{};
  bool operator==(const DomainRules&) const = default;
};

struct DomainChange {
  /// As in a listener. `synced`, `stale` and `reset` have no key.
  EventKind kind = EventKind::synced;
  std::string key{};
  /// What the key holds now, or held until it was removed: a value, or a list that isn't empty.
  Value value{};
  Values list{};
};

/// Values of any type, and lists of them, by key, with nothing to set up. Cheap to copy, and
/// thread-safe. A call for values on a key with a list throws `invalid_argument`, and the reverse.
class Domain {
 public:
  /// By default, the domain with this program's name.
  explicit Domain(const Grid& grid);
  Domain(const Grid& grid, std::string_view name);

  /// The domains that have data, by name.
  static std::vector<std::string> names(const Grid& grid);

  const std::string& name() const { return name_; }

  /// In place of the key's value or list.
  void set(std::string_view key, ValueView value) const;
  /// Waits up to `timeout` for the key to have a value.
  std::optional<Value> get(std::string_view key, Duration timeout = no_wait) const;
  /// Gives whether the key had a value or a list.
  bool remove(std::string_view key) const;

  /// Each is atomic. A list exists while it has values, and may have equal ones.
  void add_to_list(std::string_view key, ValueView value) const;
  /// Removes the oldest equal value, and gives whether there was one.
  bool remove_from_list(std::string_view key, ValueView value) const;
  Values list(std::string_view key) const;

  /// In order.
  std::vector<std::string> keys() const;
  /// Removes the data, and leaves the rules.
  void clear() const;

  /// Tells of what the domain, or this key, holds now, and then of each change.
  Listener watch(std::function<void(const DomainChange&)> callback,
                 std::optional<std::string_view> key = {}) const;

  DomainRules rules() const;
  void set_rules(const DomainRules& rules) const;

 private:
  bool change_list(std::string_view key, const std::function<bool(Values&)>& change) const;

  std::string name_;
  Space data_;
  Space rules_;
};

}  // namespace tuplegrid::patterns
