// Puts and gets of random keys from several callers, each with one batch in flight. On both sides
// every reply is checked for success, and the last row of each batch of gets in full. Each run of
// puts writes a new edition, and reads some of it back.

#include <fmt/core.h>

#include <deque>
#include <future>

#include "bench/harness/cluster.h"
#include "bench/peers/jvm.h"
#include "bench/peers/redis.h"
#include "bench/targets/workloads.h"

namespace tuplegrid::bench {
namespace {

enum class Operation { put, get };

struct Load {
  Operation operation;
  std::size_t callers;
  std::size_t depth;
  /// A run of ours goes on past its length until its callers have done this many operations.
  std::uint64_t least_operations = 0;
  /// The peer ends each batch by waiting for its replica.
  bool is_replicated = false;
};

/// What both sides' callers keep track of.
struct Caller {
  Load load;
  RandomKeys keys;
  Edition edition = 0;
  std::int64_t last_id = 0;

  bool puts() const { return load.operation == Operation::put; }
  bool goes_on(std::uint64_t operations, Clock::time_point end) const {
    return operations * load.callers < load.least_operations || Clock::now() < end;
  }
  std::int64_t next_id() { return last_id = keys.next(); }
  Person last_row() const { return person(last_id, edition); }
};

/// Gives each run keys of its own, and each run of puts an edition that no run had before.
class Runs {
 public:
  explicit Runs(Load load) : load_(load) {}

  std::vector<Caller> next() {
    ++count_;
    std::vector<Caller> callers;
    for (std::size_t caller = 0; caller < load_.callers; ++caller) {
      callers.push_back({load_, RandomKeys(count_ * load_.callers + caller),
                         load_.operation == Operation::put ? count_ : 0});
    }
    return callers;
  }

