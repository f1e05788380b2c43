#pragma once

#include <mutex>

#include "tests/durability/durability.h"

namespace tuplegrid::test {

/// Each id is put once, and the ids of one stream are put one after another, rising.
enum Stream : std::uint8_t {
  kept,   ///< Never removed.
  jobs,   ///< Removed by TAKE and LOCK browsers.
  keyed,  ///< Removed by key.
  /// Never removed, and each put by the transaction that makes its transfer.
  optimistic_receipts,
  pessimistic_receipts,
};

inline constexpr Id account_count = 6;

/// The transfer that a receipt stands for. Accounts start at 0.
struct Transfer {
  explicit Transfer(Id receipt)
      : from(receipt % account_count),
        to((from + 1 + receipt / account_count % (account_count - 1)) % account_count),
        amount(receipt) {}

  Id from;
  Id to;
  std::int64_t amount;
};

/// What clients were told, over any number of failures and restarts, of `facts`, whose entries
/// never change, `counters`, whose counts only rise, and `accounts`. Being told by an
/// acknowledgement or by a read binds the grid alike. Thread-safe.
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
  void audit_accounts(const Space& accounts) const;

  std::recursive_mutex mutex_;
  Id last_id_ = 0;
  std::map<Id, Fate> fates_;
  std::size_t jobs_in_doubt_ = 0;
  std::map<Id, std::pair<std::int64_t, Version>> counts_;
};

}  // namespace tuplegrid::test
