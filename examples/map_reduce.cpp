// Mappers join a cluster as seeders of the lines. Each counts the words in its own share, which it
// reads from its own memory, and adds them into another space. One goes midway and another joins.
//
//   example_map_reduce             the members are all in this process, and need no etcd
//   example_map_reduce ETCD_URLS   each mapper is a process, and the one that goes is killed

#include <sys/prctl.h>
#include <sys/wait.h>
#include <tuplegrid/tuplegrid.h>
#include <unistd.h>

#include <csignal>
#include <list>
#include <map>
#include <sstream>
#include <thread>

using namespace std::chrono_literals;

constexpr std::string_view verses[] = {"row row row your boat", "gently down the stream",
                                       "merrily merrily merrily merrily", "life is but a dream"};
constexpr std::size_t repeats = 100;

// The line goes and its words are counted, or neither, whenever its mapper dies.
void count_words(const tuplegrid::Grid& grid, const tuplegrid::Space& counts,
                 tuplegrid::Lock& line) {
  std::map<std::string, int> seen;
  std::istringstream words(line.tuple().get<std::string>("text"));
  for (std::string word; words >> word;) ++seen[word];
  auto done = grid.transaction();
  for (const auto& [word, times] : seen) {
    // A sum for each mapper, so that they never wait for each other.
    const auto mapper = std::to_string(grid.session_id());
    done.update(counts, {word, mapper}, {.add = {{"times", times}}, .create = true});
  }
  done.complete(line);
  done.commit();
}

void run_mapper(const std::stop_token& stop, const tuplegrid::ClusterOptions& cluster) {
  // The line that a dead mapper had locked comes back when its session ends.
  auto grid = tuplegrid::Grid::join(cluster, std::nullopt, {.session_timeout = 3s});
  auto lines = grid.space("lines");
  auto counts = grid.space("counts");
  lines.seed();
  // It also gives the lines that this mapper gains when another goes.
  auto share = lines.lock_browser({}, {.distribution = tuplegrid::Distribution::seeded});
  const std::stop_callback on_stop(stop, [&] { share.close(); });
  while (!stop.stop_requested()) {
    try {
      if (auto line = share.next()) count_words(grid, counts, *line);
    } catch (const tuplegrid::Error& error) {
      fmt::print(stderr, "a line comes again, unless it was counted: {}\n", error.what());
    }
  }
}

// This program again, as a mapper. It is killed when the object ends.
class MapperProcess {
 public:
  MapperProcess(const char* urls, const std::string& grid) : id_(fork()) {
    if (id_ < 0) throw std::runtime_error("no process can be started");
    if (id_ != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    _exit(execl("/proc/self/exe", "mapper", urls, grid.c_str(), nullptr));
  }
  MapperProcess(const MapperProcess&) = delete;
  ~MapperProcess() {
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }

 private:
  pid_t id_;
};

template <class Mapper>
void run_master(const tuplegrid::ClusterOptions& cluster, const auto&... mapper_arguments) {
  auto grid = tuplegrid::Grid::join(cluster);
  auto lines = grid.create("lines", "number INTEGER PRIMARY KEY, text TEXT",
                           {.is_volatile = true, .group = "mappers"});
  auto counts =
      grid.create("counts", "word TEXT, mapper TEXT, times INTEGER, PRIMARY KEY (word, mapper)",
                  {.is_volatile = true});
  counts.seed();

  std::list<Mapper> mappers;
  while (mappers.size() < 3) mappers.emplace_back(mapper_arguments...);
  lines.wait_for_seeders(3);
  fmt::print("{} mappers share the lines\n", mappers.size());

  auto finished = lines.event_browser({}, {.scope = tuplegrid::TimeScope::new_entries});
  const std::size_t total = repeats * std::size(verses);
  auto text = lines.batch();
  for (std::size_t at = 0; at < total; ++at) {
    text.put({{"number", at}, {"text", verses[at % std::size(verses)]}});
  }
  for (const auto& result : text.run()) {
    if (result.error) throw *result.error;
  }
  for (std::size_t taken = 0; taken < total / 4;) {
    taken += finished.next()->kind == tuplegrid::EventKind::take;
  }
  mappers.pop_front();
  mappers.emplace_back(mapper_arguments...);
  fmt::print("one goes midway, and another joins\n");
  while (lines.count() > 0) finished.next_batch(total, 1s);

  std::map<std::string, std::int64_t> sums;
  for (const auto& entry : counts.query()) {
    sums[entry.tuple().get<std::string>("word")] += entry.tuple().get<std::int64_t>("times");
  }
  for (const auto& [word, times] : sums) fmt::print("{} {}\n", times, word);
}

int main(int count, char** arguments) try {
  if (count == 1) {
    const tuplegrid::ClusterOptions cluster{tuplegrid::Coordination::in_process()};
    run_master<std::jthread>(cluster, &run_mapper, cluster);
    return 0;
  }
  const tuplegrid::ClusterOptions cluster{
      .coordination = tuplegrid::Coordination::etcd({.urls = arguments[1]}),
      .grid = count == 2 ? fmt::format("map-reduce-{}", getpid()) : arguments[2]};
  count == 2 ? run_master<MapperProcess>(cluster, arguments[1], cluster.grid)
             : run_mapper({}, cluster);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}

// Output:
// 3 mappers share the lines
// one goes midway, and another joins
// 100 a
// 100 boat
// 100 but
// 100 down
// 100 dream
// 100 gently
// 100 is
// 100 life
// 400 merrily
// 300 row
// 100 stream
// 100 the
// 100 your
