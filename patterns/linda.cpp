// The tuples of one signature (their types, in order) lie in one bag, with a field a position. A
// template has one signature, so it is a filter on one bag. The second search that pins a certain
// set of positions gives the bag an index on just those. The first would be a scan in any case, and
// a template that is only ever taken again keeps its browser, for which an index would do nothing.

#include "tuplegrid/patterns/linda.h"

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <bitset>
#include <map>
#include <span>

#include "patterns/browser_pool.h"
#include "patterns/layout.h"
#include "patterns/packing.h"

namespace tuplegrid::patterns {
namespace {

constexpr std::size_t max_positions = 64;
constexpr std::size_t max_space_name_bytes = 56;
// Each slows every write to its bag.
constexpr std::size_t max_indexes = 16;
// In the order of Type.
constexpr std::string_view type_letters = "nbiftxdsj";

using Matches = std::span<const Match>;

const std::string& field_at(std::size_t position) {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> made;
    while (made.size() < max_positions) made.push_back(fmt::format("f{}", made.size()));
    return made;
  }();
  return names[position];
}

constexpr auto letter_of = [](const auto& position) {
  return type_letters[static_cast<std::size_t>(position.type())];
};

template <class Positions>
std::string signature_of(const Positions& positions) {
  if (std::empty(positions) || positions.size() > max_positions) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("a tuple has 1 to {} values, not {}", max_positions, positions.size()));
  }
  std::string signature;
  for (const auto& position : positions) signature += letter_of(position);
  return signature;
}

Filter filter_of(Matches wanted) {
  Filter filter;
  filter.parameters.reserve(wanted.size());
  for (std::size_t at = 0; at < wanted.size(); ++at) {
    const auto require = [&](std::string_view test, const Value& value) {
      if (value.is_null()) return;
      if (!filter.text.empty()) filter.text += " AND ";
      filter.text.append(field_at(at)).append(test);
      filter.parameters.push_back(value);
    };
    const Match& match = wanted[at];
    if (match.kind() == Match::Kind::equal) require(" = ?", match.value());
    if (match.kind() == Match::Kind::regex) require(" REGEXP ?", match.value());
    if (match.kind() == Match::Kind::range) require(" >= ?", match.value());
    require(" <= ?", match.high());
  }
  return filter;
}

/// The positions that an index for a template would have.
struct Pins {
  std::bitset<max_positions> equal;
  std::optional<std::size_t> first_range;
  bool operator==(const Pins&) const = default;
};

Pins pins_of(Matches wanted) {
  Pins pins;
  for (std::size_t at = 0; at < wanted.size(); ++at) {
    pins.equal[at] = wanted[at].kind() == Match::Kind::equal && wanted[at].type() != Type::null;
    if (wanted[at].kind() == Match::Kind::range && !pins.first_range) pins.first_range = at;
  }
  return pins;
}

Index index_on(const Pins& pins) {
  Index index{{}, pins.first_range ? IndexKind::ordered : IndexKind::hash};
  for (std::size_t at = 0; at < max_positions; ++at) {
    if (pins.equal[at]) index.fields.push_back(field_at(at));
  }
  if (pins.first_range) index.fields.push_back(field_at(*pins.first_range));
  return index;
}

Packed identity_of(Matches wanted) {
  Packed identity;
  for (const Match& match : wanted) {
    identity.push_back(static_cast<char>(match.kind()));
    if (match.kind() != Match::Kind::any) pack(identity, match.value());
    if (match.kind() == Match::Kind::range) pack(identity, match.high());
  }
  return identity;
}

Values values_in(const Tuple& tuple) {
  Values values;
  const std::size_t size = tuple.size();
  values.reserve(size);
  for (std::size_t at = 0; at < size; ++at) values.emplace_back(tuple.field(at).value);
  return values;
}

std::optional<Values> values_in(const std::optional<Entry>& entry) {
  if (!entry) return std::nullopt;
  return values_in(entry->tuple());
}

