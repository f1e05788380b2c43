#include "bench/harness/grids.h"

#include <future>

#include "bench/harness/measure.h"

namespace tuplegrid::bench {
namespace {

std::vector<std::string> serve_command(const std::vector<std::string>& flags) {
  std::vector<std::string> command{grid_program(), "serve", "--listen", "127.0.0.1:0"};
  command.insert(command.end(), flags.begin(), flags.end());
  return command;
}

void put_in_batches(const Space& space, KeyRange keys, std::size_t size, std::size_t cities,
                    const PutOptions& options) {
  Batch batch = space.batch();
  for (std::int64_t id = keys.first; id < keys.end; ++id) {
    batch.put(person(id, 0, cities), options);
    if (batch.size() == size || id + 1 == keys.end) require_written(batch.run());
  }
}

}  // namespace

std::string grid_program() {
  return std::filesystem::canonical("/proc/self/exe").replace_filename("tuplegrid");
}

GridServer::GridServer(const std::vector<std::string>& flags)
    : process_(serve_command(flags)), address_(process_.read_after("ready on ")) {}

GridServer::GridServer(const TemporaryFolder& data)
    : GridServer(std::vector<std::string>{"--data", data.path()}) {}

Space people_in(const Grid& grid, std::string_view name, const SpaceOptions& options) {
  return grid.create(name, person_fields + ", PRIMARY KEY (id)", options);
}

Space queue_in(const Grid& grid) { return grid.create("queue", person_fields); }

Space load(Space space, std::size_t cities) {
  put_in_batches(space, {0, population}, batch_size, cities, {});
  require(space.count() == population, "the space lacks loaded entries");
  return space;
}

void put_people(const Space& space, KeyRange keys, const PutOptions& options) {
  put_in_batches(space, keys, 5000, usual_cities, options);
}

void require_people(const Space& people, std::int64_t rows) {
  require(people.count() == static_cast<std::uint64_t>(rows), "the space lacks entries");
  RandomKeys keys(0, rows);
  for (int check = 0; check < spot_checks; ++check) {
    const std::int64_t id = keys.next();
    require_person(people.get(id), person(id));
  }
}

void require_written(const std::vector<Result>& results) {
  for (const Result& result : results) {
    if (result.error) throw *result.error;
    require(result.version != 0, "a put wrote nothing");
  }
}

void require_person(const std::optional<Entry>& entry, const Person& expected) {
  require(entry && entry->tuple().as<Person>() == expected, "an entry isn't what was put");
}

void get_person(const Space& people, std::int64_t id) {
  const std::optional<Entry> entry = people.get(id);
  require(entry && entry->tuple().get<std::int64_t>("id") == id, "a get missed its entry");
}

Sample time_gets_during(const GridServer& server, const Space& people,
                        const std::function<void()>& disturb) {
  RandomKeys keys;
  std::vector<Seconds> times;
  const Meter meter(server.id());
  std::future<void> disturbance = std::async(std::launch::async, disturb);
  while (disturbance.wait_for(Seconds(0)) != std::future_status::ready) {
    times.push_back(time_of([&] { get_person(people, keys.next()); }));
  }
  disturbance.get();
  return meter.latency(std::move(times), 0.999);
}

}  // namespace tuplegrid::bench
