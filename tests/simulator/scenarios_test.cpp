// Faults that are known to break clusters, each played on purpose under every workload.

#include <gtest/gtest.h>

#include "net/client/client.h"
#include "net/cluster/router/errand.h"
#include "tests/simulator/faults.h"
#include "tests/simulator/workloads.h"

namespace tuplegrid::simulator {
namespace {

using net::Ballot;

/// A settled cluster at work, which is healed and checked at the end.
class Stage : public Simulation {
 public:
  Stage(std::uint64_t seed, const Shape& shape, Workloads (*make_work)(Simulation&))
      : Simulation(seed, false, shape) {
    begin(make_work(*this));
    settle();
    world().run_for(300ms);
  }

  Machine& machine(Site site) { return cluster().machines().at(site - 1); }
  const net::PartitionTable& table() { return cluster().etcd().topology().table(default_group); }

  std::size_t led_by(net::MemberId member) {
    return std::ranges::count(table().placements, member, &net::Placement::primary);
  }

  std::uint64_t count(const std::string& what) {
    const auto found = world().tally().find(what);
    return found != world().tally().end() ? found->second : 0;
  }

  void expect_soon(const std::string& what, const std::function<bool()>& is_so,
                   Duration limit = 10s) {
    if (!world().run_until(is_so, limit)) world().fail("it didn't happen in time: " + what);
  }
  void expect_another(const std::string& what) {
    expect_soon(what, [&, before = count(what)] { return count(what) > before; });
  }