// `create` alone would refuse a bag that has gained indexes.
Space open_bag(const Grid& grid, const Definition& wanted) {
  try {
    return grid.create(wanted);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::definition_conflict) throw;
    Space space = grid.space(wanted.name);
    Definition found = space.definition();
    found.options.indexes.clear();
    if (found != wanted) throw;
    return space;
  }
}

class Bag {
 public:
  Bag(const Grid& grid, Space space) : grid_(grid), space_(std::move(space)) {}

  const Space& space() const { return space_; }

  /// The template as a filter, for a search that is about to be made.
  Filter prepare(Matches wanted) {
    consider(pins_of(wanted));
    return filter_of(wanted);
  }

  template <class Positions>
  void write(const Positions& tuple, Duration life) const {
    std::vector<FieldView> fields;
    fields.reserve(tuple.size());
    for (const ValueView value : tuple) fields.push_back({field_at(fields.size()), value});
    space_.put(fields, {.ttl = life == forever ? std::nullopt : std::optional(life)});
  }

  std::optional<Entry> take(Matches wanted, Duration timeout) {
    const Packed packed = identity_of(wanted);
    const std::string_view identity(packed.data(), packed.size());
    BrowserPool<Entry>::Loan loan = takers_.borrow(identity);
    // A browser pays when its template comes again, must wait or has the oldest of many to choose.
    if (loan.empty() && is_new(identity)) {
      Cursor found = space_.query(prepare(wanted), {.limit = 2});
      const std::optional<Entry> first = found.next();
      if (!first && timeout <= no_wait) return std::nullopt;
      if (first && !found.next()) {
        if (std::optional<Entry> taken = space_.take(first->key())) return taken;
      }
    }
    const auto open = [&] { return space_.take_browser(filter_of(wanted)); };
    return takers_.next(std::move(loan), identity, open, timeout);
  }

 private:
  /// A wrong answer costs only time.
  bool is_new(std::string_view identity) {
    const std::size_t hash = std::hash<std::string_view>()(identity);
    std::atomic<std::size_t>& slot = recent_templates_[hash % recent_templates_.size()];
    if (slot.load(std::memory_order_relaxed) == hash) return false;
    slot.store(hash, std::memory_order_relaxed);
    return true;
  }

  void consider(const Pins& pins) {
    if (pins == Pins()) return;
    const std::lock_guard lock(mutex_);
    // Each that is settled has its index, or found no room for it.
    if (settled_.size() == max_indexes || std::ranges::contains(settled_, pins)) return;
    if (!std::ranges::contains(missed_once_, pins)) {
      if (missed_once_.size() == 4 * max_indexes) missed_once_.clear();
      return missed_once_.push_back(pins);
    }
    const Index index = index_on(pins);
    const std::vector<Index> present = space_.definition().options.indexes;
    if (present.size() < max_indexes && !std::ranges::contains(present, index)) {
      grid_.alter(space_.name(), {.add_indexes = {index}});
    }
    settled_.push_back(pins);
  }

  const Grid& grid_;
  Space space_;
  BrowserPool<Entry> takers_;
  std::array<std::atomic<std::size_t>, 256> recent_templates_{};
  std::mutex mutex_;
  std::vector<Pins> settled_;
  std::vector<Pins> missed_once_;
};

}  // namespace

Match Match::any(Type type) {
  if (type > Type::json) throw Error(ErrorCode::invalid_argument, "a wildcard needs a type");
  return {Kind::any, type, {}};
}

Match Match::between(const Value& low, const Value& high) {
  const Type type = low.is_null() ? high.type() : low.type();
  if (type == Type::null || (!high.is_null() && high.type() != type)) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("a range needs ends of one type, not {} and {}", to_string(low.type()),
                            to_string(high.type())));
  }
  return {Kind::range, type, low, high};
}

Match Match::regex(std::string_view expression) { return {Kind::regex, Type::text, expression}; }

