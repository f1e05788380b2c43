#pragma once

#include <mutex>

#include "tests/durability/durability.h"

namespace tuplegrid::test {

/// Each id is put once, and the ids of one stream are put one after another, rising.
enum Stream : std::uint8_t {
  kept,   ///< Never removed.
  jobs,   ///< Removed by TAKE and LOCK browsers.
  keyed,  ///< Removed by key.
};

/// What clients were told of two spaces, over any number of failures and restarts: `facts`, whose
/// entries never change, and `counters`, whose counts only rise. Being told by an acknowledgement
/// or by a read binds the grid alike. Thread-safe.
class History {
 public:
  static void create_spaces(const Grid& grid);
  static Tuple fact(Id id, Stream stream);

  /// The id of a fact that is about to be put.
  Id new_fact(Stream stream);

  /// The version is 0 where the answer didn't show it.
  void exists(Id id, Version version = 0, std::uint32_t deliveries = 0);
  void exists(const Entry& entry);
  void is_gone(Id id);
  void may_be_gone(Id id);
  void some_job_may_be_gone();

  /// It is gone, and this caller alone has it.
  void was_received(Id id);

  void counted(Id counter, std::int64_t count, Version version);

  /// Expects the grid to agree with all that was told, and then takes its state as told too. No
  /// write may be under way, and the disk must be working.
  void audit(const Grid& grid);

 private:
  struct Fate {
    Stream stream;
    bool existed = false;
    bool may_be_gone = false;
    bool is_gone = false;
    bool was_received = false;
    Version version = 0;
    std::uint32_t deliveries = 0;
  };

  void audit_facts(const Space& facts);
  void audit_counters(const Space& counters);

  std::recursive_mutex mutex_;
  Id last_id_ = 0;
  std::map<Id, Fate> fates_;
  std::size_t jobs_in_doubt_ = 0;
  std::map<Id, std::pair<std::int64_t, Version>> counts_;
};

}  // namespace tuplegrid::test
