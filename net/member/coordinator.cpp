#include "net/member/coordinator.h"

#include <map>

#include "net/shard/participant.h"

namespace tuplegrid::net {
namespace {

struct Party {
  std::vector<Step> steps;
  std::optional<ShardThread::Visit> shard;
  std::optional<Participant> participant;
};
using Parties = std::map<ShardId, Party>;

/// Whether the transaction's outcome depends on a commit.
bool prepare(Parties& parties, const Sender& sender, const Request& request) {
  Participant::Reach reach;
  for (auto& [id, party] : parties) {
    party.participant = (*party.shard)->participant(sender, request, party.steps);
    party.participant->prepare();
    party.participant->add_reach(reach);
  }
  if (reach.removes_durable && reach.puts_volatile) {
    throw Error(
        ErrorCode::invalid_argument,
        "a transaction can't remove from a durable space and write to a volatile one, since "
        "a restart would keep the removal and lose the write");
  }
  for (auto& [id, party] : parties) {
    if (reach.needs_commit) (*party.shard)->require_writable();
  }
  for (auto& [id, party] : parties) party.participant->make_room();
  return reach.needs_commit;
}

void commit(Parties& parties, bool needs_commit) {
  const int others = static_cast<int>(parties.size()) - 1;
  for (auto& [id, party] : parties) {
    if (needs_commit) (*party.shard)->begin_bundle(id == parties.begin()->first ? others : -1);
    party.participant->commit();
  }
  for (auto& [id, party] : parties) {
    party.participant->wake();
    (*party.shard)->settle();
  }
}

}  // namespace

void coordinate(Member& member, ShardId home, const Sender& sender, const Request& request) {
  // The map's order is the order in which shards are entered, here and for definitions alike.
  Parties parties;
  parties[home];
  std::optional<Error> failure;
  try {
    for (engine::Reader reader(request.body); !reader.empty();) {
      const Step step = Step::read(reader);
      parties[shard_of(step.operation.partition, member.shard_count())].steps.push_back(step);
    }
  } catch (const Error& error) {
    failure = error;
  }
  for (auto& [id, party] : parties) {
    if (!party.shard.emplace(member.shard(id))) return sender.refuse(request, grid_closed());
  }
  bool needs_commit = false;
  try {
    if (!failure) needs_commit = prepare(parties, sender, request);
  } catch (const Error& error) {
    failure = error;
  }
  if (!failure) commit(parties, needs_commit);
  (*parties[home].shard)
      ->reply(sender, request, failure ? Reply::of(*failure) : Reply(), needs_commit);
}

}  // namespace tuplegrid::net
