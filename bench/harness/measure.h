#pragma once

#include <sys/types.h>

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tuplegrid::bench {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// A wrong result fails the benchmark, so that no figure comes of it.
inline void require(bool holds, std::string_view complaint) {
  if (!holds) throw std::runtime_error(std::string(complaint));
}

/// One run of one side.
struct Sample {
  /// In the benchmark's unit.
  double value = 0;
  /// The client's and the server's time together, for each operation.
  std::optional<double> cpu_microseconds{};
  /// How much of its core the server used. Near 1, the client wasn't what limited it.
  std::optional<double> server_share{};
  std::optional<double> worst_microseconds{};
};

/// The process of the server that does a side's work, if it isn't embedded.
using ServerId = std::optional<pid_t>;

/// Adds up time and CPU time while it runs, which it does from the start.
class Meter {
 public:
  explicit Meter(ServerId server = {});

  void pause();
  void resume();
  Seconds elapsed() const;

  /// Operations a second.
  Sample rate(std::uint64_t operations) const;

  /// The client's and the server's CPU time, in percent of one core.
  Sample load() const;

  /// A quantile of the times, in microseconds.
  Sample latency(std::vector<Seconds> times, double quantile) const;

 private:
  struct Reading {
    Seconds time{};
    Seconds client{};
    Seconds server{};
  };

  Reading now() const;
  Reading total() const;
  Sample sample(double value, std::uint64_t operations) const;

  ServerId server_;
  Reading earlier_;
  std::optional<Reading> start_;
};

/// Repeats `step`, which gives the number of operations that it did, and gives their sum.
std::uint64_t repeat_for(Seconds length, const std::function<std::uint64_t()>& step);

Sample measure_rate(Seconds length, ServerId server, const std::function<std::uint64_t()>& step);

/// One call of a series, which is told how many came before.
using Step = std::function<void(std::int64_t turn)>;

/// Gives runs that time steps of nanoseconds as well as steps of seconds. Each run goes on counting
/// turns where the last one stopped.
std::function<Sample()> timing_of(Seconds length, ServerId server, Step step);

/// The median of the times that `step` gives.
Sample measure_latency(Seconds length, ServerId server, const std::function<Seconds()>& step);

/// The load while this thread sleeps.
Sample measure_idling(Seconds length, ServerId server);

template <class Work>
Seconds time_of(const Work& work) {
  const Clock::time_point start = Clock::now();
  work();
  return Clock::now() - start;
}

/// Runs `work(0)`, `work(1)`… on a thread each, and gives the sum of their results.
std::uint64_t sum_over_threads(std::size_t threads,
                               const std::function<std::uint64_t(std::size_t)>& work);

/// Counts what other threads deliver.
class Tally {
 public:
  void add();

  /// Throws if the count passes `expected`, or doesn't reach it within a minute.
  void await(std::uint64_t expected);

 private:
  std::mutex mutex_;
  std::condition_variable reached_;
  std::uint64_t count_ = 0;
  std::uint64_t expected_ = 0;
};

}  // namespace tuplegrid::bench
