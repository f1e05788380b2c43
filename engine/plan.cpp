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

// There are no statistics to go stale: the routes race with rising effort, and the first to
// finish wins, at a small multiple of the cost of the best.
std::optional<Route> collect(const SpaceStore& space, const Box& box, std::vector<RowId>& ids) {
  const std::size_t start = ids.size();
  const bool key_pinned = pinned_columns(box, space.schema().key()) == space.schema().key().size();
  for (std::size_t effort = 32; effort <= max_effort; effort *= 8) {
    if (key_pinned && collect_by_key(space, box, effort, ids)) {
      return Route{nullptr, ids.size() - start};
    }
    for (const FieldIndex& index : space.indexes()) {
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
                                         std::vector<RowId>& ids) {
  std::vector<Route> found;
  for (const Box& box : predicate.boxes()) {
    const std::optional<Route> route = collect(space, box, ids);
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

std::optional<std::vector<RowId>> candidates(const SpaceStore& space, const Predicate& predicate) {
  std::vector<RowId> ids;
  if (!routes(space, predicate, ids)) return std::nullopt;
  if (!std::ranges::is_sorted(ids)) std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

std::string explain(const SpaceStore& space, const Predicate& predicate) {
  if (predicate.boxes().empty()) return "nothing can match\n";
  std::vector<RowId> ids;
  const auto found = routes(space, predicate, ids);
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
