#include <sqlite3.h>

#include "tests/durability/durability.h"

namespace tuplegrid::test {
namespace {

constexpr std::size_t page_bytes = 16384;
constexpr std::size_t log_header_bytes = 32;
constexpr std::size_t frame_header_bytes = 24;

enum class Moment : std::uint8_t { stopped, running, running_after_a_crash };

void PrintTo(Moment when, std::ostream* out) {
  constexpr std::array names{"stopped", "running", "running_after_a_crash"};
  *out << names.at(static_cast<std::size_t>(when));
}

/// A folder with a checkpoint, later records, records that span pages, and unused pages.
class Damage : public Durability, public testing::WithParamInterface<Moment> {
 protected:
  Damage() {
    fill(Grid::open(folder).create("items", item_fields), 1, 30);
    force_checkpoint(folder);
    run(12, GetParam() == Moment::stopped);
    // The log then has new frames in front of old ones.
    if (GetParam() == Moment::running_after_a_crash) lay_out(folder, whole), run(3, false);
  }

  void run(int commits, bool stops) {
    Grid grid = Grid::open(folder);
    for (Id id = 0; id < commits; ++id) {
      grid.space("items").put({{"id", id}, {"colour", std::string(id == 2 ? 20'000 : 500, '.')}});
    }
    told = contents_of(grid);
    if (stops) grid.close();
    whole = files_in(folder);
  }

  /// Whether the grid refused these files, and left them alone. Otherwise it must be whole.
  bool is_refused(const Files& files) {
    lay_out(folder, files);
    std::optional<Grid> grid;
    try {
      grid = Grid::open(folder);
    } catch (const Error& error) {
      EXPECT_TRUE(is_error(error, ErrorCode::damaged, folder.string()));
      EXPECT_TRUE(files_in(folder) == files) << "the files were changed after: " << error.what();
      return true;
    }
    EXPECT_EQ(contents_of(*grid), told);
    const Tuple added{{"id", -1}, {"colour", std::string(3 * page_bytes, '+')}};
    EXPECT_NO_THROW({
      const Version version = grid->space("items").put(added);
      grid->close();
      grid = Grid::open(folder);
      EXPECT_EQ(grid->space("items").take(-1).value().version(), version);
      EXPECT_EQ(contents_of(*grid), told);
    });
    return false;
  }

  /// Every byte of the file's own header, and random ones: in the headers and at the ends of its
  /// pages, where their structure is, and anywhere.
  std::vector<std::size_t> places_in(const std::string& name) {
    const std::size_t size = whole.at(name).size();
    const bool is_log = name.ends_with("-wal");
    const std::size_t start = is_log ? log_header_bytes : 0;
    const std::size_t stride = page_bytes + (is_log ? frame_header_bytes : 0);
    std::vector<std::size_t> places;
    for (std::size_t at = 0; at < std::min<std::size_t>(size, is_log ? 56 : 112); ++at) {
      places.push_back(at);
    }
    for (int turn = 0; turn < 20 && size > stride; ++turn) {
      const std::size_t page = start + below((size - start) / stride) * stride;
      places.insert(places.end(), {page + below(32), page + stride - 1 - below(300), below(size)});
    }
    return places;
  }

  Files whole;
  Contents told;
};

INSTANTIATE_TEST_SUITE_P(, Damage,
                         testing::Values(Moment::stopped, Moment::running,
                                         Moment::running_after_a_crash),
                         testing::PrintToStringParamName());

TEST_P(Damage, NoneIsNotRefused) {
  EXPECT_EQ(whole.contains("journal.db-wal"), GetParam() != Moment::stopped);
  EXPECT_FALSE(is_refused(whole));
}

TEST_P(Damage, FlippedBitsAreHarmlessOrRefused) {
  for (const auto& [name, bytes] : whole) {
    int refusals = 0;
    for (const std::size_t at : places_in(name)) {
      const int bits = below(2) == 0 ? 1 << below(8) : 1 + below(255);
      SCOPED_TRACE(fmt::format("byte {} of {} xor {}", at, name, bits));
      Files files = whole;
      files[name][at] = static_cast<char>(bytes[at] ^ bits);
      refusals += is_refused(files) ? 1 : 0;
      if (HasFailure()) return;
    }
    EXPECT_GT(refusals, 0) << name;
  }
}

TEST_P(Damage, TruncationIsHarmlessOrRefused) {
  for (const auto& [name, bytes] : whole) {
    std::vector<std::size_t> sizes{0, 1, 20, 100, page_bytes, bytes.size() - 1};
    for (int turn = 0; turn < 5; ++turn) {
      sizes.insert(sizes.end(),
                   {below(bytes.size()), below(bytes.size()) / page_bytes * page_bytes});
    }
    for (const std::size_t size : sizes) {
      SCOPED_TRACE(fmt::format("{} cut to {} bytes", name, size));
      Files files = whole;
      files[name] = bytes.substr(0, size);
      EXPECT_TRUE(is_refused(files) || size > 0);
    }
  }
}

TEST_P(Damage, MissingFilesAreRefused) {
  for (const auto& [name, bytes] : whole) {
    SCOPED_TRACE(name);
    Files others = whole;
    others.erase(name);
    EXPECT_TRUE(is_refused(others));
    EXPECT_TRUE(is_refused({{name, bytes}}));
  }
}

TEST_P(Damage, FilesOfAnotherGridAreRefused) {
  const Grid other = Grid::open(place / "other");
  for (Id id = 0; id < 100; ++id) fill(other.create("items", item_fields), id, id);
  for (const auto& [name, bytes] : files_in(place / "other")) {
    SCOPED_TRACE(name);
    Files files = whole;
    files[name] = bytes;
    EXPECT_TRUE(is_refused(files));
  }
}

TEST_P(Damage, ANewerFormatIsRefusedByName) {
  lay_out(folder, whole);
  sqlite3* database = nullptr;
  ASSERT_EQ(sqlite3_open((folder / "journal.db").c_str(), &database), SQLITE_OK);
  sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, GetParam() != Moment::stopped,
                    nullptr);
  EXPECT_EQ(sqlite3_exec(database,
                         "PRAGMA locking_mode = EXCLUSIVE; PRAGMA user_version = 1000;"
                         "ALTER TABLE head RENAME TO something_new",
                         nullptr, nullptr, nullptr),
            SQLITE_OK);
  sqlite3_close(database);
  EXPECT_TRUE(is_refused(files_in(folder)));
  EXPECT_ERROR(damaged, "format version 1000", Grid::open(folder));
}

}  // namespace
}  // namespace tuplegrid::test
