// Puts and gets from Python, singly and in batches.

#include <fmt/format.h>

#include <algorithm>

#include "bench/harness/grids.h"
#include "bench/peers/python.h"
#include "bench/peers/redis.h"
#include "bench/targets/workloads.h"

namespace tuplegrid::bench {
namespace {

double best_rate(const Contest& contest, bool ours) {
  double best = 0;
  for (const Side& side : contest.sides()) {
    if (side.ours == ours) best = std::max(best, side.median().value);
  }
  return best;
}

double ratio_of(const Contest& contest) {
  return best_rate(contest, true) / best_rate(contest, false);
}

}  // namespace

void python_calls(Contest& contest) {
  const GridServer server;
  const Grid grid = server.connect();
  load(people_in(grid));
  PythonClient ours("tuplegrid", server.address());

  const std::deque<RedisServer> peer_servers = start_redis_servers(contest);
  std::deque<PythonClient> peers;
  for (const RedisServer& peer : peer_servers) {
    peer.load_hashes();
    peers.emplace_back("redis", fmt::format("127.0.0.1:{}", peer.endpoint().port));
  }

  std::vector<Contest> contests;
  std::vector<std::string> summaries;
  for (const std::string_view work : {"put", "get", "put_batch", "get_batch"}) {
    Contest& one = contests.emplace_back(contest);
    one.add_ours(fmt::format("Tuplegrid, {}", work),
                 [&] { return ours.run(work, contest.length()); });
    for (std::size_t at = 0; at < peers.size(); ++at) {
      one.add_peer(fmt::format("{} on {}", peers[at].name(), peer_servers[at].name()),
                   [&, at] { return peers[at].run(work, contest.length()); });
    }
    one.run();
    summaries.push_back(fmt::format("{}: {:.0f} against {:.0f}", work, best_rate(one, true),
                                    best_rate(one, false)));
  }
  contest = std::ranges::min(contests, {}, ratio_of);
  for (std::string& summary : summaries) contest.add_remark(std::move(summary));
}

}  // namespace tuplegrid::bench
