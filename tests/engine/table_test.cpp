#include "engine/table.h"

#include <gtest/gtest.h>

#include <array>
#include <map>
#include <random>

#include "engine/filter/declaration.h"

namespace tuplegrid::engine {
namespace {

std::shared_ptr<const Schema> schema_of(std::string_view fields) {
  Definition definition = parse_declaration(fields);
  definition.name = "t";
  return std::make_shared<const Schema>(definition);
}

class TableTest : public testing::Test {
 protected:
  Row row(std::int64_t id, const std::string& text = "") {
    scratch_.clear();
    return append_row(scratch_, std::array<ValueView, 2>{id, text});
  }
  KeyRef key(Row within) const { return KeyRef::within(within, *schema_); }

  void put(std::int64_t id, const std::string& text) {
    const Row given = row(id, text);
    Stored* stored = table_.find(key(given));
    stored != nullptr ? table_.replace(key(given), *stored, given)
                      : table_.insert(key(given), given, 0, 0);
  }
  bool erase(std::int64_t id) {
    const KeyRef wanted = key(row(id));
    Stored* stored = table_.find(wanted);
    if (stored != nullptr) table_.erase(wanted, *stored);
    return stored != nullptr;
  }

  std::shared_ptr<const Schema> schema_ = schema_of("id INTEGER PRIMARY KEY, note TEXT");
  Table table_{schema_};
  Buffer scratch_;
};

TEST_F(TableTest, AgreesWithAMapWhileRowsGrowShrinkAndGo) {
  constexpr unsigned seed = 7;
  SCOPED_TRACE(seed);
  std::mt19937 random(seed);
  std::map<std::int64_t, std::string> model;
  for (int step = 0; step < 120'000; ++step) {
    const std::int64_t id = random() % 20'000;
    // It fills at first, and drains later.
    if (random() % 100 < (step < 60'000 ? 20U : 80U)) {
      ASSERT_EQ(erase(id), model.erase(id) == 1);
    } else {
      const std::size_t length = random() % (random() % 50 == 0 ? 20'000 : 100);
      put(id, model[id] = std::string(length, static_cast<char>('a' + step % 26)));
    }
  }
  std::map<std::int64_t, std::string> found;
  for (RowId id = 0; id < table_.end(); ++id) {
    const Stored* stored = table_.at(id);
    if (stored == nullptr) continue;
    EXPECT_EQ(table_.find(key(stored->row())), stored);
    found[schema_->value(stored->row(), 0).number()] = schema_->value(stored->row(), 1).bytes();
  }
  EXPECT_EQ(table_.size(), model.size());
  EXPECT_TRUE(found == model);
}

TEST_F(TableTest, GivesItsMemoryBackWhenEmptied) {
  const std::size_t at_first = table_.bytes();
  for (int round = 0; round < 2; ++round) {
    for (int id = 0; id < 50'000; ++id) put(id, std::string(100, 'x'));
    EXPECT_GT(table_.bytes(), 5'000'000U);
    for (int id = 0; id < 50'000; ++id) ASSERT_TRUE(erase(id));
    EXPECT_EQ(table_.bytes(), at_first);
    EXPECT_EQ(table_.end(), 0U);
  }
}

// Stored data and other members depend on these.
TEST(Partitions, AreTheSameInEveryRelease) {
  const auto partition = [](std::string_view fields, std::vector<ValueView> key) {
    return partition_of_key(*schema_of(fields), [&](std::size_t part) { return key[part]; });
  };
  EXPECT_EQ(partition("id INTEGER PRIMARY KEY", {1}), 302);
  EXPECT_EQ(partition("id TEXT PRIMARY KEY", {"Oslo"}), 243);
  EXPECT_EQ(partition("a TEXT, b INTEGER, PRIMARY KEY (a, b)", {"eu", 7}), 222);
  EXPECT_EQ(partition("x DOUBLE PRIMARY KEY", {-0.0}), partition("x DOUBLE PRIMARY KEY", {0.0}));
  EXPECT_EQ(partition("x DOUBLE", {bag_id(version_of(3, 99), 411)}), 411);
}

}  // namespace
}  // namespace tuplegrid::engine