  /// Each partition is written, so it takes as long as the slowest.
  Duration time_to_write() {
    Duration time{};
    perform([&](User& user) {
      const Space space = user.grid().create("probe", "value INTEGER", {.is_volatile = true});
      Batch batch = space.batch();
      for (std::size_t left = engine::partition_count; left > 0; --left) batch.put({{"value", 1}});
      const Time start = world().now();
      if (before_writing) before_writing();
      for (const Result& result : batch.run()) {
        if (result.error) throw Error(*result.error);
      }
      time = world().now() - start;
    });
    return time;
  }
  Task before_writing;
};

Workloads every_workload(Simulation& simulation) {
  Workloads workloads;
  for (const auto& make : all_workloads) workloads.push_back(make(simulation));
  return workloads;
}
Workloads no_workload(Simulation& /*simulation*/) { return {}; }

void play(const Shape& shape, const std::function<void(Stage&)>& script,
          Workloads (*make_work)(Simulation&) = every_workload) {
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    Stage stage(seed, shape, make_work);
    if (stage.world().failure().empty()) script(stage);
    stage.end();
    ASSERT_EQ(stage.world().failure(), "") << "seed " << seed;
  }
}

TEST(Scenario, APausedPrimaryWakes) {
  play({}, [](Stage& stage) {
    Member& sleeper = *stage.machine(2).member;
    pause(stage, sleeper.process(), 6s);
    stage.expect_soon("a failover", [&] { return stage.led_by(sleeper.id()) == 0; }, 6s);
    stage.expect_soon("its return", [&] { return stage.led_by(sleeper.id()) > 0; });
  });
}

TEST(Scenario, TwoFailoversComeInQuickSuccession) {
  play({.backups = 2}, [](Stage& stage) {
    crash(stage, stage.machine(2), Crash::kill, 1h);
    stage.expect_another("failover");
    crash(stage, stage.machine(3), Crash::kill, 1h);
    stage.expect_soon("a second failover", [&] {
      return stage.led_by(stage.machine(1).member->id()) == engine::partition_count;
    });
    stage.time_to_write();
    EXPECT_EQ(stage.table().era, 0U);
  });
}

TEST(Scenario, AClientKeepsNoRouteThatAFailoverHasOutdated) {
  const auto script = [](Stage& stage) {
    stage.perform([&](User& user) {
      const Space space = user.grid().create("probe", "value INTEGER", {.is_volatile = true});
      const std::weak_ptr<const net::Route> first = user.client()->link().route(default_group);
      EXPECT_FALSE(first.expired());
      crash(stage, stage.machine(2), Crash::kill, 1h);
      EXPECT_EQ(space.count(), 0U);
      EXPECT_TRUE(first.expired());
    });
  };
  play({}, script, no_workload);
}

TEST(Scenario, ASwapLandsAfterItsTimeout) {
  play({}, [](Stage& stage) {
    set_rate(stage, stage.cluster().etcd().weather().late_swaps, 1, 1h);
    crash(stage, stage.machine(2), Crash::kill, 1h);
    for (int count = 0; count < 4; ++count) stage.expect_another("swap landed after its timeout");
  });
}

TEST(Scenario, AMemberRestartsEmptyOnTheSamePort) {
  play({}, [](Stage& stage) {
    crash(stage, stage.machine(2), Crash::lost_disk, no_wait);
    stage.expect_another("restart with an empty folder");
    stage.settle();
    EXPECT_EQ(stage.table().era, 0U);
  });
}

TEST(Scenario, AllLeasesLapseTogetherAndNothingMoves) {
  play({}, [](Stage& stage) {
    const net::PartitionTable before = stage.table();
    stage.cluster().etcd().end_all_leases();
    stage.world().run_for(4s);
    EXPECT_TRUE(stage.table() == before);
    EXPECT_EQ(stage.cluster().etcd().topology().members.size(), 3U);
  });
}

TEST(Scenario, TheLastReplicaRestarts) {
  play({.members = 2}, [](Stage& stage) {
    crash(stage, stage.machine(1), Crash::kill, 1h);
    stage.time_to_write();
    const net::MemberId last = stage.machine(2).member->id();
    crash(stage, stage.machine(2), Crash::kill, 1h);
    stage.cluster().start(stage.machine(1));
    stage.world().run_for(6s);
    EXPECT_EQ(stage.led_by(last), engine::partition_count) << "a copy that is behind has led";
  });
}

TEST(Scenario, TheLastReplicaComesBackEmptyAndLeadsOnlyOnceTheLossIsAccepted) {
  const auto script = [](Stage& stage) {
    stage.perform([](User& user) { user.grid().create("durable", "value INTEGER"); });
    const net::MemberId last = stage.machine(2).member->id();
    const std::size_t share = stage.led_by(last);
    stage.cluster().kill(stage.machine(2));
    stage.machine(2).folder.emplace();
    stage.cluster().start(stage.machine(2));
    stage.world().run_for(10s);
    EXPECT_EQ(stage.led_by(last), share);
    stage.perform([&](User& user) { EXPECT_EQ(user.grid().accept_loss(default_group), share); });
  };
  play({.members = 2, .backups = 0}, script, no_workload);
}

TEST(Scenario, ATakesReplyIsLostWithItsPrimary) {
  const auto script = [](Stage& stage) {
    stage.perform([&](User& user) {
      const Space space = user.grid().create("queue", "value INTEGER");
      for (int value = 0; value < 10; ++value) space.put({{"value", value}});
      Browser browser = space.take_browser({}, {.order_by = "value"});
      const Member* taker = nullptr;
      stage.cluster().taps().letter = [&](const Letter& letter) {
        if (letter.kind() == net::PeerMessage::changes &&
            letter.bytes.size() > sizeof(net::StreamHeader))
          taker = &letter.sender;
        return true;
      };
      stage.cluster().taps().reply = [&](const net::Reply& reply) {
        if (taker == nullptr || reply.body.empty() || reply.number <= net::aside_number)
          return true;
        Machine& primary = stage.machine(std::exchange(taker, nullptr)->process().site);
        stage.world().after(
            no_wait, [&] { stage.cluster().taps() = {}, crash(stage, primary, Crash::kill, 1h); });
        return false;
      };
      EXPECT_EQ(number(browser.next(), "value"), 0);
      EXPECT_EQ(space.count(), 9U);
    });
    EXPECT_GT(stage.count("delivery recalled"), 0U);
    EXPECT_GT(stage.count("failover"), 0U);
  };
  play({}, script, no_workload);
}

TEST(Scenario, EitherEndDiesDuringATransfer) {
  for (const bool is_the_source : {true, false}) {
    play({}, [&](Stage& stage) {
      Machine& joiner = stage.cluster().add_machine();
      stage.cluster().start(joiner);
      bool has_struck = false;
      stage.cluster().ambush(
          [&](const Letter& letter) {
            return letter.to.member == joiner.member->id() && letter.bytes.size() > 5000;
          },
          [&](Machine& from, Machine& to) {
            crash(stage, is_the_source ? from : to, Crash::kill, 1s);
            has_struck = true;
          });
      stage.expect_soon("a transfer", [&] { return has_struck; });
      stage.world().run_for(2s);
    });
  }
}

TEST(Scenario, ACoordinatorDiesBetweenTheTwoPhases) {
  for (const Ballot::Kind phase : {Ballot::Kind::vote, Ballot::Kind::finish}) {
    play({}, [&](Stage& stage) {
      bool has_struck = false;
      stage.cluster().ambush(
          [&](const Letter& letter) {
            return is_ballot(letter, phase) && letter.from.member != letter.to.member;
          },
          [&](Machine& from, Machine& to) {
            crash(stage, phase == Ballot::Kind::vote ? to : from, Crash::kill, 1h);
            has_struck = true;
          });
      stage.expect_soon("a commit", [&] { return has_struck; });
      stage.expect_another("commit repeated");
      stage.expect_another("transfer");
    });
  }
}

TEST(Scenario, PartitionsGoOnServingWhileEtcdIsDown) {
  play({}, [](Stage& stage) {
    stage.time_to_write();
    stop_etcd(stage, 1h);
    stage.world().run_for(5s);
    EXPECT_LT(stage.time_to_write(), 100ms);
    EXPECT_EQ(stage.count("error unavailable") + stage.count("error outcome_unknown"), 0U);
  });
}

TEST(Scenario, MembersStopWhenEtcdIsWipedAndGoOnOnceItIsRebuilt) {
  play({}, [](Stage& stage) {
    stage.cluster().etcd().wipe();
    for (Machine& machine : stage.cluster().machines()) machine.is_retired = true;
    stage.expect_soon("all stop", [&] {
      return std::ranges::none_of(stage.cluster().machines(),
                                  [](const Machine& one) { return one.member != nullptr; });
    });
    EXPECT_EQ(stage.count("member stopped itself"), 3U);
    EXPECT_EQ(stage.cluster().etcd().topology().grid, 0U);
    stage.cluster().etcd().rebuild(stage.machine(1).folder.value().topology.value());
    for (Machine& machine : stage.cluster().machines()) machine.is_retired = false;
  });
}

TEST(Scenario, EveryMemberIsKilledAtOnceAndRestarted) {
  play({.most_shards = 2, .sync_time = 20ms}, [](Stage& stage) {
    for (Machine& machine : stage.cluster().machines())
      crash(stage, machine, Crash::power_loss, 1s);
    stage.expect_another("new era");
    stage.expect_another("transfer");
  });
}

TEST(Scenario, AListenerThatIsLateForAFailoverGoesOnWhereItsPartitionsHaveMovedSince) {
  const auto script = [](Stage& stage) {
    stage.perform([&](User& user) {
      const Space space = user.grid().create("watched", key_and_value);
      EventBrowser events = space.event_browser({}, {.timeout = 10s});
      EXPECT_EQ(events.next().value().kind, EventKind::synced);
      separate(stage, {user.actor().process().site}, {1, 2, 3}, 6s);
      user.actor().sleep(500ms);
      crash(stage, stage.machine(2), Crash::kill, 1s);
      user.actor().sleep(6s);
      for (int key = 0; key < 100; ++key) space.put({{"id", key}});
      for (int puts = 0; puts < 100;) {
        const EventKind kind = events.next().value().kind;
        ASSERT_NE(kind, EventKind::reset);
        puts += kind == EventKind::put ? 1 : 0;
      }
    });
  };
  play({.history_bytes = std::size_t{64} << 20}, script);
}

TEST(Scenario, ALockOutlastsItsPrimary) {
  const auto script = [](Stage& stage) {
    stage.perform([&](User& user) {
      const Space space = user.grid().create("locked", key_and_value);
      std::vector<Lock> held;
      for (int key = 0; key < 20; ++key) held.push_back(space.lock(key).value());
      crash(stage, stage.machine(2), Crash::kill, 1h);
      for (int key = 0; key < 20; ++key) EXPECT_FALSE(space.lock(key, {.timeout = no_wait}));
      for (Lock& lock : held) lock.release();
    });
  };
  play({}, script, no_workload);
}

TEST(Scenario, ASessionThatTimedOutOnAPrimaryIsLostEvenIfThatThenDies) {
  const auto script = [](Stage& stage) {
    stage.perform([&](User& user) {
      const Space space = user.grid().create("ephemeral", key_and_value);
      for (int key = 0; key < 20; ++key) space.put({{"id", key}}, {.ephemeral = true});
      const std::uint64_t session = user.grid().session_id();
      separate(stage, {user.actor().process().site}, {2}, 1h);
      user.actor().sleep(3s);
      crash(stage, stage.machine(2), Crash::kill, 1h);
      user.actor().sleep(1s);
      EXPECT_LT(space.count(), 20U);
      EXPECT_NE(user.grid().session_id(), session);
    });
  };
  play({.session_timeout = 2s}, script, no_workload);
}

TEST(Scenario, WritesPauseOnlyBrieflyWhenAPrimaryIsKilledOrFrozen) {
  const auto killed = [](Stage& stage) {
    stage.before_writing = [&] { crash(stage, stage.machine(2), Crash::kill, 1h); };
    EXPECT_LT(stage.time_to_write(), 3s);
  };
  const auto frozen = [](Stage& stage) {
    stage.before_writing = [&] { pause(stage, stage.machine(2).member->process(), 1h); };
    EXPECT_LT(stage.time_to_write(), 8s);
  };
  play({}, killed, no_workload);
  play({}, frozen, no_workload);
}

void fill(Stage& stage, int entries) {
  stage.perform([&](User& user) {
    Batch batch = user.grid().create("filled", key_and_value).batch();
    for (int key = 0; key < entries; ++key) batch.put({{"id", key}, {"value", key}});
    for (const Result& result : batch.run()) ASSERT_FALSE(result.error);
  });
}

TEST(Scale, AFourthMemberJoiningThreeMovesAboutAQuarter) {
  const auto script = [](Stage& stage) {
    std::size_t bytes = 0;
    stage.cluster().taps().letter = [&](const Letter& letter) {
      if (letter.kind() == net::PeerMessage::changes) bytes += letter.bytes.size();
      return true;
    };
    stage.perform([&](User& user) {
      Batch batch = user.grid().create("filled", "id INTEGER PRIMARY KEY, filling TEXT").batch();
      for (int key = 0; key < 4000; ++key)
        batch.put({{"id", key}, {"filling", std::string(1000, 'x')}});
      batch.run();
    });
    // One of each entry's two copies has travelled so far.
    const double held = 2.0 * std::exchange(bytes, 0);
    stage.cluster().start(stage.cluster().add_machine());
    stage.settle();
    stage.cluster().taps() = {};
    EXPECT_NEAR(bytes / held, 0.25, 0.03);
  };
  play({}, script, no_workload);
}

TEST(Scale, FiftyMembersEndWithinFifteenPercentOfEven) {
  constexpr unsigned members = 50;
  Stage stage(1, {.members = members}, no_workload);
  fill(stage, 1000);
  stage.end();
  ASSERT_EQ(stage.world().failure(), "");
  const std::vector<MemberInfo> infos = stage.cluster().etcd().topology().member_infos();
  ASSERT_EQ(infos.size(), members);
  const double even = 1.0 * engine::partition_count / members;
  for (const MemberInfo& info : infos) {
    EXPECT_NEAR(info.primaries, even, 0.15 * even);
    EXPECT_NEAR(info.primaries + info.backups, 2 * even, 0.15 * 2 * even);
  }
}

TEST(Scale, EtcdsLoadDoesNotGrowWithTheDatas) {
  const auto load_with = [](int entries) {
    Stage stage(1, {}, no_workload);
    const Time end = stage.world().now() + 20s;
    fill(stage, entries);
    stage.cluster().start(stage.cluster().add_machine());
    stage.settle();
    stage.world().run_for(end - stage.world().now());
    EXPECT_EQ(stage.world().failure(), "");
    return stage.cluster().etcd().load();
  };
  const Etcd::Load small = load_with(10);
  const Etcd::Load large = load_with(50'000);
  EXPECT_LT(large.requests, 1.2 * small.requests);
  EXPECT_LT(large.bytes, 1.2 * small.bytes);
}

// The simulator is worth only as much as it catches. These bugs are put in from outside: the taps
// have the cluster behave as it would with them.

/// The first failure of a few seeds.
std::string failure_with(const std::function<void(Stage&)>& script, void (*plant)(Cluster&)) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    Stage stage(seed, {.latency = 10ms}, [](Simulation& simulation) {
      Workloads workloads;
      for (const auto& make : {keys, takes, bank}) workloads.push_back(make(simulation));
      return workloads;
    });
    if (plant != nullptr) plant(stage.cluster());
    script(stage);
    stage.end();
    if (!stage.world().failure().empty()) return stage.world().failure();
  }
  return {};
}

