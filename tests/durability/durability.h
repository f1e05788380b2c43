#pragma once

// The fixture and the vocabulary of the tests of what a data folder promises.

#include <filesystem>

#include "tests/contract/contract.h"

namespace tuplegrid::test {

namespace fs = std::filesystem;

/// The bytes of each file, by its name.
using Files = std::map<std::string, std::string>;

std::string read_file(const fs::path& path);
void write_file(const fs::path& path, std::string_view bytes);
Files files_in(const fs::path& folder);

/// Makes a folder of just these files.
void lay_out(const fs::path& folder, const Files& files);

/// All that a grid keeps, but for the order of its entries.
struct Contents {
  std::vector<Definition> definitions;
  /// Each with its space, key, version, delivery count and tuple.
  Lines entries;
  bool operator==(const Contents&) const = default;
};

void PrintTo(const Contents& contents, std::ostream* out);

/// Leaves out the entries of volatile spaces.
Contents contents_of(const Grid& grid);

/// How a test opens a folder.
struct Opening {
  std::size_t shards = 1;
  /// So little that checkpoints follow each other closely.
  std::uint64_t slack_bytes = 32 << 10;
  std::string vfs{};
  Log log = [](std::string_view) {};
};

Grid open_folder(const fs::path& folder, const Opening& opening = {});

/// What the journal of a folder that isn't in use shows of checkpoints.
struct CheckpointTraces {
  /// It rises when one is complete.
  std::uint64_t first_record = 1;
  /// Each shard writes one when it starts its part.
  std::size_t outlines = 0;
};

CheckpointTraces checkpoint_traces(const fs::path& folder);

/// Has all the data of a folder that isn't in use written again by a checkpoint.
void force_checkpoint(const fs::path& folder, std::size_t shards = 1);

/// Gives a test a place for its files, and random numbers from `--gtest_random_seed`.
class Durability : public testing::Test {
 protected:
  Durability();
  ~Durability() override;

  std::size_t below(std::size_t limit) { return random() % limit; }

  Watchdog watchdog;
  const int seed = testing::UnitTest::GetInstance()->random_seed();
  const testing::ScopedTrace seed_trace{__FILE__, __LINE__, fmt::format("seed {}", seed)};
  std::mt19937_64 random{static_cast<std::uint64_t>(seed)};
  const fs::path place;
  /// It doesn't exist yet.
  const fs::path folder = place / "data";
};

class OnShards : public Durability, public testing::WithParamInterface<std::size_t> {
 protected:
  const std::size_t shards = GetParam();
};

#define ON_ONE_AND_THREE_SHARDS(Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(1, 3), testing::PrintToStringParamName())

}  // namespace tuplegrid::test
