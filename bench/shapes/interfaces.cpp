// The same calls through each interface, against the C++ library with a served grid.

#include "bench/peers/python.h"
#include "bench/shapes/callers.h"
#include "bench/shapes/shapes.h"

namespace tuplegrid::bench {
namespace {

struct Calling {
  const char* name;
  const char* work;
  std::int64_t (Interface::*call)(std::int64_t id);
};

// Listening comes last, since its listener would slow the other puts.
constexpr Calling callings[]{{"put", "Put", &Interface::put},
                             {"get", "Get", &Interface::get},
                             {"put_batch", "Put 64 rows", &Interface::put_batch},
                             {"query", "Query 64 rows by an index", &Interface::query},
                             {"query_all", "Query 100,000 rows", &Interface::query_all},
                             {"listen", "Put, and wait for its event", &Interface::listen}};

using TimeCalls = std::function<Sample(const Calling&, Seconds length)>;

TimeCalls through(const std::shared_ptr<Interface>& interface, ServerId server) {
  return [=, keys = RandomKeys(0, called_rows - rows_a_call)](const Calling& calling,
                                                              Seconds length) mutable {
    return measure_rate(length, server,
                        [&] { return std::invoke(calling.call, interface, keys.next()); });
  };
}

Space called_people(const Grid& grid) {
  Space people = people_in(grid, "people", {.indexes = {{{"id"}}}, .is_volatile = true});
  put_people(people, {0, called_rows});
  return people;
}

TimeCalls through_library(const Stage& stage) {
  return through(library_interface(stage.settled(called_people(stage.grid()))), stage.server());
}

void compare_with_served(Contest& contest, const TimeCalls& ours) {
  const Stage stage(Place::served);
  const TimeCalls served = through_library(stage);
  for (const Calling& calling : callings) {
    contest.add_ours(contest.heading().work, [&] { return ours(calling, contest.length()); });
    contest.add_peer("C++, served", [&] { return served(calling, contest.length()); });
    contest.run();
    contest.report_part(calling.name, calling.work);
  }
}

void call_from_library(Contest& contest, Place place) {
  const Stage stage(place);
  compare_with_served(contest, through_library(stage));
}

void call_from_python(Contest& contest) {
  const GridServer server;
  called_people(server.connect());
  PythonClient client("tuplegrid", server.address(), called_rows);
  compare_with_served(contest, [&](const Calling& calling, Seconds length) {
    return client.run(calling.name, length);
  });
}

void call_from_outside(Contest& contest,
                       const std::function<std::unique_ptr<Interface>(GridServer&)>& open) {
  GridServer server;
  called_people(server.connect());
  compare_with_served(contest, through(open(server), server.id()));
}

}  // namespace

std::vector<Benchmark> interface_shapes() {
  const auto row = [](const char* id, const char* work, std::function<void(Contest&)> workload) {
    return Benchmark{{id, work, units::rows, {}}, std::move(workload)};
  };
  return {row("embedded", "C++, embedded", with(call_from_library, Place::embedded)),
          row("secured", "C++ with TLS", with(call_from_library, Place::secured)),
          row("cluster", "C++, three members", with(call_from_library, Place::clustered)),
          row("python", "Python", call_from_python),
          row("http", "HTTP", with(call_from_outside, &http_interface)),
          row("cli", "The command line", with(call_from_outside, &command_line_interface))};
}

}  // namespace tuplegrid::bench
