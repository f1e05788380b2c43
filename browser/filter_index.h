#pragma once

#include <cstddef>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/filter/predicate.h"
#include "tuplegrid/error.h"

namespace tuplegrid::browser {

/// What follows a filter. The index only keeps pointers to them.
class Subscriber;

class BoxTable;
class ConstraintRanking;

/// Finds the subscribers whose filters a write concerns, without visiting the others.
class FilterIndex {
  struct SharedFilter;

 public:
  /// Keeps a subscriber in the index, which must outlive it. Ending one takes constant or
  /// logarithmic time, however many share its filter.
  class Subscription {
   public:
    Subscription() = default;
    Subscription(Subscription&& other) noexcept;
    Subscription& operator=(Subscription&& other) noexcept;
    ~Subscription();

   private:
    friend class FilterIndex;
    void end();

    FilterIndex* index_ = nullptr;
    SharedFilter* filter_ = nullptr;
    std::list<Subscriber*>::iterator place_{};
  };

  struct Match {
    Subscriber* subscriber;
    bool before;  ///< The old row matches.
    bool after;   ///< The new row matches.
    /// Set if the filter failed on either row. It lasts until the next `find`.
    const Error* failure;
    /// The filter is too costly to run during a write, so the two above only say what may match.
    /// The subscriber must ask the predicate later, in its own time.
    bool is_open = false;
  };

  FilterIndex();
  ~FilterIndex();

  [[nodiscard]] Subscription subscribe(std::shared_ptr<const engine::Predicate> predicate,
                                       Subscriber* subscriber);

  bool empty() const { return filters_.empty(); }

  /// Starts to load what `find` will need for this row.
  void prefetch(engine::Row row) const;

  /// Appends one Match for each subscriber whose filter matches, or fails on, either row. Either
  /// row may be none, and both may be the same. Doesn't throw.
  void find(engine::Row before, engine::Row after, std::vector<Match>& matches);

 private:
  struct FiledBox;

  /// An identity after its hash, which settles nearly every comparison.
  using FilterKey = std::pair<std::size_t, std::string_view>;

  static FilterKey key_of(std::string_view identity);
  void join_family(SharedFilter& filter);
  void file(SharedFilter& filter);
  void unfile(const SharedFilter& filter);
  BoxTable& table_for(const engine::Box& box);
  void drop(SharedFilter& filter);
  void check(const FiledBox& filed, engine::Row before, engine::Row after);
  void judge(SharedFilter& filter, engine::Row row, bool is_after);
  bool evaluate(SharedFilter& filter, engine::Row row);

  // A tree, since a hash table of this size would pause to grow.
  std::map<FilterKey, std::unique_ptr<SharedFilter>> filters_;
  std::vector<std::unique_ptr<BoxTable>> tables_;
  /// A filter that every row matches, as a plain queue's does, needs no table.
  SharedFilter* catch_all_ = nullptr;
  std::unique_ptr<ConstraintRanking> ranking_;
  /// The filters that have a box around a row of the `find` under way.
  std::vector<SharedFilter*> reached_;
  std::forward_list<Error> failures_;
};

}  // namespace tuplegrid::browser
