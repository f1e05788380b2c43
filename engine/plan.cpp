#include "engine/plan.h"

#include <fmt/format.h>

#include <algorithm>

namespace tuplegrid::engine {
namespace {

// Candidates are gathered in one go, so there must not be so many that the shard stalls.
constexpr std::size_t max_effort = 16384;

struct Route {
  const FieldIndex* index = nullptr;  // Null for the primary key.
  std::size_t rows = 0;
};

bool collect_by_key(const SpaceStore& space, const Box& box, std::size_t effort,
                    std::vector<RowId>& ids) {
  Buffer key;
  return for_each_point(box, space.schema().key(), [&](std::span<const ValueView> point) {
    std::vector<ValueView> parts(point.begin(), point.end());
    for (ValueView& part : parts) {
      if (part.type() == Type::real && part.real() == 0) part = 0.0;
    }
    key.clear();
    const Stored* stored = space.table().find(KeyRef::alone(append_row(key, parts)));
    if (stored != nullptr) ids.push_back(stored->id);
    return effort-- > 0;
  });
}

/// Follows an index that has the wanted order until it has passed enough matches, and all that tie
/// with the last of them. What it finds for each box and each point includes the top of them all.
class OrderedWalk {
 public:
  OrderedWalk(const Table& table, const Predicate& predicate, const Box& box, const Top& top,
              std::size_t effort, std::vector<RowId>& ids)
      : table_(table),
        predicate_(predicate),
        box_(box),
        top_(top),
        steps_(effort / (box.exact ? 4 : 32)),
        ids_(ids) {}

  bool along(const FieldIndex& index) {
    terms_ = top_.limit < steps_ ? index.follows(box_, top_.order) : std::span<const OrderTerm>();
    return !terms_.empty() && index.for_each_run(box_, [&](FieldIndex::Keys keys) {
      return terms_[0].descending
                 ? walk(std::reverse_iterator(keys.end()), std::reverse_iterator(keys.begin()))
                 : walk(keys.begin(), keys.end());
    });
  }

 private:
  bool walk(auto key, auto end) {
    std::uint64_t found = 0;
    Row last;
    for (; key != end; ++key) {
      if (steps_-- == 0) return false;
      const Stored& stored = *table_.at(key->id());
      if (found >= top_.limit && !ties(stored.row(), last)) break;
      if (!box_.contains(stored.row()) || !top_.counts(stored)) continue;
      ids_.push_back(stored.id);
      found += surely_matches(last = stored.row()) ? 1 : 0;
    }
    return steps_-- > 0;
  }

  bool ties(Row left, Row right) const {
    return right && std::ranges::all_of(terms_, [&](const OrderTerm& term) {
             return left.value(term.column, term.type) == right.value(term.column, term.type);
           });
  }

  bool surely_matches(Row row) const {
    try {
      return box_.exact || predicate_.matches_if_quick(row).value_or(false);
    } catch (const Error&) {
      // The scan meets it again.
      return false;
    }
  }

  const Table& table_;
  const Predicate& predicate_;
  const Box& box_;
  const Top& top_;
  /// Each looks at a row, which takes several times what a key does.
  std::size_t steps_;
  std::vector<RowId>& ids_;
  std::span<const OrderTerm> terms_;
};

// There are no statistics to go stale: the routes race with rising effort, and the first to
// finish wins, at a small multiple of the cost of the best.
std::optional<Route> collect(const SpaceStore& space, const Predicate& predicate, const Box& box,
                             const Top& top, std::vector<RowId>& ids) {
  const std::size_t start = ids.size();
  const bool key_pinned = pinned_columns(box, space.schema().key()) == space.schema().key().size();
  for (std::size_t effort = 32; effort <= max_effort; effort *= 8) {
    if (key_pinned && collect_by_key(space, box, effort, ids)) {
      return Route{nullptr, ids.size() - start};
    }
    for (const FieldIndex& index : space.indexes()) {
      ids.resize(start);
      if (OrderedWalk(space.table(), predicate, box, top, effort, ids).along(index))
        return Route{&index, ids.size() - start};
      ids.resize(start);
      if (index.narrows(box) && index.collect(box, effort, ids)) {
        return Route{&index, ids.size() - start};
      }
    }
    ids.resize(start);
  }
  return std::nullopt;
}

/// A route for each box, or none at all.
std::optional<std::vector<Route>> routes(const SpaceStore& space, const Predicate& predicate,
                                         const Top& top, std::vector<RowId>& ids) {
  std::vector<Route> found;
  for (const Box& box : predicate.boxes()) {
    const std::optional<Route> route = collect(space, predicate, box, top, ids);
    if (!route || ids.size() > max_effort) return std::nullopt;
    found.push_back(*route);
  }
  return found;
}

std::string describe(const Route& route) {
  const std::string rows = fmt::format("{} {}", route.rows, route.rows == 1 ? "row" : "rows");
  if (route.index == nullptr) return "primary key, " + rows;
  const Index& index = route.index->definition();
  return fmt::format("{} index on ({}), {}", index.kind == IndexKind::hash ? "hash" : "ordered",
                     fmt::join(index.fields, ", "), rows);
}

}  // namespace

std::optional<std::vector<RowId>> candidates(const SpaceStore& space, const Predicate& predicate,
                                             const Top& top) {
  std::vector<RowId> ids;
  if (!routes(space, predicate, top, ids)) return std::nullopt;
  if (!std::ranges::is_sorted(ids)) std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

std::string explain(const SpaceStore& space, const Predicate& predicate) {
  if (predicate.boxes().empty()) return "nothing can match\n";
  std::vector<RowId> ids;
  const auto found = routes(space, predicate, {}, ids);
  std::string text = found ? "" : fmt::format("scan, {} rows\n", space.table().size());
  for (std::size_t at = 0; at < predicate.boxes().size(); ++at) {
    const Box& box = predicate.boxes()[at];
    if (found) text += describe((*found)[at]) + "\n";
    if (!box.constraints.empty()) {
      text += fmt::format("  native check: {}{}\n", box.describe(space.schema()),
                          box.exact ? "" : "; SQLite checks the rest");
    } else {
      text += box.exact ? "  every row matches\n" : "  SQLite checks each row\n";
    }
  }
  return text;
}

}  // namespace tuplegrid::engine
