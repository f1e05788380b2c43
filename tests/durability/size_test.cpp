#include "tests/durability/durability.h"

namespace tuplegrid::test {
namespace {

constexpr std::size_t slack_bytes = 256 << 10;
constexpr std::size_t most_log_bytes = 16 << 20;

class FolderSize : public OnShards {
 protected:
  std::size_t file_bytes() const { return file_size(folder / "journal.db"); }

  /// Puts each row once, and notes how large the files get.
  void overwrite(Id rows, std::size_t row_bytes, std::size_t batch_rows) {
    const std::string text(row_bytes, '.');
    Batch batch = items.batch();
    for (Id id = 0; id < rows; ++id) {
      if (batch.put({{"id", id}, {"colour", text}}).size() < batch_rows) continue;
      run_all(batch);
      peak_bytes = std::max(peak_bytes, file_bytes());
      ASSERT_LE(file_size(folder / "journal.db-wal"), most_log_bytes);
    }
  }

  void expect_within_bounds(Id rows, std::size_t row_bytes, std::size_t batch_rows) {
    for (int pass = 0; pass < 8; ++pass) overwrite(rows, row_bytes, batch_rows);
    const double ratio = static_cast<double>(peak_bytes) / static_cast<double>(rows * row_bytes);
    RecordProperty("ratio", fmt::format("{:.2}", ratio));
    EXPECT_LT(ratio, 4);
  }

  bool shrinks_to(std::size_t live_bytes) const {
    return eventually([&] { return file_bytes() <= 3.5 * live_bytes + 2 * slack_bytes; });
  }

  Grid grid = open_folder(folder, {.shards = shards, .slack_bytes = slack_bytes});
  Space items = grid.create("items", item_fields);
  std::size_t peak_bytes = 0;
};

ON_ONE_AND_THREE_SHARDS(FolderSize);

TEST_P(FolderSize, StaysNearThreeTimesTheDataUnderOverwrites) {
  expect_within_bounds(4000, 2000, 50);
}

TEST_P(FolderSize, DoesSoWithRecordsThatFillPagesBadly) { expect_within_bounds(400, 4100, 1); }

TEST_P(FolderSize, FollowsADrain) {
  for (int pass = 0; pass < 3; ++pass) overwrite(2000, 4000, 50);
  ASSERT_GT(file_bytes(), 2000 * 4000);
  for (const Id left : {1300, 500, 0}) {
    items.clear({"id >= ?", left});
    EXPECT_TRUE(shrinks_to(left * 4000)) << file_bytes() << " bytes for " << left << " rows";
  }
}

TEST_P(FolderSize, FollowsADrop) {
  overwrite(2000, 4000, 50);
  ASSERT_GT(file_bytes(), 1000 * 4000);
  grid.drop("items");
  EXPECT_TRUE(shrinks_to(0)) << file_bytes();
}

}  // namespace
}  // namespace tuplegrid::test
