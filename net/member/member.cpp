#include "net/member/member.h"

#include <fmt/format.h>

#include <list>

#include "engine/definition_codec.h"

namespace tuplegrid::net {
namespace {

constexpr std::size_t max_shards = 256;

}  // namespace

std::shared_ptr<Member> Member::start(const MemberOptions& options, Duration poll,
                                      const CommitterFactory& make_committer) {
  auto member = std::make_shared<Member>(options, poll, make_committer);
  const std::shared_ptr<void> running(nullptr, [member](void*) {
    for (const auto& shard : member->shards_) shard->stop();
  });
  return {running, member.get()};
}

Member::Member(const MemberOptions& options, Duration poll,
               const CommitterFactory& make_committer) {
  if (options.threads < 1 || options.threads > max_shards) {
    throw Error(ErrorCode::invalid_argument, fmt::format("the number of threads is 1 to {}, not {}",
                                                         max_shards, options.threads));
  }
  for (std::size_t id = 0; id < options.threads; ++id) {
    ShardOptions shard{{}, 0, options.listener_budget_bytes / options.threads};
    for (engine::PartitionId partition = 0; partition < engine::partition_count; ++partition) {
      shard.partitions[partition] = shard_of(partition, options.threads) == id;
    }
    shards_.push_back(std::make_unique<ShardThread>(shard, poll, make_committer));
  }
}

void Member::submit(ShardId shard, const Sender& sender, const Request& request) {
  const bool administers = request.verb >= Verb::create && request.verb <= Verb::lookup;
  std::string definition;
  std::optional<Error> error;
  try {
    if (administers) definition = administer(request);
  } catch (const Error& refusal) {
    error = refusal;
  }
  const ShardThread::Visit visit = shards_[shard]->enter();
  if (!visit) {
    if (sender.sink != nullptr) sender.sink->deliver(Reply::of(grid_closed()));
  } else if (administers) {
    visit->reply(sender, request, error ? Reply::of(*error) : Reply{.definition = definition});
  } else {
    visit->handle(sender, request);
  }
}

// All shards change at one instant, so no client learns of a definition that some shard lacks.
template <class Change>
void Member::in_all_shards(Change change) {
  std::list<ShardThread::Visit> visits;
  for (const auto& shard : shards_) {
    if (!visits.emplace_back(*shard)) throw grid_closed();
  }
  for (const ShardThread::Visit& visit : visits) change(visit);
}

std::string Member::administer(const Request& request) {
  const std::lock_guard lock(catalog_mutex_);
  Catalog::SchemaPointer before;
  Catalog::SchemaPointer schema;
  if (request.verb == Verb::create) {
    Definition definition = engine::decode_definition(request.body);
    before = catalog_.find(definition.name);
    schema = catalog_.create(std::move(definition));
  } else if (request.verb == Verb::alter) {
    const auto [name, alteration] = AlterationOf::decode(request.body);
    before = catalog_.find(name);
    schema = catalog_.alter(name, alteration);
  } else if (request.verb == Verb::drop) {
    const engine::SpaceId id = catalog_.drop(request.body);
    in_all_shards([&](const auto& shard) { shard->drop(id); });
  } else {
    before = schema = catalog_.find(request.body);
  }
  if (schema != before) in_all_shards([&](const auto& shard) { shard->define(schema); });
  return schema ? encode_schema(*schema) : "";
}

}  // namespace tuplegrid::net
