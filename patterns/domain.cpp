// All domains share one space, so a domain is no more than the entries that bear its name.

#include "tuplegrid/patterns/domain.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <set>

#include "patterns/layout.h"
#include "patterns/packing.h"

namespace tuplegrid::patterns {
namespace {

Space data_space(const Grid& grid) {
  const std::vector<Field> fields{
      {"domain", Type::text, true}, {"key", Type::text, true}, {"list", Type::blob}};
  return grid.create(define("domains", "data", and_any_value(fields), {"domain", "key"},
                            {.indexes = {{{"domain"}, IndexKind::hash}}}));
}

Space rules_space(const Grid& grid) {
  return grid.create(define("domains", "rules",
                            {{"domain", Type::text, true},
                             {"max_age_nanoseconds", Type::integer},
                             {"max_list_length", Type::integer}},
                            {"domain"}, {}));
}

Values list_in(const Tuple& tuple) {
  const ValueView list = tuple["list"];
  return list.is_null() ? Values() : unpack(list.bytes());
}

/// Gives the entry, unless it holds the other of a list and a value.
const std::optional<Entry>& expect(const std::optional<Entry>& entry, bool list) {
  if (!entry || entry->tuple()["list"].is_null() != list) return entry;
  throw Error(ErrorCode::invalid_argument,
              fmt::format("the key {:?} of the domain {:?} holds {}", entry->tuple()["key"].bytes(),
                          entry->tuple()["domain"].bytes(),
                          list ? "a value, not a list" : "a list, not a value"));
}

std::vector<std::string> distinct(Cursor entries, std::string_view field) {
  std::set<std::string> texts;
  for (const Entry& entry : entries) texts.insert(entry.tuple().get<std::string>(field));
  return {texts.begin(), texts.end()};
}

}  // namespace

Domain::Domain(const Grid& grid) : Domain(grid, program_invocation_short_name) {}

Domain::Domain(const Grid& grid, std::string_view name)
    : name_(name), data_(data_space(grid)), rules_(rules_space(grid)) {
  if (name.empty()) throw Error(ErrorCode::invalid_argument, "a domain needs a name");
}

std::vector<std::string> Domain::names(const Grid& grid) {
  return distinct(data_space(grid).query(), "domain");
}

void Domain::set(std::string_view key, ValueView value) const {
  data_.put({{"domain", name_}, {"key", key}, as_any_value(value)}, {.ttl = rules().max_age});
}

std::optional<Value> Domain::get(std::string_view key, Duration timeout) const {
  return any_value_in(expect(data_.get({name_, key}, timeout), false));
}

bool Domain::remove(std::string_view key) const { return data_.take({name_, key}).has_value(); }

bool Domain::change_list(std::string_view key, const std::function<bool(Values&)>& change) const {
  const DomainRules binding = rules();
  while (true) {
    const std::optional<Entry> seen = data_.get({name_, key});
    Values values = expect(seen, true) ? list_in(seen->tuple()) : Values();
    if (!change(values)) return false;
    const std::int64_t kept =
        std::min(std::ssize(values), binding.max_list_length.value_or(INT64_MAX));
    Packed bytes;
    std::for_each(values.end() - kept, values.end(),
                  [&](const Value& value) { pack(bytes, value); });
    const ValueView packed = ValueView::of_bytes(Type::blob, {bytes.data(), bytes.size()});
    if (values.empty() ? data_.compare_and_take({name_, key}, seen->version()).has_value()
                       : put_over(data_, seen, {{"domain", name_}, {"key", key}, {"list", packed}},
                                  {.ttl = binding.max_age})) {
      return true;
    }
  }
}

void Domain::add_to_list(std::string_view key, ValueView value) const {
  // The grid doesn't look inside a packed list.
  data_.check({{"domain", name_}, {"key", key}, as_any_value(value)});
  change_list(key, [&](Values& values) {
    values.emplace_back(value);
    return true;
  });
}

bool Domain::remove_from_list(std::string_view key, ValueView value) const {
  return change_list(key, [&](Values& values) {
    const auto found = std::ranges::find(values, value, &Value::view);
    if (found == values.end()) return false;
    values.erase(found);
    return true;
  });
}

Values Domain::list(std::string_view key) const {
  const std::optional<Entry> entry = data_.get({name_, key});
  return expect(entry, true) ? list_in(entry->tuple()) : Values();
}

std::vector<std::string> Domain::keys() const {
  return distinct(data_.query({"domain = ?", name_}), "key");
}

void Domain::clear() const { data_.clear({"domain = ?", name_}); }

Listener Domain::watch(std::function<void(const DomainChange&)> callback,
                       std::optional<std::string_view> key) const {
  if (!callback) throw Error(ErrorCode::invalid_argument, "a watch needs a callback");
  const Filter filter =
      key ? Filter("domain = ? AND key = ?", name_, *key) : Filter("domain = ?", name_);
  return data_.listen(filter, [callback = std::move(callback)](const Event& event) {
    const Tuple& tuple = event.tuple();
    if (tuple.size() == 0) return callback({event.kind});
    callback({event.kind, tuple.get<std::string>("key"), any_value_in(tuple), list_in(tuple)});
  });
}

DomainRules Domain::rules() const {
  const std::optional<Entry> entry = rules_.get(name_);
  if (!entry) return {};
  const auto age = entry->tuple().get<std::optional<std::int64_t>>("max_age_nanoseconds");
  return {age ? std::optional(Duration(*age)) : std::nullopt,
          entry->tuple().get<std::optional<std::int64_t>>("max_list_length")};
}

void Domain::set_rules(const DomainRules& rules) const {
  if (rules.max_age.value_or(forever) <= no_wait || rules.max_list_length.value_or(1) < 1) {
    throw Error(ErrorCode::invalid_argument,
                "a domain's max_age and max_list_length must be above 0");
  }
  if (rules == DomainRules()) {
    rules_.take(name_);
    return;
  }
  rules_.put({{"domain", name_},
              {"max_age_nanoseconds", rules.max_age ? ValueView(rules.max_age->count()) : nullptr},
              {"max_list_length", rules.max_list_length}});
}

}  // namespace tuplegrid::patterns
