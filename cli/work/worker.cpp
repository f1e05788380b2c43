#include "cli/work/worker.h"

#include <future>
#include <mutex>

#include "cli/interruption.h"

namespace tuplegrid::cli {
namespace {

using namespace std::chrono_literals;

constexpr Duration pause_in_outage = 100ms;
constexpr Duration pause_between_looks = 100ms;
// For browsers to close, and for what they were given meanwhile to be handed back.
constexpr Duration time_to_leave = 1s;

}  // namespace

Worker::Worker(WorkOrder order, const Arguments& arguments)
    : order_(std::move(order)),
      attachment_(arguments,
                  {.session_timeout = order_.session_timeout,
                   // The commands have better use for the processors.
                   .poll = no_wait,
                   .log = write_message,
                   .on_session_lost = [this] {
                     say("The session has ended, and with it its locks. Going on with a new one.");
                     has_told_of_outage_ = false;
                   }}) {}

void Worker::run(const Guard& guard) {
  // Commands that print to a closed pipe would fail job after job.
  const auto causes =
      order_.results ? Interruption::Causes::signals : Interruption::Causes::signals_or_reader_gone;
  std::promise<void> all_ended;
  const Interruption interruption([this, ended = all_ended.get_future().share()] { stop(ended); },
                                  causes);
  std::exception_ptr failure;
  std::once_flag first_failure;
  const auto stopping_on_failure = [&](const auto& action) {
    try {
      action();
    } catch (const std::exception&) {
      std::call_once(first_failure, [&] { failure = std::current_exception(); });
      stop_.request_stop();
    }
  };
  std::vector<std::jthread> threads;
  stopping_on_failure([&] {
    for (Guard::Place& place : guard.places()) {
      threads.emplace_back(stopping_on_failure, [&] { work_through_outages(place); });
    }
  });
  threads.clear();
  all_ended.set_value();
  if (failure) std::rethrow_exception(failure);
}

void Worker::stop(const std::shared_future<void>& all_ended) {
  stop_.request_stop();
  if (std::unique_lock idle(busy_, std::try_to_lock); !idle) {
    say("Finishing the running jobs. The same signal again ends them.");
    idle.lock();
  }
  // Calls that are still waiting then wait for a server that is away, and only this ends them.
  if (all_ended.wait_for(time_to_leave) == std::future_status::timeout) grid_.close();
}

void Worker::work_through_outages(Guard::Place& place) {
  using enum ErrorCode;
  while (!stop_.stop_requested()) {
    bool has_found_spaces = false;
    try {
      const Space jobs = grid_.space(order_.space);
      const std::optional<Results> results = find_results(jobs);
      has_found_spaces = true;
      return work(jobs, results, place);
    } catch (const Error& error) {
      // A new grid, or a drop and a create, may have brought a space of the same name.
      if (error.code() == no_such_space && has_found_spaces) continue;
      if (is_one_of(error, {session_lost, outcome_unknown, lock_lost, closed})) continue;
      if (!is_one_of(error, {unavailable, disk_failed})) throw;
      if (stop_.stop_requested()) return;
      if (!has_told_of_outage_.exchange(true)) say("Waiting for the grid: {}", error.what());
      std::this_thread::sleep_for(pause_in_outage);
    }
  }
}

std::optional<Results> Worker::find_results(const Space& jobs) const {
  if (!order_.results) return std::nullopt;
  const Space space = grid_.space(*order_.results);
  Results results{space, space.definition()};
  if (results.definition.options.is_volatile && !jobs.definition().options.is_volatile) {
    fail("{} is volatile and {} is not, so a restart would lose the results of completed jobs",
         space.name(), jobs.name());
  }
  return results;
}

void Worker::work(const Space& jobs, const std::optional<Results>& results, Guard::Place& place) {
  LockBrowser browser = jobs.lock_browser(order_.filter, order_.browsing);
  const std::stop_callback on_stop(stop_.get_token(), [&] { browser.close(); });
  bool has_looked = false;
  while (!stop_.stop_requested()) {
    const Duration wait = !order_.until_empty ? forever
                          : has_looked        ? pause_between_looks
                                              : no_wait;
    std::optional<Lock> job = browser.next(wait);
    has_looked = !job;
    if (!job) {
      if (order_.until_empty && !jobs.query(order_.filter, {.limit = 1}).next()) return;
      continue;
    }
    has_told_of_outage_ = false;
    const std::shared_lock running(busy_);
    if (stop_.stop_requested()) return job->release();
    Delivery(grid_, std::move(*job), order_.browsing.lease.value_or(forever))
        .carry_out(order_.program, results, place, stop_.get_token());
  }
}

}  // namespace tuplegrid::cli
