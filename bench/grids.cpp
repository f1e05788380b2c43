#include "bench/grids.h"

#include "bench/measure.h"

namespace tuplegrid::bench {
namespace {

const std::string fields =
    "id INTEGER, name TEXT, city TEXT, age INTEGER, score DOUBLE, seen TIMESTAMP, note TEXT";

std::vector<std::string> serve_command(const std::vector<std::string>& flags) {
  const auto program = std::filesystem::canonical("/proc/self/exe").replace_filename("tuplegrid");
  std::vector<std::string> command{program, "serve", "--listen", "127.0.0.1:0"};
  command.insert(command.end(), flags.begin(), flags.end());
  return command;
}

}  // namespace

GridServer::GridServer(const std::vector<std::string>& flags)
    : process_(serve_command(flags)), address_(process_.read_after("ready on ")) {}

Space people_in(const Grid& grid) { return grid.create("people", fields + ", PRIMARY KEY (id)"); }

Space queue_in(const Grid& grid) { return grid.create("queue", fields); }

Space load(Space space, std::size_t cities) {
  Batch batch = space.batch();
  for (std::int64_t id = 0; id < population; ++id) {
    batch.put(person(id, 0, cities));
    if (batch.size() == batch_size || id + 1 == population) require_written(batch.run());
  }
  require(space.count() == population, "the space lacks loaded entries");
  return space;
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

}  // namespace tuplegrid::bench
