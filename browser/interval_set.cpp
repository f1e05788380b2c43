// The intervals lie in a B-tree, ordered by their low ends. Each branch carries the hull of all
// that is under it, and a search enters only the branches whose hull holds the point. Intervals
// that agree on the first column are ordered by the second, so a range that many share costs
// nothing.

#include "browser/interval_set.h"

#include <algorithm>
#include <bit>
#include <bitset>
#include <iterator>
#include <tuple>
#include <utility>
#include <vector>

namespace tuplegrid::browser {
namespace {

using engine::SketchRange;

constexpr std::size_t split_size = 32;
constexpr std::size_t merge_size = split_size / 4;

bool precedes(const Interval& left, const Interval& right) {
  const auto order = [](const Interval& interval) {
    return std::tuple(interval.first.low, interval.low_bytes, interval.first.high,
                      interval.high_bytes, interval.second.low, interval.second.high,
                      reinterpret_cast<std::uintptr_t>(&interval));
  };
  return order(left) < order(right);
}

/// For two intervals whose high ends have one sketch.
bool ends_before(const Interval& left, const Interval& right) {
  return left.high_bytes && (!right.high_bytes || *left.high_bytes < *right.high_bytes);
}

SketchRange join(SketchRange left, SketchRange right) {
  return {std::min(left.low, right.low), std::max(left.high, right.high)};
}

/// Which of the equal cells of a hull are touched by the ranges in it. Narrow ranges leave most of
/// their hull empty, and a point in a gap is then dismissed without loading them.
class Occupancy {
 public:
  Occupancy() = default;
  Occupancy(SketchRange hull, const std::vector<SketchRange>& ranges) {
    for (const SketchRange range : ranges) {
      const std::size_t first = cell(hull, range.low);
      touched_ |= ~Cells() >> (Cells().size() - 1 - (cell(hull, range.high) - first)) << first;
    }
  }

  bool touches(SketchRange hull, std::uint64_t sketch) const {
    return touched_[cell(hull, sketch)];
  }

 private:
  static constexpr int cell_bits = 8;
  using Cells = std::bitset<std::size_t{1} << cell_bits>;

  static std::size_t cell(SketchRange hull, std::uint64_t sketch) {
    return (sketch - hull.low) >> std::bit_width((hull.high - hull.low) >> cell_bits);
  }

  Cells touched_;
};

template <class T>
void move_tail(std::vector<T>& from, std::size_t start, std::vector<T>& to) {
  const auto tail = from.begin() + static_cast<std::ptrdiff_t>(start);
  to.insert(to.end(), std::make_move_iterator(tail), std::make_move_iterator(from.end()));
  from.erase(tail, from.end());
}

}  // namespace

class IntervalSet::Node {
 public:
  SketchRange hull() const;

  /// The tree's interval, if it has just one.
  const Interval* only() const;

  // These two are called on the root, which alone changes the tree's height.
  void insert(const Interval& interval);
  void erase(const Interval& interval);

  void stab(const IntervalPoint& point, Visitor visit) const;

 private:
  struct Branch;

  std::size_t size() const { return ranges_.size(); }
  bool is_leaf() const;
  std::size_t count_up_to(const Interval& interval) const;
  void insert_below(const Interval& interval);
  void erase_below(const Interval& interval);
  void add(std::size_t index, SketchRange range, Branch branch);
  void remove(std::size_t index);
  void give_tail(std::size_t start, Node& receiver);
  void settle(std::size_t index);
  void summarize(std::size_t index);

