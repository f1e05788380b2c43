#pragma once

#include <atomic>
#include <future>
#include <optional>
#include <shared_mutex>
#include <stop_token>
#include <string>

#include "cli/cluster/settings.h"
#include "cli/work/delivery.h"

namespace tuplegrid::cli {

struct WorkOrder {
  std::string space;
  std::string filter;
  BrowserOptions browsing;
  std::optional<std::string> results{};
  bool until_empty;
  Duration session_timeout;
  Program program;
};

/// Does jobs on a thread for each of the guard's places. Each thread has a LOCK browser of its own,
/// and asks it for a job only while it has none.
class Worker {
 public:
  /// Connects to, or joins, the grid that the arguments name.
  Worker(WorkOrder order, const Arguments& arguments);

  /// Returns after a signal, or once nothing is left if the order says so. A failure that isn't an
  /// outage's or a job's is thrown when the running jobs have ended.
  void run(const Guard& guard);

 private:
  void stop(const std::shared_future<void>& all_ended);
  void work_through_outages(Guard::Place& place);
  std::optional<Results> find_results(const Space& jobs) const;
  void work(const Space& jobs, const std::optional<Results>& results, Guard::Place& place);

  WorkOrder order_;
  std::stop_source stop_;
  /// Shared by the running jobs.
  std::shared_mutex busy_;
  std::atomic<bool> has_told_of_outage_ = false;
  Attachment attachment_;
  Grid& grid_ = attachment_.grid();
};

}  // namespace tuplegrid::cli
