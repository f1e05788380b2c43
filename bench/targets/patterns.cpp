// The coordination patterns, one blocking call at a time.

#include <fmt/format.h>

#include <list>

#include "bench/harness/stage.h"
#include "bench/targets/workloads.h"
#include "tuplegrid/patterns/backing_store.h"
#include "tuplegrid/patterns/barrier.h"
#include "tuplegrid/patterns/blob_space.h"
#include "tuplegrid/patterns/domain.h"
#include "tuplegrid/patterns/linda.h"
#include "tuplegrid/patterns/live_view.h"
#include "tuplegrid/patterns/names.h"
#include "tuplegrid/patterns/near_cache.h"
#include "tuplegrid/patterns/semaphore.h"
#include "tuplegrid/patterns/shared_data.h"
#include "tuplegrid/patterns/streams.h"

namespace tuplegrid::bench {
namespace {

using namespace patterns;

constexpr std::int64_t hot_keys = 1000;

Step write_and_take(const Linda& linda, Asking asking) {
  return [=, word = Match::any(Type::text), any = Match::any(Type::integer)](std::int64_t turn) {
    // Beside a million others, a new template shares their tag, and a repeated one their signature.
    const bool is_new = asking == Asking::new_template;
    const char* tag = is_new ? "job" : "ping";
    const std::int64_t number = population + turn;
    linda.write({tag, number, "payload"});
    const std::optional<Values> taken = linda.take({tag, is_new ? number : any, word});
    require(taken && (*taken)[1] == number, "Linda gave another tuple");
  };
}

constexpr const char* rinda_server = R"ruby(
  require 'rinda/tuplespace'
  DRb.start_service('druby://127.0.0.1:0', Rinda::TupleSpace.new)
  puts "ready on #{DRb.uri}"
  $stdout.flush
  DRb.thread.join
)ruby";

// A line of input is the length of a run in seconds.
constexpr const char* rinda_client = R"ruby(
  require 'rinda/tuplespace'
  is_new = ARGV[0] == 'new'
  space = ARGV[1].empty? ? Rinda::TupleSpace.new : DRbObject.new_with_uri(ARGV[1])
  def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  $stdin.each_line do |length|
    start = now
    turn = 0
    while now - start < length.to_f
      32.times do
        space.write(['job', turn += 1, 'payload'])
        abort 'another tuple' if space.take(['job', is_new ? turn : Integer, String])[1] != turn
      end
    end
    puts "rate #{turn / (now - start)}"
    $stdout.flush
  end
)ruby";

Value one_more(const Value& count) { return count.is_null() ? 1 : count.as<std::int64_t>() + 1; }

using Enter = std::function<void(std::string name, Step step)>;

void enter_coordination(const Grid& grid, const Enter& enter) {
  enter("Linda, write and take", write_and_take(Linda(grid), Asking::same_template));
  const Linda table(grid, "table");
  for (std::int64_t key = 0; key < hot_keys; ++key) table.write({key, "payload"});
  enter("Linda, read", [=](std::int64_t turn) {
    require(table.read({turn % hot_keys, Match::any(Type::text)}).has_value(),
            "a tuple is missing");
  });
  enter("Semaphore, acquire and release",
        [semaphore = Semaphore(grid, "one", 1)](auto) { semaphore.acquire().value().release(); });
  enter("Barrier of one party, wait", [barrier = Barrier(grid, "one", 1)](std::int64_t turn) {
    require(barrier.wait() == turn + 1, "a round was skipped");
  });
  enter("Struct, update", [shared = SharedStruct(grid, "one", {{"count", 0}})](std::int64_t turn) {
    const Tuple now = shared.update([](Tuple& all) { all.set("count", one_more(all["count"])); });
    require(now["count"] == turn + 1, "an update was lost");
  });
  enter("Hash, update", [hash = SharedHash(grid, "one")](std::int64_t turn) {
    require(hash.update("count", one_more) == turn + 1, "an update was lost");
  });
  enter("Matrix or array, set and get",
        [cells = SharedMatrix(grid, "one", 32, 32)](std::int64_t turn) {
          cells.set(turn / 32 % 32, turn % 32, turn);
          require(cells.get(turn / 32 % 32, turn % 32) == Value(turn), "a cell is wrong");
        });
  const BroadcastStream news(grid, "one");
  enter("Broadcast, append and read", [news, reader = news.reader()](std::int64_t turn) mutable {
    news.append(turn);
    require(reader.next() == Value(turn), "an element is out of order");
  });
  enter("Queue, append and take", [queue = QueueStream(grid, "one")](std::int64_t turn) {
    queue.append(turn);
    require(queue.take() == Value(turn), "an element is out of order");
  });
}

