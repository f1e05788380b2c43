#include "net/client/space_client.h"

#include <fmt/format.h>

#include "engine/definition_codec.h"

namespace tuplegrid::net {
namespace {

Error gone(const engine::Schema& schema, const Error& how = space_dropped()) {
  return {ErrorCode::no_such_space, fmt::format("the space {} {}", schema.name(), how.what())};
}

}  // namespace

SpaceClient::SpaceClient(std::shared_ptr<Client> client, const Answer& lookup)
    // Clients that each put one entry must not all choose the same partition.
    : client_(std::move(client)),
      grid_(lookup.count),
      turn_(static_cast<unsigned>(link().now().count() >> 10)) {
  adopt(lookup.definition);
}

void SpaceClient::adopt(std::string_view definition) {
  SchemaPointer schema = engine::decode_schema(definition);
  const std::lock_guard lock(mutex_);
  if (!versions_.empty()) {
    const engine::Schema& known = *versions_.back();
    if (schema->id() != known.id()) throw gone(known);
    if (schema->version() <= known.version()) return;
  }
  latest_.store(&versions_.emplace_back(std::move(schema)), std::memory_order_release);
}

void SpaceClient::refresh() {
  const Answer answer = client_->call(0, {.verb = Verb::lookup, .body = schema()->name()});
  if (answer.count != grid_) throw gone(*schema(), grid_replaced());
  if (answer.definition.empty()) throw gone(*schema());
  adopt(answer.definition);
}

void SpaceClient::absorb(Answer& answer) {
  learn(answer.definition);
  if (answer.error && answer.error->code() == ErrorCode::no_such_space) {
    answer.error = gone(*schema(), *answer.error);
  }
}

void SpaceClient::call(std::span<Call> calls) {
  link().call(calls);
  for (Call& call : calls) absorb(call.answer);
}

std::vector<Call> SpaceClient::open_on_each(
    Verb verb, std::string_view body, Distribution distribution,
    const std::function<void(std::span<const Call>)>& on_moved) {
  while (true) {
    Request opening = request(verb, client_->new_handle(), route(distribution));
    opening.body = body;
    std::vector<Call> calls = to_each_shard(opening);
    call(calls);
    if (std::ranges::none_of(calls, [](const Call& one) { return one.answer.error.has_value(); }))
      return calls;
    close_handle(opening.handle, opening.route);
    throw_unless_moved(calls);
    if (on_moved) on_moved(calls);
  }
}

void SpaceClient::close_handle(HandleId handle, const RoutePointer& route) const {
  const Request closing = request(Verb::close, handle, route);
  for (std::size_t shard = 0; shard < route->size(); ++shard) link().start(shard, closing, nullptr);
}

}  // namespace tuplegrid::net
