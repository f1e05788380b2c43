#include "tuplegrid/patterns/streams.h"

#include <fmt/format.h>

#include "patterns/browser_pool.h"
#include "patterns/deadline.h"
#include "patterns/layout.h"

namespace tuplegrid::patterns {
namespace {

using namespace std::chrono_literals;

// A broadcast stream keeps its bounds in an entry at this position, before all its elements.
constexpr std::int64_t bounds_position = -1;
constexpr std::size_t max_batch = 4096;

/// `first` or `end`.
std::int64_t bound(const std::optional<Entry>& bounds, std::string_view which) {
  return bounds ? bounds->tuple().get<std::optional<std::int64_t>>(which).value_or(0) : 0;
}

Definition broadcast_definition(std::string_view name, const PatternOptions& options) {
  const std::vector<Field> fields{
      {"position", Type::integer, true}, {"first", Type::integer}, {"end", Type::integer}};
  return define("broadcast", name, and_any_value(fields), {"position"},
                {.is_volatile = options.is_volatile});
}

}  // namespace

std::optional<Value> StreamReader::next(Duration timeout) {
  const Deadline deadline(timeout);
  // An element that is missing may never come, so now and then the wait looks at the bounds.
  for (Duration slice = 10ms;; slice = 1s) {
    if (const std::optional<Entry> entry =
            space_.get(position_, std::min(slice, deadline.left()))) {
      ++position_;
      return any_value_in(entry);
    }
    if (const std::int64_t first = bound(space_.get(bounds_position), "first"); position_ < first) {
      const std::int64_t missed = first - std::exchange(position_, first);
      throw Error(ErrorCode::too_slow,
                  fmt::format("{} elements of {} were trimmed unread", missed, space_.name()));
    }
    if (deadline.left() == no_wait) return std::nullopt;
  }
}

Values StreamReader::next_batch(std::size_t limit, Duration timeout) {
  std::optional<Value> first = limit > 0 ? next(timeout) : std::nullopt;
  if (!first) return {};
  Values values{std::move(*first)};
  Batch batch = space_.batch();
  while (batch.size() + 1 < std::min(limit, max_batch)) {
    batch.get(position_ + static_cast<std::int64_t>(batch.size()));
  }
  // An error ends the run, as a missing element does, and the next call meets it again.
  for (const Result& result : batch.run()) {
    if (!result.entry) break;
    values.push_back(any_value_in(result.entry->tuple()));
    ++position_;
  }
  return values;
}

BroadcastStream::BroadcastStream(const Grid& grid, std::string_view name,
                                 const PatternOptions& options)
    : grid_(&grid), space_(grid.create(broadcast_definition(name, options))) {}

std::int64_t BroadcastStream::append(ValueView value) const { return append_all({value}); }

std::int64_t BroadcastStream::append_all(const Values& values) const {
  const Update lengthen{.add = {{"end", values.size()}}, .create = true};
  std::int64_t first = 0;
  transact(*grid_, [&](Transaction& appending) {
    first = bound(appending.update(space_, bounds_position, lengthen), "end") - std::ssize(values);
    for (std::int64_t at = 0; at < std::ssize(values); ++at) {
      appending.put(space_, {{"position", first + at}, as_any_value(values[at])});
    }
  });
  return first;
}

StreamReader BroadcastStream::reader(std::optional<std::int64_t> position) const {
  if (!position) return {space_, bound(space_.get(bounds_position), "first")};
  if (*position < 0) throw Error(ErrorCode::invalid_argument, "positions start at 0");
  return {space_, *position};
}

std::int64_t BroadcastStream::end() const { return bound(space_.get(bounds_position), "end"); }

void BroadcastStream::trim(std::int64_t position) const {
  std::int64_t first = 0;
  transact(*grid_, [&](Transaction& trimming) {
    const std::optional<Entry> bounds = trimming.get(space_, bounds_position);
    first = std::max(bound(bounds, "first"), std::min(position, bound(bounds, "end")));
    trimming.update(space_, bounds_position, {.set = {{"first", first}}});
  });
  space_.clear({R"("position" >= 0 AND "position" < ?)", first});
}

Value Claim::value() const { return any_value_in(lock_.tuple()); }

QueueStream::QueueStream(const Grid& grid, std::string_view name, const PatternOptions& options)
    : space_(grid.create(
          define("queue", name, and_any_value({lane_field}), {},
                 {.is_volatile = options.is_volatile, .distribute_by = {lane_field.name}}))),
      takers_(std::make_shared<BrowserPool<Entry>>()),
      claimers_(std::make_shared<BrowserPool<Lock>>()) {}

void QueueStream::append(ValueView value) const {
  space_.put({lane_of(space_), as_any_value(value)});
}

std::optional<Value> QueueStream::take(Duration timeout) const {
  return any_value_in(takers_->next({}, [&] { return space_.take_browser(); }, timeout));
}

std::optional<Claim> QueueStream::claim(Duration timeout) const {
  std::optional<Lock> lock = claimers_->next({}, [&] { return space_.lock_browser(); }, timeout);
  if (!lock) return std::nullopt;
  return Claim(std::move(*lock));
}

}  // namespace tuplegrid::patterns