  // The first column's hulls lie apart from the rest of each branch, since a search reads them all.
  std::vector<SketchRange> ranges_;
  std::vector<Branch> branches_;
};

struct IntervalSet::Node::Branch {
  SketchRange second{};
  /// Those that begin first and end last. In a leaf, both are the branch's own interval.
  const Interval* lowest = nullptr;
  const Interval* highest = nullptr;
  /// Neither is set in a leaf.
  std::unique_ptr<Node> child{};
  Occupancy occupancy{};
};

SketchRange IntervalSet::Node::hull() const {
  SketchRange hull = ranges_.front();
  for (const SketchRange range : ranges_) hull = join(hull, range);
  return hull;
}

const Interval* IntervalSet::Node::only() const {
  return size() == 1 ? branches_.front().lowest : nullptr;
}

void IntervalSet::Node::insert(const Interval& interval) {
  insert_below(interval);
  if (size() < split_size) return;
  auto former_root = std::make_unique<Node>(std::exchange(*this, {}));
  add(0, {}, {.child = std::move(former_root)});
  settle(0);
}

void IntervalSet::Node::erase(const Interval& interval) {
  erase_below(interval);
  if (size() > 1 || is_leaf()) return;
  Node next_root = std::move(*branches_.front().child);
  *this = std::move(next_root);
}

void IntervalSet::Node::stab(const IntervalPoint& point, Visitor visit) const {
  // Gathered without branching, since no predictor could guess where a point falls.
  std::uint32_t around = 0;
  static_assert(split_size <= 32);
  for (std::size_t index = size(); index-- > 0;) {
    around = 2 * around + (holds(ranges_[index], point.first) ? 1 : 0);
  }
  for (; around != 0; around &= around - 1) {
    const auto index = static_cast<std::size_t>(std::countr_zero(around));
    const Branch& branch = branches_[index];
    if (!holds(branch.second, point.second)) continue;
    if (point.first == ranges_[index].low && point.bytes < branch.lowest->low_bytes) continue;
    if (point.first == ranges_[index].high &&
        point.bytes > branch.highest->high_bytes.value_or(point.bytes)) {
      continue;
    }
    if (branch.child == nullptr) {
      visit(*branch.lowest);
    } else if (branch.occupancy.touches(ranges_[index], point.first)) {
      branch.child->stab(point, visit);
    }
  }
}

bool IntervalSet::Node::is_leaf() const {
  return branches_.empty() || branches_.front().child == nullptr;
}

/// The number of branches that don't begin after the interval.
std::size_t IntervalSet::Node::count_up_to(const Interval& interval) const {
  const auto end = std::ranges::partition_point(
      branches_, [&](const Branch& branch) { return !precedes(interval, *branch.lowest); });
  return static_cast<std::size_t>(end - branches_.begin());
}

void IntervalSet::Node::insert_below(const Interval& interval) {
  const std::size_t count = count_up_to(interval);
  if (is_leaf()) {
    add(count, interval.first, {interval.second, &interval, &interval});
    return;
  }
  const std::size_t index = count == 0 ? 0 : count - 1;
  branches_[index].child->insert_below(interval);
  settle(index);
}

void IntervalSet::Node::erase_below(const Interval& interval) {
  std::size_t index = count_up_to(interval) - 1;
  if (is_leaf()) {
    remove(index);
    return;
  }
  branches_[index].child->erase_below(interval);
  if (branches_[index].child->size() < merge_size) {
    if (index > 0) --index;
    branches_[index + 1].child->give_tail(0, *branches_[index].child);
    remove(index + 1);
  }
  settle(index);
}

void IntervalSet::Node::add(std::size_t index, SketchRange range, Branch branch) {
  const auto offset = static_cast<std::ptrdiff_t>(index);
  ranges_.insert(ranges_.begin() + offset, range);
  branches_.insert(branches_.begin() + offset, std::move(branch));
}

void IntervalSet::Node::remove(std::size_t index) {
  const auto offset = static_cast<std::ptrdiff_t>(index);
  ranges_.erase(ranges_.begin() + offset);
  branches_.erase(branches_.begin() + offset);
}

void IntervalSet::Node::give_tail(std::size_t start, Node& receiver) {
  move_tail(ranges_, start, receiver.ranges_);
  move_tail(branches_, start, receiver.branches_);
}

/// Brings a branch up to date after its child changed, and splits the child if it is full.
void IntervalSet::Node::settle(std::size_t index) {
  if (Node& child = *branches_[index].child; child.size() >= split_size) {
    auto upper_half = std::make_unique<Node>();
    child.give_tail(child.size() / 2, *upper_half);
    add(index + 1, {}, {.child = std::move(upper_half)});
    summarize(index + 1);
  }
  summarize(index);
}

void IntervalSet::Node::summarize(std::size_t index) {
  Branch& branch = branches_[index];
  const Node& child = *branch.child;
  ranges_[index] = child.hull();
  branch.occupancy = {ranges_[index], child.ranges_};
  branch.second = child.branches_.front().second;
  branch.lowest = child.branches_.front().lowest;
  branch.highest = nullptr;
  for (std::size_t inner = 0; inner < child.size(); ++inner) {
    const Branch& below = child.branches_[inner];
    branch.second = join(branch.second, below.second);
    if (child.ranges_[inner].high == ranges_[index].high &&
        (branch.highest == nullptr || ends_before(*branch.highest, *below.highest))) {
      branch.highest = below.highest;
    }
  }
}

IntervalSet::IntervalSet(const Interval& interval) : hull_(interval.first), only_(&interval) {}
IntervalSet::IntervalSet(IntervalSet&& other) noexcept = default;
IntervalSet::~IntervalSet() = default;

void IntervalSet::insert(const Interval& interval) {
  if (has_one()) {
    tree_ = std::make_unique<Node>();
    tree_->insert(*std::exchange(only_, nullptr));
  }
  tree_->insert(interval);
  hull_ = join(hull_, interval.first);
}

void IntervalSet::erase(const Interval& interval) {
  tree_->erase(interval);
  hull_ = tree_->hull();
  only_ = tree_->only();
  if (only_ != nullptr) tree_.reset();
}

void IntervalSet::stab_inside_hull(const IntervalPoint& point, Visitor visit) const {
  if (has_one()) {
    visit(*only_);
  } else {
    tree_->stab(point, visit);
  }
}

}  // namespace tuplegrid::browser
