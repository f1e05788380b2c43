// One call at a time. The peers' client sleeps in `recv`, as their client libraries do.

#include <deque>

#include "bench/harness/grids.h"
#include "bench/peers/redis.h"
#include "bench/targets/workloads.h"

namespace tuplegrid::bench {
namespace {

void compare_gets(Contest& contest, ServerId server, const Grid& grid,
                  const std::vector<Cores>& busy_cores = {}) {
  RandomKeys keys;
  const Space people = load(people_in(grid));
  contest.add_ours("Tuplegrid", [&] {
    return measure_latency(contest.length(), server, [&] {
      const std::int64_t id = keys.next();
      std::optional<Entry> entry;
      const Seconds time = time_of([&] { entry = people.get(id); });
      require_person(entry, person(id));
      return time;
    });
  });

  const std::deque<RedisServer> peers = start_redis_servers(contest);
  for (const RedisServer& peer : peers) {
    peer.load_strings();
    contest.add_peer(peer.name(), [&] {
      RedisConnection connection(peer.endpoint());
      return measure_latency(contest.length(), peer.id(), [&] {
        const std::int64_t id = keys.next();
        std::string_view value;
        const Seconds time = time_of([&] {
          connection.add({"GET", Decimal(id)});
          connection.send();
          value = connection.read_bytes();
        });
        require(value == PackedPerson(person(id)).bytes(), "the peer's value isn't what was set");
        return time;
      });
    });
  }

  std::deque<Process> spinners;
  for (const Cores core : busy_cores) {
    spinners.emplace_back(std::vector<std::string>{"/bin/sh", "-c", "while :; do :; done"}, core);
  }
  contest.run();
}

/// One thread both publishes and receives, which spares the peer a switch between threads.
Sample time_publishing(const RedisServer& peer, Seconds length) {
  RedisConnection publisher(peer.endpoint());
  RedisConnection subscriber(peer.endpoint());
  subscriber.subscribe("people");

  RandomKeys keys;
  return measure_latency(length, peer.id(), [&] {
    const PackedPerson row(person(keys.next()));
    const Seconds time = time_of([&] {
      publisher.add({"PUBLISH", "people", row.bytes()});
      publisher.send();
      subscriber.skip_to_payload();
    });
    require(subscriber.read_bytes() == row.bytes(), "the message isn't what was published");
    require(publisher.read_integer() == 1, "the peer lost its subscriber");
    return time;
  });
}

}  // namespace

void bare_round_trip(Contest& contest) {
  const Echo echo;
  Socket socket(echo.endpoint(), Waiting::poll);
  const PackedPerson row(person(0));
  contest.add_ours("An echo, with both ends polling", [&] {
    return measure_latency(contest.length(), {}, [&] {
      return time_of([&] {
        socket.output() = row.bytes();
        socket.send();
        require(socket.read(row.bytes().size()) == row.bytes(), "the echo isn't what was sent");
      });
    });
  });
  contest.run();
}

void blocking_get(Contest& contest) {
  const GridServer server;
  compare_gets(contest, server.id(), server.connect());
}

void blocking_get_unpolled(Contest& contest) {
  const GridServer server({"--memory", "--poll", "0"});
  compare_gets(contest, server.id(), server.connect(unpolled));
}

void blocking_get_on_busy_cores(Contest& contest) {
  const GridServer server;
  compare_gets(contest, server.id(), server.connect(), {Cores::client, Cores::server});
}

void put_to_listener(Contest& contest) {
  const GridServer server;
  const Grid writer = server.connect();
  const Grid reader = server.connect();
  const Space people = load(people_in(writer));

  Tally delivered;
  Clock::time_point arrival;
  Entry arrived;
  const auto note_arrival = [&](const Event& event) {
    arrival = Clock::now();
    arrived = event.entry;
    delivered.add();
  };
  const Listener listener =
      people_in(reader).listen({}, note_arrival, {.scope = TimeScope::new_entries});
  // The first is `synced`.
  Edition events = 1;
  delivered.await(events);

  RandomKeys keys;
  contest.add_ours("Tuplegrid", [&] {
    return measure_latency(contest.length(), server.id(), [&]() -> Seconds {
      const Person row = person(keys.next(), events);
      const Clock::time_point start = Clock::now();
      people.put(row);
      delivered.await(++events);
      require_person(arrived, row);
      return arrival - start;
    });
  });
  const std::deque<RedisServer> peers = start_redis_servers(contest);
  for (const RedisServer& peer : peers) {
    contest.add_peer(peer.name(), [&] { return time_publishing(peer, contest.length()); });
  }
  contest.run();
}

void get_during_scan(Contest& contest) {
  const GridServer server;
  const Grid grid = server.connect();
  // It shares the client's core, where its polling would be counted as the server's delay.
  const Grid disturber = server.connect(unpolled);
  const Space people = load(people_in(grid));
  const Space scanned = people_in(disturber);
  const Filter slow_filter = "age % 7 = 0 AND score * 2 > 1";
  const std::uint64_t matching = people.count(slow_filter);
  contest.add_ours("Tuplegrid", [&] {
    return time_gets_during(server, people, [&] {
      repeat_for(4 * contest.length(), [&] {
        require(scanned.count(slow_filter) == matching, "two scans disagree");
        return 1;
      });
    });
  });
  contest.run();
}

void get_during_growth(Contest& contest) {
  const GridServer server;
  const Grid grid = server.connect();
  const Grid disturber = server.connect(unpolled);
  const Space people = load(people_in(grid));
  // Another keyed space of the same shard, so that each run can grow one from nothing to 1M.
  contest.add_ours("Tuplegrid", [&] {
    const Sample sample =
        time_gets_during(server, people, [&] { load(people_in(disturber, "growing")); });
    disturber.drop("growing");
    return sample;
  });
  contest.run_cold();
}

}  // namespace tuplegrid::bench
