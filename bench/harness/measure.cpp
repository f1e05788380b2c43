#include "bench/harness/measure.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <future>
#include <thread>

namespace tuplegrid::bench {
namespace {

double in_microseconds(Seconds time) { return time.count() * 1e6; }

Seconds cpu_time(pid_t process) {
  clockid_t clock{};
  timespec time{};
  require(clock_getcpuclockid(process, &clock) == 0 && clock_gettime(clock, &time) == 0,
          "the server has ended");
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

Meter::Meter(ServerId server) : server_(server), start_(now()) {}

void Meter::pause() {
  earlier_ = total();
  start_.reset();
}

void Meter::resume() { start_ = now(); }

Seconds Meter::elapsed() const { return total().time; }

Sample Meter::rate(std::uint64_t operations) const {
  return sample(static_cast<double>(operations) / elapsed().count(), operations);
}

Sample Meter::load() const {
  const Reading spent = total();
  return {100 * (spent.client + spent.server) / spent.time};
}

Sample Meter::latency(std::vector<Seconds> times, double quantile) const {
  require(!times.empty(), "no call was timed");
  Sample result = sample(0, times.size());
  std::ranges::sort(times);
  result.value = in_microseconds(
      times[static_cast<std::size_t>(quantile * static_cast<double>(times.size()))]);
  result.worst_microseconds = in_microseconds(times.back());
  return result;
}

Meter::Reading Meter::now() const {
  return {Clock::now().time_since_epoch(), cpu_time(0), server_ ? cpu_time(*server_) : Seconds()};
}

Meter::Reading Meter::total() const {
  if (!start_) return earlier_;
  const Reading end = now();
  return {earlier_.time + (end.time - start_->time),
          earlier_.client + (end.client - start_->client),
          earlier_.server + (end.server - start_->server)};
}

Sample Meter::sample(double value, std::uint64_t operations) const {
  const Reading spent = total();
  Sample result{value,
                in_microseconds(spent.client + spent.server) / static_cast<double>(operations)};
  if (server_) result.server_share = spent.server / spent.time;
  return result;
}

std::uint64_t repeat_for(Seconds length, const std::function<std::uint64_t()>& step) {
  const auto end = Clock::now() + length;
  std::uint64_t operations = 0;
  while (Clock::now() < end) operations += step();
  return operations;
}

Sample measure_rate(Seconds length, ServerId server, const std::function<std::uint64_t()>& step) {
  const Meter meter(server);
  return meter.rate(repeat_for(length, step));
}

std::function<Sample()> timing_of(Seconds length, ServerId server, Step step) {
  return [=, step = std::move(step), turn = std::int64_t{0}]() mutable {
    const std::int64_t first = turn;
    return measure_rate(length, server, [&] {
      // Ever more, until reading the clock doesn't count.
      const std::int64_t turns = std::min<std::int64_t>(1 + (turn - first) / 8, 256);
      for (std::int64_t done = 0; done < turns; ++done) step(turn++);
      return turns;
    });
  };
}

Sample measure_latency(Seconds length, ServerId server, const std::function<Seconds()>& step) {
  std::vector<Seconds> times;
  const Meter meter(server);
  repeat_for(length, [&] {
    times.push_back(step());
    return 1;
  });
  return meter.latency(std::move(times), 0.5);
}

Sample measure_idling(Seconds length, ServerId server) {
  const Meter meter(server);
  std::this_thread::sleep_for(length);
  return meter.load();
}

std::uint64_t sum_over_threads(std::size_t threads,
                               const std::function<std::uint64_t(std::size_t)>& work) {
  std::vector<std::future<std::uint64_t>> results;
  for (std::size_t thread = 0; thread < threads; ++thread) {
    results.push_back(std::async(std::launch::async, work, thread));
  }
  std::uint64_t sum = 0;
  for (auto& result : results) sum += result.get();
  return sum;
}

void Tally::add() {
  std::unique_lock lock(mutex_);
  if (++count_ == expected_) reached_.notify_one();
}

void Tally::await(std::uint64_t expected) {
  std::unique_lock lock(mutex_);
  expected_ = expected;
  reached_.wait_for(lock, std::chrono::minutes(1), [&] { return count_ >= expected; });
  if (count_ != expected) {
    throw std::runtime_error(fmt::format("{} were delivered, not {}", count_, expected));
  }
}

}  // namespace tuplegrid::bench
