#include "engine/scan.h"

#include <algorithm>
#include <numeric>

#include "engine/plan.h"

namespace tuplegrid::engine {
namespace {

constexpr std::size_t step_bytes = std::size_t{256} << 10;
constexpr std::size_t step_allowance = 500'000;

}  // namespace

Scan::Scan(SpaceStore& space, std::shared_ptr<const Predicate> predicate, const Horizon& horizon,
           Time now, std::span<const OrderTerm> order, std::uint64_t limit)
    : space_(space),
      predicate_(std::move(predicate)),
      horizon_(horizon),
      start_(now),
      candidates_(
          candidates(space, *predicate_,
                     {order, limit, [this](const Stored& stored) { return sees(stored); }})),
      end_(space.table().end()) {
  if (candidates_) end_ = candidates_->empty() ? 0 : candidates_->back() + 1;
  // The first few rows may well be all that is wanted.
  if (order.empty() && limit < stride_ / 4) stride_ = 4 * limit + 1;
}

void Scan::choose_ids() {
  ids_.clear();
  if (candidates_) {
    const auto from = std::ranges::lower_bound(*candidates_, position_);
    const auto to = from + std::min<std::ptrdiff_t>(Table::chunk_rows, candidates_->end() - from);
    ids_.assign(from, std::lower_bound(from, to, end_));
    position_ = ids_.empty() ? end_ : ids_.back() + 1;
    return;
  }
  const std::size_t chunk = position_ / Table::chunk_rows;
  const RowId stop = std::min<RowId>((chunk + 1) * Table::chunk_rows, end_);
  if (space_.sketches().suits(predicate_->boxes())) {
    space_.sketches().sift(chunk, predicate_->boxes(), ids_);
    std::erase_if(ids_, [&](RowId id) { return id < position_ || id >= stop; });
  } else {
    ids_.resize(stop - position_);
    std::iota(ids_.begin(), ids_.end(), position_);
  }
  position_ = stop;
}

void Scan::gather_rows() {
  const Table& table = space_.table();
  std::size_t bytes = 0;
  for (const RowId id : ids_) {
    const Stored* const stored = table.at(id);
    if (stored == nullptr) continue;
    found_.push_back(stored);
    rows_.push_back(stored->row());
    if (found_.size() == stride_ ||
        (table.has_large_rows_near(id) && (bytes += stored->size()) >= step_bytes)) {
      position_ = id + 1;
      return;
    }
  }
}

void Scan::judge_rows() {
  if (rows_.empty()) return;
  Allowance allowance(step_allowance);
  if (predicate_->select(rows_, matching_, allowance)) {
    const std::size_t spent = step_allowance - allowance.left();
    stride_ = std::max<std::size_t>(rows_.size() * step_allowance / (2 * spent + 1), 1);
  } else if (rows_.size() > 1) {
    stride_ = std::max<std::size_t>(rows_.size() / 8, 1);
    position_ = found_.front()->id;
  } else if (predicate_->matches(rows_.front())) {
    matching_.push_back(0);
  }
}

std::span<const Stored* const> Scan::step() {
  found_.clear();
  rows_.clear();
  matching_.clear();
  // A table that was emptied meanwhile has given up its ids.
  end_ = std::min(end_, space_.table().end());
  if (done()) return {};
  choose_ids();
  gather_rows();
  judge_rows();

  std::size_t kept = 0;
  constexpr std::size_t lookahead = 16;
  for (std::size_t at = 0; at < matching_.size(); ++at) {
    if (at + lookahead < matching_.size()) prefetch(found_[matching_[at + lookahead]]);
    const Stored* const stored = found_[matching_[at]];
    if (sees(*stored)) found_[kept++] = stored;
  }
  return std::span(found_).first(kept);
}

}  // namespace tuplegrid::engine
