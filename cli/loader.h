#pragma once

#include <cstdint>
#include <deque>
#include <future>
#include <vector>

#include "tuplegrid/space.h"

namespace tuplegrid::cli {

/// Puts a stream of tuples in order, filling one batch while those before it travel.
/// Any call may fail for an earlier tuple that the grid refused, naming its line.
class Loader {
 public:
  explicit Loader(const Space& space, const PutOptions& options = {})
      : batch_(space.batch()), options_(options) {}

  /// `bytes` is the tuple's size, roughly.
  void put(TupleView tuple, std::uint64_t line, std::size_t bytes);

  /// Returns once every tuple so far is acknowledged.
  void finish();

  std::uint64_t acknowledged() const { return acknowledged_; }

 private:
  struct Sent {
    std::future<std::vector<Result>> results;
    std::vector<std::uint64_t> lines;
  };

  void send();
  void await_oldest();

  Batch batch_;
  PutOptions options_;
  std::size_t bytes_ = 0;
  std::vector<std::uint64_t> lines_;
  std::deque<Sent> sent_;
  std::uint64_t acknowledged_ = 0;
};

}  // namespace tuplegrid::cli
