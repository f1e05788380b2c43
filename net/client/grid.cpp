#include "tuplegrid/grid.h"

#include <algorithm>
#include <map>

#include "engine/definition_codec.h"
#include "engine/filter/declaration.h"
#include "net/client/space_client.h"
#include "net/protocol/bodies.h"
#include "net/protocol/definitions.h"

// `in_memory`, `open`, `connect` and `join` choose a link, and so are in net/member.

namespace tuplegrid {

using net::Verb;

Grid::Grid(std::shared_ptr<net::Client> client) : client_(std::move(client)) {}

Grid& Grid::operator=(Grid&& other) noexcept {
  const Grid former(std::exchange(client_, std::move(other.client_)));
  return *this;
}

Grid::~Grid() { close(); }

void Grid::close() {
  // A callback that runs meanwhile may end this handle.
  if (const std::shared_ptr<net::Client> client = client_) client->close();
}

Grid Grid::new_session(const GridOptions& options) const {
  return Grid(std::make_shared<net::Client>(client_->link().new_session(options), options));
}

Space Grid::create(std::string_view name, std::string_view fields,
                   const SpaceOptions& options) const {
  Definition definition = engine::parse_declaration(fields);
  definition.name = name;
  definition.options = options;
  return create(definition);
}

Space Grid::create(const Definition& definition) const {
  const engine::Schema schema(definition);
  try {
    const net::Answer answer =
        client_->call(0, {.verb = Verb::create, .body = encode_schema(schema)});
    return Space(std::make_shared<net::SpaceClient>(client_, answer));
  } catch (const Error& error) {
    // A program that begins by creating its spaces needs no right to, once they exist.
    std::optional<Space> existing =
        error.code() == ErrorCode::denied ? find(definition.name) : std::nullopt;
    if (!existing) throw;
    net::require_same(existing->definition(), schema.definition());
    return *existing;
  }
}

std::optional<Space> Grid::find(std::string_view name) const {
  const net::Answer answer = client_->call(0, {.verb = Verb::lookup, .body = name});
  if (answer.definition.empty()) return std::nullopt;
  return Space(std::make_shared<net::SpaceClient>(client_, answer));
}

Space Grid::space(std::string_view name) const {
  if (std::optional<Space> found = find(name)) return *found;
  throw net::no_such_space(name);
}

std::vector<SpaceInfo> Grid::spaces(const Labels& labels) const {
  std::vector<net::Call> calls;
  do {
    calls = net::to_each_shard({.verb = Verb::list}, client_->link().routes());
    // Any member has the definitions of a cluster, even of a group that nobody seeds.
    if (calls.empty() || calls[0].request.route->is_of_cluster())
      calls.push_back({0, {.verb = Verb::list}});
    client_->link().call(calls);
  } while (throw_unless_moved(calls));
  std::map<std::string, SpaceInfo> by_name;
  for (const net::Call& call : calls) {
    for (engine::Reader reader(call.answer.body.view()); !reader.empty();) {
      const auto count = net::SpaceCount::read(reader);
      Definition definition = engine::decode_schema(count.definition)->definition();
      if (!std::ranges::includes(definition.options.labels, labels)) continue;
      SpaceInfo& info = by_name[definition.name];
      info.definition = std::move(definition);
      info.entries += count.entries;
      info.ready += count.entries - count.delayed - count.locked - count.undeliverable;
      info.delayed += count.delayed;
      info.locked += count.locked;
      info.undeliverable += count.undeliverable;
      info.bytes += count.bytes;
      info.changes += count.changes;
    }
  }
  std::vector<SpaceInfo> infos;
  infos.reserve(by_name.size());
  for (auto& [name, info] : by_name) infos.push_back(std::move(info));
  return infos;
}

void Grid::alter(std::string_view name, const Alteration& alteration) const {
  const engine::Buffer body = net::AlterationOf{std::string(name), alteration}.encode();
  client_->call(0, {.verb = Verb::alter, .body = body.view()});
}

std::uint64_t Grid::session_id() const { return client_->link().session(); }

std::size_t Grid::max_tuple_bytes() const { return client_->link().max_tuple_bytes(); }

void Grid::shut_down() const {
  client_->link().outlast([&] { client_->call(0, {.verb = Verb::shut_down}); });
}

void Grid::drop(std::string_view name) const {
  client_->call(0, {.verb = Verb::drop, .body = name});
}

}  // namespace tuplegrid
