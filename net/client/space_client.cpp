#include "net/client/space_client.h"

#include <fmt/format.h>

#include "engine/definition_codec.h"

namespace tuplegrid::net {
namespace {

Error dropped(const engine::Schema& schema) {
  return {ErrorCode::no_such_space, fmt::format("the space {} was dropped", schema.name())};
}

}  // namespace

SpaceClient::SpaceClient(std::shared_ptr<Client> client, std::string_view definition)
    // Clients that each put one entry must not all choose the same partition.
    : client_(std::move(client)), turn_(static_cast<unsigned>(link().now().count() >> 10)) {
  adopt(definition);
}

void SpaceClient::adopt(std::string_view definition) {
  SchemaPointer schema = engine::decode_schema(definition);
  const std::lock_guard lock(mutex_);
  if (!versions_.empty()) {
    const engine::Schema& known = *versions_.back();
    if (schema->id() != known.id()) throw dropped(known);
    if (schema->version() <= known.version()) return;
  }
  latest_.store(&versions_.emplace_back(std::move(schema)), std::memory_order_release);
}

void SpaceClient::refresh() {
  const Answer answer = client_->call(0, {.verb = Verb::lookup, .body = schema()->name()});
  if (answer.definition.empty()) throw dropped(*schema());
  adopt(answer.definition);
}

void SpaceClient::absorb(Answer& answer) {
  learn(answer.definition);
  if (answer.error && answer.error->code() == ErrorCode::no_such_space) {
    answer.error = dropped(*schema());
  }
}

void SpaceClient::call(std::span<Call> calls) {
  link().call(calls);
  for (Call& call : calls) absorb(call.answer);
}

std::vector<Call> SpaceClient::call_each(const Request& request) {
  std::vector<Call> calls = to_each_shard(request, client_->shard_count());
  call(calls);
  throw_first_error(calls);
  return calls;
}

void SpaceClient::close_handle(HandleId handle) const {
  for (std::size_t shard = 0; shard < client_->shard_count(); ++shard) {
    link().start(shard, request(Verb::close, handle), nullptr);
  }
}

}  // namespace tuplegrid::net
