#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "tuplegrid/grid.h"

namespace tuplegrid {
namespace {

/// The space that has dead letters under this name, or the one whose dead letters it names.
Definition source_for(const Grid& grid, std::string_view name) {
  Definition named = grid.space(name).definition();
  for (SpaceInfo& info : grid.spaces()) {
    if (info.definition.options.dead_letter == name) return std::move(info.definition);
  }
  if (!named.options.dead_letter.empty()) return named;
  throw Error(ErrorCode::invalid_argument,
              fmt::format("{} neither has nor is a dead-letter space", name));
}

/// Adds the letter's move to the transaction, unless its key has an entry again.
bool add_move(Transaction& move, const Space& space, const Definition& definition, Lock& letter) {
  const Tuple& tuple = letter.tuple();
  Key key;
  for (const std::string& name : definition.key) key.emplace_back(tuple[name]);
  // The transaction would wait to lock an entry that a worker holds, so a plain read goes first.
  if (!key.empty() && (space.get(key) || move.get(space, key))) return false;
  std::vector<FieldView> fields;
  for (const Field& field : definition.fields) {
    if (tuple.contains(field.name)) fields.push_back({field.name, tuple[field.name]});
  }
  move.put(space, fields);
  move.complete(letter);
  return true;
}

/// Moves as many as fit.
std::uint64_t move_letters(const Grid& grid, const Space& space, const Definition& definition,
                           std::span<Lock> letters) {
  try {
    Transaction move = grid.transaction({.pessimistic = true});
    const auto add = [&](Lock& letter) { return add_move(move, space, definition, letter); };
    const auto count = std::ranges::count_if(letters, add);
    move.commit();
    return count;
  } catch (const Error& error) {
    const bool may_fit_in_part =
        error.code() == ErrorCode::full || error.code() == ErrorCode::too_large;
    if (!may_fit_in_part || letters.size() == 1) throw;
  }
  const std::uint64_t moved =
      move_letters(grid, space, definition, letters.first(letters.size() / 2));
  return moved + move_letters(grid, space, definition, letters.subspan(letters.size() / 2));
}

}  // namespace

std::uint64_t Grid::redrive(std::string_view name, const Filter& filter) const {
  const Definition source = source_for(*this, name);
  const Space target = space(source.name);
  // A snapshot, or a job that fails again at once would go round for ever.
  LockBrowser letters = space(source.options.dead_letter)
                            .lock_browser(filter, {.scope = TimeScope::snapshot,
                                                   .order_by = std::string(dead_letter_failed_at)});
  std::uint64_t moved = 0;
  constexpr std::size_t letters_a_transaction = 256;
  for (std::vector<Lock> batch; !(batch = letters.next_batch(letters_a_transaction)).empty();) {
    moved += move_letters(*this, target, source, batch);
  }
  return moved;
}

}  // namespace tuplegrid
