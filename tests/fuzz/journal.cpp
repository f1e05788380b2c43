// A record whose checksum is right is recovered on top of a few spaces. Whatever is accepted is
// then served: read, locked, left for its timers, and copied into a backup that can itself be
// recovered.

#include <cassert>

#include "engine/definition_codec.h"
#include "net/protocol/bodies.h"
#include "net/shard/catalog.h"
#include "net/shard/shard.h"
#include "tests/fuzz/recovered.h"
#include "tests/fuzz/samples.h"
#include "tests/fuzz/target.h"
#include "tuplegrid/text.h"

namespace tuplegrid::fuzz::journal {

using namespace std::chrono_literals;
using engine::EffectKind;

constexpr engine::Time start = 500'000h;

std::string record_of(const std::vector<engine::Effect>& effects) {
  engine::Buffer out;
  append_change(out, engine::Change::at(0, 7, effects));
  return std::string(out.view());
}

std::string definitions_record(const std::vector<Definition>& definitions) {
  net::Catalog catalog;
  std::string record;
  for (const Definition& definition : definitions) {
    for (const auto& schema :
         catalog.handle(net::Verb::create, engine::encode_definition(definition)).defined)
      record += record_of({{.kind = EffectKind::define, .space = schema->id(), .schema = &schema}});
  }
  return record;
}

void check_entries(const engine::Store& store) {
  engine::Buffer backup;
  append_outline(backup, store);
  for_each_entry(store, [&](const engine::SpaceStore& space, const engine::Stored& stored) {
    const engine::Table& table = space.table();
    assert(table.find(engine::KeyRef::within(stored.row(), space.schema())) == &stored);
    to_json(Tuple(space.shared_schema(), stored.row().bytes()));
    append_entry(backup, space.schema().id(), stored, table.extras(stored));
  });
  // A store that began at the highest version that a record may have has gone past it.
  if (store.highest_version() > INT64_MAX) return;
  const auto copy = recovered({backup.view()});
  for (const auto& [id, space] : store.spaces()) {
    const bool is_volatile = space->schema().definition().options.is_volatile;
    assert(copy->find(id)->size() == (is_volatile ? 0 : space->size()));
  }
}

class Service final : engine::Clock {
 public:
  explicit Service(std::unique_ptr<engine::Store> store)
      : shard_(std::move(store), {}, *this, nullptr) {}

  void run() {
    ask({.verb = net::Verb::open_session, .timeout = forever});
    const engine::Buffer everything = net::Selection().encode();
    const engine::Buffer some =
        net::Selection{"UPPER(s) LIKE 'A%' OR j ->> 'a' = 1 OR CAST(t AS DATE) > d OR r * 2 > 1",
                       "r, s DESC"}
            .encode();
    ask({.verb = net::Verb::query, .space = 1, .body = some.view()});
    const engine::Buffer locking = net::Selection{.kind = browser::BrowserKind::lock}.encode();
    for (const auto& [id, space] : shard_.ledger().store().spaces()) {
      ask({.verb = net::Verb::query, .space = id, .body = everything.view()});
      ask({.verb = net::Verb::open_browser, .space = id, .handle = id, .body = locking.view()});
      ask({.verb = net::Verb::next, .space = id, .handle = id, .count = 3});
    }
    ask({.verb = net::Verb::end_session});
    for (time_ += 24h; shard_.next_due() <= time_; shard_.settle()) shard_.run_due();
    check_entries(shard_.ledger().store());
  }

 private:
  engine::Time now() const override { return time_; }

  void ask(const net::Request& request) {
    shard_.handle({1}, request);
    shard_.settle();
  }

  engine::Time time_ = start;
  net::Shard shard_;
};

void run(std::string_view input) {
  static const std::string definitions = definitions_record(sample_definitions());
  std::unique_ptr<engine::Store> store;
  if (is_accepted([&] { store = recovered({definitions, input}); }))
    Service(std::move(store)).run();
}

Inputs seeds() {
  Inputs inputs{definitions_record(sample_definitions()),
                record_of({{.kind = EffectKind::drop, .space = 3}})};
  const auto add_life_of = [&](const engine::Schema& schema, engine::Row row) {
    const engine::Extras extras{.deliveries = 1, .due = start - 1h, .expires = start + 1h};
    const auto effect = [&](EffectKind kind) {
      return engine::Effect{kind, schema.id(), engine::KeyRef::within(row, schema), row, 9, extras};
    };
    for (const EffectKind kind : {EffectKind::put, EffectKind::take, EffectKind::lock}) {
      inputs.push_back(record_of({effect(EffectKind::put)}) +
                       record_of({effect(kind), effect(EffectKind::restate)}));
    }
  };
  for (const std::string& row : item_rows()) add_life_of(*items_schema(), engine::Row(row.data()));
  engine::Buffer job;
  add_life_of(engine::Schema(sample_definitions()[1], 2),
              append_row(job, std::vector<ValueView>{512, "a", 1}));

  Definition wider = sample_definitions()[0];
  wider.fields.push_back({"added", Type::text});
  const auto schema = std::make_shared<const engine::Schema>(wider, 1, 2);
  inputs.push_back(inputs[2] +
                   record_of({{.kind = EffectKind::define, .space = 1, .schema = &schema}}));
  return inputs;
}

const Target target("journal", run, seeds);

}  // namespace tuplegrid::fuzz::journal