void expect_to_catch(void (*plant)(Cluster&), const std::function<void(Stage&)>& script) {
  EXPECT_EQ(failure_with(script, nullptr), "");
  const std::string failure = failure_with(script, plant);
  EXPECT_TRUE(failure.starts_with("wrong: ")) << failure;
}

TEST(PlantedBug, AcknowledgingBeforeTheBackupIsCaught) {
  const auto plant = [](Cluster& cluster) {
    cluster.taps().letter = [&cluster](const Letter& letter) {
      if (letter.kind() != net::PeerMessage::changes) return true;
      const auto header = engine::Reader(letter.bytes).get<net::StreamHeader>();
      engine::Buffer forged;
      forged.put(net::Acknowledgement{.shard = letter.to.shard,
                                      .member = letter.to.member,
                                      .stream = header.stream,
                                      .received = header.sequence,
                                      .safe = header.sequence});
      Driver* const primary = letter.sender.driver(letter.from.group, letter.from.shard);
      cluster.world().after(
          no_wait, letter.sender.process(),
          [primary, bytes = std::string(forged.view())] { primary->receive(bytes); });
      return true;
    };
  };
  expect_to_catch(plant, [](Stage& stage) {
    cut(stage, {2}, {1, 3}, 1s);
    stage.world().run_for(900ms);
    crash(stage, stage.machine(2), Crash::kill, 1s);
    stage.world().run_for(2s);
  });
}