void enter_blobs_and_names(const Grid& grid, const Enter& enter) {
  enter("Blobs of 1 KiB, put and take by selector",
        [blobs = BlobSpace(grid, "one"), bytes = std::string(1024, 'x')](std::int64_t turn) {
          blobs.put(bytes, {{"kind", "scan"}, {"turn", turn}});
          require(blobs.take("kind = 'scan'").value().properties["turn"] == turn, "another blob");
        });
  const Domain domain(grid, "one");
  enter("Domain, set and get", [domain](std::int64_t turn) {
    domain.set("key", turn);
    require(domain.get("key") == Value(turn), "a value is wrong");
  });
  enter("Domain, add to and remove from a list", [domain](std::int64_t turn) {
    domain.add_to_list("list", turn);
    require(domain.remove_from_list("list", turn), "a value is missing");
  });
  enter("Names, register, look up and leave", [&grid](auto) {
    const Registration registration(grid, "passing", "address");
    require(look_up(grid, "passing").size() == 1, "an instance is missing");
  });
  enter("Names, resolve", [staying = std::make_shared<Registration>(grid, "staying", "address"),
                           reference = std::make_shared<NameReference>(grid, "staying")](auto) {
    require(reference->resolve() == staying->instance(), "another instance");
  });
}

/// A step that reads the hot keys in turn, from a Space or from what stands in for one.
template <class Source>
Step reading(const std::shared_ptr<Source>& people) {
  return [people](std::int64_t turn) {
    const std::optional<Entry> entry = people->get(turn % hot_keys);
    require(entry && entry->tuple().field(0).value == turn % hot_keys, "a get missed its entry");
  };
}

Space hot_people(const Grid& grid) {
  Space people = people_in(grid);
  put_people(people, {0, hot_keys});
  return people;
}

void enter_store(const Grid& grid, const Enter& enter, const std::string& name,
                 const std::shared_ptr<BackingStore>& store) {
  const Space space = people_in(grid, name);
  const auto stored =
      std::make_shared<StoredSpace>(grid, space, store, StoredSpaceOptions{forever});
  for (std::int64_t key = 0; key < hot_keys; ++key) stored->put(person(key));
  stored->flush();
  enter(name + ", put with a flush every 256", [stored](std::int64_t turn) {
    stored->put(person(turn % hot_keys));
    if (turn % 256 == 255) stored->flush();
  });
  enter(name + ", evict and read through", [stored, space](std::int64_t turn) {
    // These keys have been saved, whichever others wait.
    const std::int64_t key = hot_keys + turn % 8;
    if (turn < 8) stored->put(person(key)), stored->flush();
    space.take(key);
    require(stored->get(key).value().as<Person>() == person(key), "the store gave another row");
  });
}

}  // namespace

void linda_beside_rinda(Contest& contest, Place place, Asking asking) {
  const Stage stage(place);
  contest.add_ours("Tuplegrid",
                   stage.timing(contest.length(), write_and_take(Linda(stage.grid()), asking)));
  const std::vector<std::filesystem::path> rubies = contest.find_peer("ruby");
  if (rubies.empty()) return contest.run();
  std::optional<Process> server;
  if (place == Place::served)
    server.emplace(std::vector<std::string>{rubies[0], "-e", rinda_server});
  Process client({rubies[0], "-e", rinda_client, asking == Asking::new_template ? "new" : "same",
                  server ? server->read_after("ready on ") : ""},
                 Cores::client);
  contest.add_peer("Rinda", [&] {
    client.write(fmt::format("{}\n", contest.length().count()));
    return Sample{std::stod(client.read_after("rate "))};
  });
  contest.run();
}

void linda_among_a_million(Contest& contest, Place place, Asking asking) {
  const Stage stage(place);
  const Linda full(stage.grid(), "full");
  // So that an index, if these call for one, grows with the bag.
  for (const int turn : {-2, -1}) write_and_take(full, asking)(turn);
  for (std::int64_t number = 0; number < population; ++number)
    full.write({"job", number, "payload"});
  contest.add_ours("With 1M tuples", stage.timing(contest.length(), write_and_take(full, asking)));
  contest.add_peer("With none",
                   stage.timing(contest.length(), write_and_take(Linda(stage.grid()), asking)));
  contest.run();
}

void near_cache_hit(Contest& contest) {
  const Stage stage(Place::served);
  const Space people = hot_people(stage.grid());
  contest.add_ours("Near cache",
                   stage.timing(contest.length(), reading(std::make_shared<NearCache>(people))));
  contest.add_peer("Served get",
                   stage.timing(contest.length(), reading(std::make_shared<Space>(people))));
  contest.run();
}

void each_pattern(Contest& contest, Place place) {
  const TemporaryFolder folder = folder_on_disk();
  const Stage stage(place);
  // The steps end before their grid and their folder, however this function does.
  std::list<std::function<Sample()>> runs;
  const Enter enter = [&](std::string name, Step step) {
    contest.add_ours(std::move(name),
                     std::ref(runs.emplace_back(stage.timing(contest.length(), std::move(step)))));
  };
  enter_coordination(stage.grid(), enter);
  enter_blobs_and_names(stage.grid(), enter);
  const Space people = hot_people(stage.grid());
  enter("Near cache, hit", reading(std::make_shared<NearCache>(people)));
  enter("Live view, get", reading(std::make_shared<LiveView>(people)));
  enter_store(stage.grid(), enter, "SQLite store",
              sqlite_store(folder.path() / "store.db", "people", people.definition()));
  enter_store(stage.grid(), enter, "Folder store",
              folder_store(folder.path() / "files", people.definition()));
  contest.run();
}

}  // namespace tuplegrid::bench