class Linda::Bags {
 public:
  Bags(const Grid& grid, std::string_view name, const PatternOptions& options)
      : grid_(grid), name_(name), options_(options) {
    if (!name.empty() && name.size() <= max_space_name_bytes) return;
    throw Error(ErrorCode::invalid_argument,
                fmt::format("the name of a tuple space has 1 to {} bytes", max_space_name_bytes));
  }

  template <class Positions>
  Bag& of(const Positions& positions) {
    Named* last = last_used_.load(std::memory_order_acquire);
    if (last == nullptr || !std::ranges::equal(last->first, positions, {}, {}, letter_of)) {
      last = &find_or_open(signature_of(positions));
      last_used_.store(last, std::memory_order_release);
    }
    return last->second;
  }

 private:
  using Named = std::pair<const std::string, Bag>;

  Named& find_or_open(const std::string& signature) {
    std::unique_lock lock(mutex_);
    if (const auto found = bags_.find(signature); found != bags_.end()) return *found;
    lock.unlock();
    Space space = open_bag(grid_, definition_for(signature));
    lock.lock();
    return *bags_.try_emplace(signature, grid_, std::move(space)).first;
  }

  Definition definition_for(const std::string& signature) const {
    std::vector<Field> fields;
    for (const char letter : signature) {
      const auto type = static_cast<Type>(type_letters.find(letter));
      const bool is_null = type == Type::null;
      fields.push_back({field_at(fields.size()), is_null ? Type::boolean : type, !is_null});
    }
    return define("linda", name_ + ':' + signature, std::move(fields), {},
                  {.is_volatile = options_.is_volatile, .labels = {{"linda", name_}}});
  }

  const Grid& grid_;
  std::string name_;
  PatternOptions options_;
  std::mutex mutex_;
  std::map<std::string, Bag> bags_;
  std::atomic<Named*> last_used_ = nullptr;
};

Linda::Linda(const Grid& grid, std::string_view name, const PatternOptions& options)
    : bags_(std::make_shared<Bags>(grid, name, options)) {}

void Linda::write(const Values& tuple, Duration life) const { bags_->of(tuple).write(tuple, life); }

void Linda::write(std::initializer_list<ValueView> tuple, Duration life) const {
  bags_->of(tuple).write(tuple, life);
}

std::optional<Values> Linda::read(const Template& wanted, Duration timeout) const {
  Bag& bag = bags_->of(wanted);
  const Filter filter = bag.prepare(wanted);
  // A call that may wait sets a browser up first, which a tuple that is there doesn't need.
  std::optional<Entry> entry = bag.space().get_any(filter);
  if (!entry && timeout > no_wait) entry = bag.space().get_any(filter, timeout);
  return values_in(entry);
}

std::optional<Values> Linda::take(const Template& wanted, Duration timeout) const {
  return values_in(bags_->of(wanted).take(wanted, timeout));
}

std::optional<Values> Linda::take(std::initializer_list<Match> wanted, Duration timeout) const {
  return values_in(bags_->of(wanted).take(wanted, timeout));
}

std::vector<Values> Linda::read_all(const Template& wanted) const {
  Bag& bag = bags_->of(wanted);
  std::vector<Values> tuples;
  for (const Entry& entry : bag.space().query(bag.prepare(wanted))) {
    tuples.push_back(values_in(entry.tuple()));
  }
  return tuples;
}

Listener Linda::notify(const Template& wanted, Notice notice) const {
  if (!notice) throw Error(ErrorCode::invalid_argument, "notify needs a callback");
  auto tell = [notice = std::move(notice), has_begun = false](const Event& event) mutable {
    const bool is_opening = !std::exchange(has_begun, true) && event.kind == EventKind::synced;
    if (!is_opening) notice(event.kind, values_in(event.tuple()));
  };
  return bags_->of(wanted).space().listen(filter_of(wanted), std::move(tell),
                                          {.scope = TimeScope::new_entries});
}

}  // namespace tuplegrid::patterns
