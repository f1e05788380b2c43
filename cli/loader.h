#pragma once

#include <cstdint>
#include <future>
#include <vector>

#include "tuplegrid/space.h"

namespace tuplegrid::cli {

/// Puts a stream of tuples in order, filling one batch while the one before it travels.
/// Any call may fail for an earlier tuple that the grid refused, naming its line.
class Loader {
 public:
  explicit Loader(const Space& space) : batch_(space.batch()) {}

  /// `bytes` is the tuple's size, roughly.
  void put(TupleView tuple, std::uint64_t line, std::size_t bytes);

  /// Returns once every tuple so far is acknowledged.
  void finish();

  std::uint64_t acknowledged() const { return acknowledged_; }

 private:
  void send();
  void await_sent();

  Batch batch_;
  std::size_t bytes_ = 0;
  std::vector<std::uint64_t> lines_;
  std::vector<std::uint64_t> sent_lines_;
  std::future<std::vector<Result>> sent_;
  std::uint64_t acknowledged_ = 0;
};

}  // namespace tuplegrid::cli