 private:
  Load load_;
  Edition count_ = 0;
};

void fill(Batch& batch, Caller& caller) {
  for (std::size_t index = 0; index < caller.load.depth; ++index) {
    if (caller.puts()) {
      batch.put(person(caller.next_id(), caller.edition));
    } else {
      batch.get(caller.next_id());
    }
  }
}

std::uint64_t check(const std::vector<Result>& results, const Caller& caller) {
  require(results.size() == caller.load.depth, "a batch lacks results");
  if (caller.puts()) {
    require_written(results);
  } else {
    for (const Result& result : results) require(result.entry.has_value(), "a get found nothing");
    require_person(results.back().entry, caller.last_row());
  }
  return results.size();
}

Clock::time_point end_of(Seconds length) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(length);
}

std::uint64_t call_blocking(const Space& people, Caller& caller, Seconds length) {
  const auto end = end_of(length);
  std::uint64_t operations = 0;
  for (Batch batch = people.batch(); caller.goes_on(operations, end);) {
    fill(batch, caller);
    operations += check(batch.run(), caller);
  }
  return operations;
}

/// Each batch's callback sends the next.
std::uint64_t call_with_callbacks(const Space& people, Caller& caller, Seconds length) {
  const auto end = end_of(length);
  std::uint64_t operations = 0;
  const auto finished = std::make_shared<std::promise<void>>();
  std::function<void()> send = [&] {
    Batch batch = people.batch();
    fill(batch, caller);
    batch.run([&, finished](const std::vector<Result>& results) {
      try {
        operations += check(results, caller);
        caller.goes_on(operations, end) ? send() : finished->set_value();
      } catch (const std::exception&) {
        finished->set_exception(std::current_exception());
      }
    });
  };
  std::future<void> outcome = finished->get_future();
  send();
  outcome.get();
  return operations;
}

using Form = std::uint64_t (*)(const Space&, Caller&, Seconds);

/// The spaces are one for each caller.
std::uint64_t call_together(const std::vector<Space>& spaces, Form form,
                            const std::vector<Caller>& callers, Seconds length) {
  return sum_over_threads(callers.size(), [&](std::size_t index) {
    // A copy, so that no two threads write to one cache line.
    Caller caller = callers[index];
    const std::uint64_t operations = form(spaces[index], caller, length);
    require_person(spaces[index].get(caller.last_id), caller.last_row());
    return operations;
  });
}

Sample run_ours(const std::vector<Space>& spaces, ServerId server, Form form,
                const std::vector<Caller>& callers, Seconds length) {
  const Meter meter(server);
  return meter.rate(call_together(spaces, form, callers, length));
}

/// A checkpoint that is under way when the puts end counts as part of the run.
Sample run_ours_durably(const std::vector<Space>& spaces, ServerId server, Form form,
                        const std::vector<Caller>& callers, Seconds length) {
  Meter meter(server);
  const std::uint64_t operations = call_together(spaces, form, callers, length);
  meter.pause();
  Sample sample = meter.rate(operations);
  sample.value *= meter.elapsed() / (meter.elapsed() + await_quiet_disk(server.value()));
  return sample;
}

void send_batch(RedisConnection& connection, Caller& caller) {
  for (std::size_t index = 0; index < caller.load.depth; ++index) {
    const std::int64_t id = caller.next_id();
    if (caller.puts()) {
      connection.add({"SET", Decimal(id), PackedPerson(person(id, caller.edition)).bytes()});
    } else {
      connection.add({"GET", Decimal(id)});
    }
  }
  if (caller.load.is_replicated) connection.add({"WAIT", "1", "0"});
  connection.send();
}

void require_last_row(RedisConnection& connection, const Caller& caller) {
  require(connection.read_bytes() == PackedPerson(caller.last_row()).bytes(),
          "the peer's value isn't what was set");
}

void read_batch(RedisConnection& connection, const Caller& caller) {
  for (std::size_t left = caller.load.depth; left > 0; --left) {
    if (caller.puts()) {
      connection.read_status();
    } else if (left > 1) {
      connection.read_bytes();
    } else {
      require_last_row(connection, caller);
    }
  }
  if (caller.load.is_replicated) require(connection.read_integer() == 1, "the peer has no replica");
}

/// One thread serves the connections in turn, which costs less than a thread for each.
Sample run_redis(const RedisServer& server, std::vector<Caller> callers, Seconds length) {
  std::deque<RedisConnection> connections;
  for (Caller& caller : callers) {
    send_batch(connections.emplace_back(server.endpoint(), Waiting::poll), caller);
  }
  std::size_t turn = 0;
  const Sample sample = measure_rate(length, server.id(), [&] {
    turn = (turn + 1) % callers.size();
    read_batch(connections[turn], callers[turn]);
    send_batch(connections[turn], callers[turn]);
    return callers[turn].load.depth;
  });
  for (turn = 0; turn < callers.size(); ++turn) {
    read_batch(connections[turn], callers[turn]);
    connections[turn].add({"GET", Decimal(callers[turn].last_id)});
    connections[turn].send();
    require_last_row(connections[turn], callers[turn]);
  }
  return sample;
}

void compare(Contest& contest, Load work, ServerId server, const std::function<Grid()>& connect,
             decltype(run_ours)* run, const std::vector<std::string>& peer_flags,
             const std::optional<SecurityFolder>& security = {}) {
  Runs runs(work);
  std::vector<Grid> grids;
  std::vector<Space> spaces;
  for (std::size_t caller = 0; caller < work.callers; ++caller) {
    spaces.push_back(
        people_in(grids.emplace_back(connect()), "people", {.is_volatile = work.is_replicated}));
  }
  put_people(spaces.front(), {0, population});
  require_people(spaces.front(), population);
  contest.add_ours("Tuplegrid, blocking threads", [&] {
    return run(spaces, server, call_blocking, runs.next(), contest.length());
  });
  contest.add_ours("Tuplegrid, callbacks", [&] {
    return run(spaces, server, call_with_callbacks, runs.next(), contest.length());
  });

  const std::deque<RedisServer> peers = start_redis_servers(contest, peer_flags, security);
  std::deque<RedisServer> replicas;
  for (const RedisServer& peer : peers) {
    if (work.is_replicated)
      replicas
          .emplace_back(peer.program(),
                        std::vector<std::string>{"--replicaof", "127.0.0.1",
                                                 std::to_string(peer.endpoint().port)})
          .await_primary();
    peer.load_strings();
    contest.add_peer(peer.name(), [&] { return run_redis(peer, runs.next(), contest.length()); });
  }
  contest.run();
}

void serve_load(Contest& contest, Load work, Place place = Place::served) {
  const Stage stage(place);
  compare(
      contest, work, stage.server(), [&] { return stage.connect(); }, run_ours, {},
      stage.security());
}

}  // namespace

