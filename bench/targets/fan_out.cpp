// One writer, and 100 listeners on a connection each that all get every write. On both sides a
// batch is written while the one before is read, and each listener's last row of a batch is
// checked.

#include <deque>

#include "bench/harness/grids.h"
#include "bench/peers/redis.h"
#include "bench/targets/workloads.h"

namespace tuplegrid::bench {
namespace {

constexpr std::size_t audience_size = 100;

/// `write` is given the first id of a batch, and `read` the last.
Sample time_fan_out(Seconds length, ServerId server, const Step& write, const Step& read) {
  constexpr auto size = static_cast<std::int64_t>(batch_size);
  const Meter meter(server);
  std::int64_t written = size;
  write(0);
  repeat_for(length, [&] {
    write(written);
    read(written - 1);
    return written += size;
  });
  read(written - 1);
  return meter.rate(static_cast<std::uint64_t>(written) * audience_size);
}

Step writer_into(const Space& people) {
  return [=](std::int64_t first) { put_people(people, {first, first + std::int64_t{batch_size}}); };
}

/// One thread pulls from each listener in turn, as for the peer.
Sample pull_events(const Space& people, const std::vector<Grid>& readers, ServerId server,
                   Seconds length) {
  std::vector<EventBrowser> browsers;
  for (const Grid& reader : readers) {
    browsers.push_back(reader.space(people.name())
                           .event_browser({}, {.scope = TimeScope::new_entries,
                                               .timeout = std::chrono::minutes(1)}));
    require(browsers.back().next().value().kind == EventKind::synced, "a listener didn't start");
  }
  return time_fan_out(length, server, writer_into(people), [&](std::int64_t last) {
    for (EventBrowser& browser : browsers) {
      std::vector<Event> events;
      for (std::size_t left = batch_size; left > 0; left -= events.size()) {
        events = browser.next_batch(left);
        require(!events.empty(), "an event didn't come");
      }
      require_person(events.back().entry, person(last));
    }
  });
}

Sample publish_events(const RedisServer& peer, Seconds length) {
  RedisConnection publisher(peer.endpoint(), Waiting::poll);
  std::deque<RedisConnection> subscribers;
  while (subscribers.size() < audience_size) {
    subscribers.emplace_back(peer.endpoint(), Waiting::poll).subscribe("people");
  }
  const auto write = [&](std::int64_t id) {
    for (std::size_t index = 0; index < batch_size; ++index) {
      publisher.add({"PUBLISH", "people", PackedPerson(person(id++)).bytes()});
    }
    publisher.send();
  };
  return time_fan_out(length, peer.id(), write, [&](std::int64_t last) {
    for (std::size_t index = 0; index < batch_size; ++index) {
      require(publisher.read_integer() >= std::int64_t{audience_size},
              "the peer lost a subscriber");
    }
    for (RedisConnection& subscriber : subscribers) {
      std::string_view row;
      for (std::size_t index = 0; index < batch_size; ++index) {
        subscriber.skip_to_payload();
        row = subscriber.read_bytes();
      }
      require(row == PackedPerson(person(last)).bytes(), "the message isn't what was published");
    }
  });
}

}  // namespace

void fan_out(Contest& contest) {
  const Stage stage(Place::served);
  const Space people = people_in(stage.grid());
  std::vector<Grid> readers;
  while (readers.size() < audience_size) readers.push_back(stage.connect());
  contest.add_ours("Tuplegrid", [&] {
    // So that no event has an old value, which the peer's messages lack too.
    people.clear();
    return pull_events(people, readers, stage.server(), contest.length());
  });
  const std::deque<RedisServer> peers = start_redis_servers(contest);
  for (const RedisServer& peer : peers) {
    contest.add_peer(peer.name(), [&] { return publish_events(peer, contest.length()); });
  }
  contest.run();
}

}  // namespace tuplegrid::bench