TEST(PlantedBug, NoEpochCheckIsCaught) {
  // A backup says that all is safe to a primary that has been deposed.
  const auto plant = [](Cluster& cluster) {
    cluster.taps().letter = [&cluster](Letter& letter) {
      if (letter.kind() != net::PeerMessage::acknowledgement) return true;
      const net::PartitionTable& table = cluster.etcd().topology().table(letter.to.group);
      auto answer = engine::Reader(letter.bytes).get<net::Acknowledgement>();
      if (!table.holders.contains(letter.to.member)) answer.safe = answer.received;
      engine::store(letter.bytes.data(), answer);
      return true;
    };
  };
  expect_to_catch(plant, [](Stage& stage) {
    separate(stage, {2}, {etcd_site}, 8s);
    stage.expect_another("lease lapsed");
    std::vector<Site> clients;
    for (const Actor& actor : stage.actors()) clients.push_back(actor.process().site);
    // They can't hear of the new table.
    cut(stage, {1, 3}, clients, 2s);
    stage.world().run_for(3s);
  });
}

TEST(PlantedBug, NoRequestDeduplicationIsCaught) {
  const auto plant = [](Cluster& cluster) {
    cluster.taps().request = [](net::Request& request) { request.is_repeated = false; };
  };
  expect_to_catch(plant, [](Stage& stage) {
    set_rate(stage, stage.cluster().network().weather().broken_wires, 10, 2s);
    stage.world().run_for(2s);
  });
}

}  // namespace
}  // namespace tuplegrid::simulator
