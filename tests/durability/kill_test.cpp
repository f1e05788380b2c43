#include "tests/durability/server_process.h"
#include "tests/durability/workload.h"

namespace tuplegrid::test {
namespace {

constexpr int least_kills = 50;
constexpr int most_kills = 500;
constexpr int least_in_checkpoints = 5;
constexpr Id ballast_rows = 50'000;

class Kills : public Durability {
 protected:
  Kills() {
    const Grid grid = Grid::open(folder);
    History::create_spaces(grid);
    // It gives a checkpoint enough to do to be caught at it.
    Batch batch = grid.create("ballast", item_fields).batch();
    for (Id id = 0; id < ballast_rows; ++id) batch.put({{"id", id}, {"colour", ballast}});
    run_all(batch);
  }

  void audit(ServerProcess& server) {
    const Grid grid = server.connect();
    history.audit(grid);
    EXPECT_EQ(grid.space("ballast").count({"colour = ?", ballast}), ballast_rows);
  }

  void kill_at_work(ServerProcess& server, bool aims_at_checkpoint = false) {
    // The clients give up soon after the kill. Should they before it, the history still holds.
    const Grid grid =
        server.connect({.session_timeout = 100ms, .poll = no_wait, .log = [](std::string_view) {}});
    Batch waste = grid.space("ballast").batch();
    Workload workload(grid, history, 60'000);
    const std::size_t puts = 1 + below(80);
    EXPECT_TRUE(eventually([&] { return workload.attempts() > puts; }));
    if (aims_at_checkpoint) {
      // The commit of these leaves the journal with too much that is of no use.
      waste.put({{"id", -1}, {"colour", std::string(12 << 20, 'w')}}).put({{"id", -1}}).run();
      std::this_thread::sleep_for(1us * below(5000));
    }
    server.kill();
    workload.stop();
    acknowledgements += workload.acknowledgements();
    transfers += workload.transfers();
  }

  const std::string ballast = std::string(60, 'b');
  const ReservedPort port;
  History history;
  std::size_t acknowledgements = 0;
  std::size_t transfers = 0;
};

TEST_F(Kills, LoseNothingDuringWritesTakesAndCheckpoints) {
  int kills = 0;
  int in_checkpoints = 0;
  int after_checkpoints = 0;
  for (; kills < least_kills || std::min(in_checkpoints, after_checkpoints) < least_in_checkpoints;
       ++kills) {
    ASSERT_LT(kills, most_kills) << in_checkpoints << " were in checkpoints";
    const std::size_t threads = 1 + below(4);
    SCOPED_TRACE(fmt::format("kill {}, on {} threads", kills, threads));
    const CheckpointTraces before = checkpoint_traces(folder);
    ServerProcess server(port, folder, threads);
    audit(server);
    if (HasFailure()) return;
    kill_at_work(server, kills % 2 == 0);

    const CheckpointTraces after = checkpoint_traces(folder);
    const bool completed_one = after.first_record > before.first_record;
    after_checkpoints += completed_one ? 1 : 0;
    in_checkpoints += after.outlines > (completed_one ? threads : before.outlines) ? 1 : 0;
  }
  ServerProcess server(port, folder, 1);
  audit(server);
  EXPECT_GT(std::min(acknowledgements, transfers), kills);
  fmt::print("{} kills, {} during a checkpoint, {} after a whole one; {} puts and {} transfers\n",
             kills, in_checkpoints, after_checkpoints, acknowledgements, transfers);
}

TEST_F(Kills, LoseNothingDuringTheStart) {
  for (int round = 0; round < 4; ++round) {
    const Clock::time_point start = Clock::now();
    ServerProcess server(port, folder, 2);
    server.connect();
    const Clock::duration start_time = Clock::now() - start;
    audit(server);
    kill_at_work(server);
    for (int kill = 0; kill < 3; ++kill) {
      const ServerProcess starting(port, folder, 1 + below(4));
      std::this_thread::sleep_for(start_time * below(120) / 100);
    }
  }
  ServerProcess last(port, folder, 3);
  audit(last);
}

}  // namespace
}  // namespace tuplegrid::test