void pipelined_puts(Contest& contest) { serve_load(contest, {Operation::put, 4, batch_size}); }
void pipelined_gets(Contest& contest) { serve_load(contest, {Operation::get, 4, batch_size}); }
void secured_puts(Contest& contest) {
  serve_load(contest, {Operation::put, 4, batch_size}, Place::secured);
}
void secured_gets(Contest& contest) {
  serve_load(contest, {Operation::get, 4, batch_size}, Place::secured);
}
void many_connections(Contest& contest) { serve_load(contest, {Operation::get, 50, 1}); }

void durable_puts(Contest& contest) {
  // A checkpoint is due about once for each population's worth of puts, so every run has its share.
  const std::uint64_t passes = contest.is_quick() ? 2 : 6;
  const TemporaryFolder data = folder_on_disk();
  const GridServer server(data);
  // The peers' logs lie in their own temporary folders, on the same disk.
  compare(contest, {Operation::put, 4, batch_size, passes * population}, server.id(),
          [&] { return server.connect(); }, run_ours_durably,
          {"--appendonly", "yes", "--appendfsync", "always", "--auto-aof-rewrite-percentage", "0"});
  contest.add_remark(fmt::format(
      "Each of our runs has {}M puts and their checkpoints, which kept the folder to {} MB", passes,
      data.megabytes()));
  contest.add_remark("The peers are spared the rewriting of their logs");
}

void replicated_puts(Contest& contest) {
  std::deque<JvmPeer> hazelcast;
  if (const auto java = find_java(contest)) {
    const std::uint16_t port = free_port();
    hazelcast.emplace_back(*java, "hazelcast", Cores::server, port);
    hazelcast.emplace_back(*java, "hazelcast-second", Cores::server, port);
    JvmPeer& client = hazelcast.emplace_back(*java, "hazelcast-client", Cores::client, port);
    client.load();
    client.warm_up("put_batch", Seconds(2));
    contest.add_peer(client.name(), [&] { return client.run("put_batch", contest.length()); });
  }
  const GridCluster cluster(2);
  cluster.people_in(cluster.first().connect());
  compare(contest, {Operation::put, 1, batch_size, 0, true}, cluster.first().id(),
          [&] { return cluster.first().connect(); }, run_ours, {"--repl-diskless-sync-delay", "0"});
  contest.add_remark(
      "On each side two servers share the server's core, and the CPU figures count one of them");
}

void two_shards(Contest& contest) {
  run_on(Cores::both);
  const Grid single = Grid::in_memory({.threads = 1});
  const Grid twofold = Grid::in_memory({.threads = 2});
  const Space on_one = load(people_in(single));
  const Space on_two = load(people_in(twofold));
  const auto side = [&](const Space& people, std::size_t threads) {
    return [&, threads, runs = Runs({Operation::put, threads, batch_size})]() mutable {
      return run_ours(std::vector(threads, people), {}, call_blocking, runs.next(),
                      contest.length());
    };
  };
  contest.add_ours("Two shards, two threads", side(on_two, 2));
  contest.add_peer("One shard, two threads", side(on_one, 2));
  contest.add_peer("One shard, one thread", side(on_one, 1));
  contest.run();
}

}  // namespace tuplegrid::bench
