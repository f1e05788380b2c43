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

void prepare(Parties& parties, const Sender& sender, const Request& request,
             Participant::Reach& reach) {
  std::vector<Participant::Growth> growths;
  for (auto& [id, party] : parties) {
    (*party.shard)->require_current(sender, request);
    party.participant =
        (*party.shard)
            ->participant({sender.session, request.number}, party.steps, sender.line == nullptr);
    reach.sees_uncommitted |= party.participant->sees_uncommitted();
    party.participant->prepare();
    party.participant->add_reach(reach);
    party.participant->add_growths(growths);
  }
  reach.check();
  for (auto& [id, party] : parties) {
    if (reach.needs_commit()) (*party.shard)->require_writable();
  }
  Participant::make_room(std::move(growths));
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
  Participant::Reach reach;
  try {
    if (!failure) prepare(parties, sender, request, reach);
  } catch (const Error& error) {
    failure = error;
  }
  const ShardThread::Visit& shard = *parties[home].shard;
  const bool waits = failure ? reach.sees_uncommitted : reach.needs_commit();
  if (!failure) commit(parties, waits);
  // A refusal may rest on another shard's write, and a later commit is safe only after that one.
  if (failure && waits) shard->begin_bundle(0);
  shard->reply(sender, request, failure ? Reply::of(*failure) : Reply(), waits);
}

}  // namespace tuplegrid::net
