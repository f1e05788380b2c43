#pragma once

// The contract suite says what every grid promises, through the public API alone, and runs on each
// deployment. This header has its fixture and its vocabulary.

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "tests/contract/deployment.h"
#include "tests/contract/waiting.h"
#include "tuplegrid/tuplegrid.h"

namespace tuplegrid {

void PrintTo(ErrorCode code, std::ostream* out);
void PrintTo(EventKind kind, std::ostream* out);
void PrintTo(const Entry& entry, std::ostream* out);
void PrintTo(const Definition& definition, std::ostream* out);

}  // namespace tuplegrid

namespace tuplegrid::test {

using Id = std::int64_t;
using Ids = std::vector<Id>;
using Lines = std::vector<std::string>;
using Results = std::vector<Result>;

/// A tuple of the space `items`.
struct Item {
  Id id = 0;
  std::optional<std::int64_t> size{};
  std::optional<std::string> colour{};
  std::optional<double> weight{};
  bool operator==(const Item&) const = default;
};
TUPLEGRID_RECORD(Item, id, size, colour, weight)

inline constexpr std::string_view item_fields =
    "id INTEGER PRIMARY KEY, size INTEGER, colour TEXT, weight DOUBLE";

void PrintTo(const Item& item, std::ostream* out);
void PrintTo(const DeploymentTraits& traits, std::ostream* out);

/// Ends the program if a test hangs, and names the test.
class Watchdog {
 public:
  Watchdog();

 private:
  std::jthread thread_;
};

class Contract : public testing::TestWithParam<DeploymentTraits> {
 protected:
  /// Strictly oldest first on one shard. On several, the same entries in any order.
  static testing::AssertionResult oldest_first(const Ids& got, const Ids& expected);

  Watchdog watchdog;
  std::unique_ptr<Deployment> deployment = deploy(GetParam().kind);
  Grid grid = deployment->connect();
  Space items = grid.create("items", item_fields);
};

std::vector<DeploymentTraits> served_deployments();

#define CONTRACT_SUITE_ON(Suite, chosen) \
  using Suite = Contract;                \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(chosen), testing::PrintToStringParamName())
#define CONTRACT_SUITE(Suite) CONTRACT_SUITE_ON(Suite, deployments)

testing::AssertionResult is_error(const std::optional<Error>& error, ErrorCode code,
                                  std::string_view words = "");

/// Expects an Error with this code, and with these words in its message.
#define EXPECT_ERROR(code, words, ...)                                     \
  do {                                                                     \
    std::optional<Error> thrown;                                           \
    try {                                                                  \
      static_cast<void>(__VA_ARGS__);                                      \
    } catch (const Error& caught) {                                        \
      thrown = caught;                                                     \
    }                                                                      \
    EXPECT_TRUE(is_error(thrown, ErrorCode::code, words)) << #__VA_ARGS__; \
  } while (false)

/// Runs the batch, and throws the first error among its results.
Results run_all(Batch& batch);

/// Puts the items `first` to `last` in that order, each with its id as its size.
void fill(const Space& space, Id first, Id last);

/// Both ends are in this process. A sanitizer has a heap of its own, which this doesn't see.
std::size_t heap_bytes();

Ids from_to(Id first, Id last);
Ids sorted(Ids ids);

/// These throw if there is no entry.
Item item_of(const std::optional<Entry>& entry);
Id id_of(const std::optional<Entry>& entry);
Id id_of(const std::optional<Lock>& lock);

Ids ids_of(const std::vector<Entry>& entries);
Ids ids_of(const std::vector<Lock>& locks);
Ids ids_of(Cursor cursor);

/// The ids that match, in rising order.
Ids matching(const Space& space, const Filter& filter = {});

/// The ids that the browser gives without waiting, in its order.
Ids drain(Browser& browser);

/// Takes an entry from a new LOCK browser, and throws if none comes.
Lock lock_next(const Space& space, const BrowserOptions& options = {});

/// How many of a space's entries are in each state.
struct Counts {
  std::uint64_t ready = 0;
  std::uint64_t delayed = 0;
  std::uint64_t locked = 0;
  std::uint64_t undeliverable = 0;
  bool operator==(const Counts&) const = default;
};
void PrintTo(const Counts& counts, std::ostream* out);
Counts counts_of(const Grid& grid, std::string_view name);

/// An event on an item, by id and size: "synced", "put 7=25", "leave 7=35 was 25".
std::string brief(const Event& event);

/// The next `count` events in brief, or fewer if they don't come.
Lines next_events(EventBrowser& events, std::size_t count);

}  // namespace tuplegrid::test
