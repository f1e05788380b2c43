// Records with a right checksum that no grid writes. A backup may come from anywhere.

#include <gtest/gtest.h>

#include <cmath>

#include "engine/journal/recovery.h"
#include "tuplegrid/error.h"

namespace tuplegrid::engine {
namespace {

class MalformedRecord : public testing::Test {
 protected:
  MalformedRecord() {
    stores.push_back(std::make_unique<Store>(all_partitions));
    recovery.emplace(stores);
    EXPECT_TRUE(accepts({define(events, 1)}));
    EXPECT_TRUE(accepts({put({1, 0.5, "a", Date()})}));
  }

  bool accepts(const std::vector<Effect>& effects, Version version = 1) {
    Buffer record;
    append_change(record, Change::at(0, version, effects));
    try {
      recovery->apply(record.view());
    } catch (const Error&) {
      return false;
    }
    return true;
  }

  Effect define(const Definition& definition, std::uint32_t version, SpaceId id = 1) {
    schema = std::make_shared<const Schema>(definition, id, version);
    return {.kind = EffectKind::define, .space = 1, .schema = &schema};
  }

  Effect put(const std::vector<ValueView>& values, const Extras& extras = {}) {
    return {.space = 1, .row = append_row(rows.emplace_back(), values), .extras = extras};
  }

  Effect take(const std::vector<ValueView>& key) {
    return {EffectKind::take, 1, KeyRef::alone(append_row(rows.emplace_back(), key))};
  }

  Definition with(const Field& added) const {
    Definition wider = events;
    wider.fields.push_back(added);
    return wider;
  }

  const Definition events{
      "events",
      {{"id", Type::integer}, {"size", Type::real}, {"note", Type::text}, {"day", Type::date}},
      {"id"}};
  std::shared_ptr<const Schema> schema;
  std::vector<Buffer> rows;
  std::vector<std::unique_ptr<Store>> stores;
  std::optional<Recovery> recovery;
};

TEST_F(MalformedRecord, WithAValueThatItsTypeLacksIsRefused) {
  EXPECT_FALSE(accepts({put({2, std::nan("")})}));
  EXPECT_FALSE(accepts({put({2, 0.5, "\xff"})}));
  EXPECT_FALSE(accepts({put({2, 0.5, "a", 1'358'954'656})}));
}

TEST_F(MalformedRecord, WithSuchAValueInAFieldThatIsAddedLaterIsRefused) {
  ASSERT_TRUE(accepts({put({2, 0.5, "a", Date(), 1'358'954'656})}));
  EXPECT_FALSE(accepts({define(with({"added", Type::date}), 2)}));
  EXPECT_TRUE(accepts({define(with({"added", Type::integer}), 2)}));
}

TEST_F(MalformedRecord, WithAKeyOfAnotherSizeIsRefused) {
  EXPECT_FALSE(accepts({take({1, nullptr})}));
  EXPECT_FALSE(accepts({take({})}));
  EXPECT_TRUE(accepts({take({1})}));
}

TEST_F(MalformedRecord, WithANumberThatWouldWrapAroundIsRefused) {
  EXPECT_FALSE(accepts({put({2}, {.due = Time::min()})}));
  EXPECT_FALSE(accepts({put({2}, {.expires = Time::min()})}));
  EXPECT_FALSE(accepts({put({2})}, UINT64_MAX));
  EXPECT_FALSE(accepts({{EffectKind::drop, UINT32_MAX}}));
}

TEST_F(MalformedRecord, ThatGivesAnEntryToASessionLeavesNoOrphan) {
  Effect restating = take({1});
  restating.kind = EffectKind::restate;
  restating.extras.owner = 7;
  ASSERT_TRUE(accepts({restating}));
  EXPECT_EQ(stores[0]->find(1)->size(), 0U);
}

TEST_F(MalformedRecord, WithADefinitionThatNoAlterationGivesIsRefused) {
  Definition other = events;
  other.key = {"id", "day"};
  EXPECT_FALSE(accepts({define(other, 2)}));
  other = events;
  other.fields.pop_back();
  EXPECT_FALSE(accepts({define(other, 2)}));
  other = events;
  other.options.evict = Eviction::lru;
  EXPECT_FALSE(accepts({define(other, 2)}));
}

TEST_F(MalformedRecord, WithADefinitionOfAnotherSpaceOrAmongOtherEffectsIsRefused) {
  EXPECT_FALSE(accepts({define(events, 1, 2)}));
  EXPECT_FALSE(accepts({define(with({"added"}), 2), put({2})}));
  EXPECT_FALSE(accepts({{EffectKind::drop, 1}, put({2})}));
}

}  // namespace
}  // namespace tuplegrid::engine
