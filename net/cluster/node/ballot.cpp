#include "net/cluster/node/ballot.h"

namespace tuplegrid::net {
namespace {

// A row may hold less than a transaction, so a long record takes several.
constexpr std::size_t piece_bytes = default_max_tuple_bytes / 2;
enum Column : std::uint8_t {
  role_column,
  partition_column,
  attempt_column,
  piece_column,
  record_column
};

void append_place(engine::Buffer& out, const Ballot::Place& place) {
  out.append_sized(place.group);
  out.put(place.partition);
}

Ballot::Place read_place(engine::Reader& reader) {
  Ballot::Place place{std::string(reader.take_sized()), reader.get<engine::PartitionId>()};
  if (place.partition < engine::partition_count) return place;
  throw Error(ErrorCode::protocol, "a commit names a partition that doesn't exist");
}

}  // namespace

std::string Ballot::encode() const {
  engine::Buffer out;
  out.put(PeerMessage::ballot);
  append_place(out, to);
  append_place(out, from);
  out.put(kind);
  out.put(attempt);
  out.put(origin);
  out.put(intent);
  out.put(catalog_revision);
  out.put(home_epoch);
  out.put(removes_durable);
  out.put(puts_volatile);
  out.put(freed_bytes);
  out.put(lacking_bytes);
  out.put(error);
  out.append(text);
  return std::string(out.view());
}

Ballot Ballot::decode(std::string_view bytes) {
  engine::Reader reader(bytes);
  reader.get<PeerMessage>();
  Place to = read_place(reader);
  Place from = read_place(reader);
  return {reader.get<Kind>(),
          std::move(from),
          std::move(to),
          reader.get<std::uint64_t>(),
          reader.get<engine::Origin>(),
          reader.get<Version>(),
          reader.get<std::uint64_t>(),
          reader.get<engine::Epoch>(),
          reader.get<std::uint8_t>() != 0,
          reader.get<std::uint8_t>() != 0,
          reader.get<std::uint64_t>(),
          reader.get<std::uint64_t>(),
          reader.get<ErrorCode>(),
          std::string(reader.rest())};
}

std::vector<Step> read_steps(std::string_view bytes) {
  std::vector<Step> steps;
  for (engine::Reader reader(bytes); !reader.empty();) steps.push_back(Step::read(reader));
  return steps;
}

void BallotBox::open() {
  if (node_.store().find(engine::intents_space) != nullptr) return;
  const auto schema =
      std::make_shared<const engine::Schema>(Definition{"intents",
                                                        {{"role", Type::integer},
                                                         {"partition", Type::integer},
                                                         {"attempt", Type::integer},
                                                         {"piece", Type::integer},
                                                         {"record", Type::blob}},
                                                        {"role", "partition", "attempt", "piece"}},
                                             engine::intents_space);
  node_.ledger().write_definition(
      {.kind = engine::EffectKind::define, .space = engine::intents_space, .schema = &schema});
}

void BallotBox::send(const Ballot& ballot) {
  const std::string message = ballot.encode();
  if (ballot.kind == Ballot::Kind::prepare) return deliver({.body = message});
  node_.ledger().send(node_.ledger().last_ticket(), *this, {.body = message});
}

void BallotBox::deliver(const Reply& reply) {
  // A shard that ends puts an error in the place of what waits at its gate.
  if (reply.failed()) return;
  engine::Reader reader(reply.body.substr(sizeof(PeerMessage)));
  const Ballot::Place to = read_place(reader);
  const PartitionTable& table = node_.topology->table(to.group);
  if (const MemberId primary = table.placements[to.partition].primary(); primary != 0)
    node_.host.send(table.node(to.group, primary, to.partition), table.holders.at(primary).address,
                    reply.body);
}

Version BallotBox::store(const Key& key, std::string_view record) {
  return write(engine::EffectKind::put, key, record);
}
void BallotBox::remove(const Key& key) { write(engine::EffectKind::take, key, {}); }

Version BallotBox::write(engine::EffectKind kind, const Key& key, std::string_view record) {
  const engine::SpaceStore& space = *node_.store().find(engine::intents_space);
  const Version first = node_.store().version() + 1;
  engine::Buffer row;
  for (std::int64_t piece = 0;; ++piece) {
    const std::string_view part = record.substr(0, piece_bytes);
    record.remove_prefix(part.size());
    const std::array<ValueView, 5> values{
        static_cast<std::int64_t>(key.role), std::int64_t{key.partition},
        static_cast<std::int64_t>(key.attempt), piece, ValueView::of_bytes(Type::blob, part)};
    row.clear();
    engine::Effect effect{
        .kind = kind, .space = engine::intents_space, .row = append_row(row, values)};
    effect.key = engine::KeyRef::within(effect.row, space.schema());
    if (part.empty() && space.table().find(effect.key) == nullptr) return first;
    node_.ledger().write(key.partition, {}, {&effect, 1}, true);
  }
}

std::vector<std::pair<Version, std::string>> BallotBox::stored(
    Role role, const engine::PartitionSet& partitions) const {
  const engine::SpaceStore& space = *node_.store().find(engine::intents_space);
  std::vector<const engine::Stored*> rows;
  space.for_each_in(partitions, [&](const engine::Stored& row) {
    if (row.row().value(role_column, Type::integer).number() == static_cast<std::int64_t>(role))
      rows.push_back(&row);
  });
  std::ranges::sort(rows, {}, [](const engine::Stored* row) {
    return std::pair(engine::PartitionId{row->partition}, row->version);
  });
  std::vector<std::pair<Version, std::string>> records;
  for (const engine::Stored* row : rows) {
    if (row->row().value(piece_column, Type::integer).number() == 0)
      records.emplace_back(row->version, "");
    records.back().second += row->row().value(record_column, Type::blob).bytes();
  }
  return records;
}

}  // namespace tuplegrid::net
