#pragma once

#include "net/member/member.h"

namespace tuplegrid::net {

/// Runs a `commit` request that reached the shard of the transaction's first step, and answers it.
/// It enters every shard that has a step, prepares each, and only then lets each commit. All their
/// changes share one record of the journal, so no crash can part them and no intent need be stored.
void coordinate(Member& member, ShardId home, const Sender& sender, const Request& request);

}  // namespace tuplegrid::net
