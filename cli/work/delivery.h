#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "cli/work/process.h"
#include "tuplegrid/grid.h"

namespace tuplegrid::cli {

inline bool is_one_of(const Error& error, std::initializer_list<ErrorCode> codes) {
  return std::ranges::find(codes, error.code()) != codes.end();
}

/// Where a program's output goes.
struct Results {
  Space space;
  Definition definition;
};

/// A job in a worker's hands, from its lock to its end.
class Delivery {
 public:
  Delivery(const Grid& grid, Lock job, Duration lease);

  /// Runs the program, and completes or fails the job. A lost lock is told of, and is no error.
  /// Whatever else goes wrong is not the job's fault: it is handed back, and the error thrown.
  void carry_out(const Program& program, const std::optional<Results>& results, Guard::Place& place,
                 const std::stop_token& stop);

 private:
  /// Why the lock must have ended, as far as that shows without asking the grid.
  std::optional<std::string_view> loss() const;

  void complete(const std::optional<Results>& results, std::string_view output,
                const std::stop_token& stop);
  void fail_job(std::string_view reason);
  void tell(std::string_view news) const;

  const Grid& grid_;
  Lock job_;
  Duration lease_;
  std::uint64_t session_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace tuplegrid::cli
