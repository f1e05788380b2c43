#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "bench/harness/person.h"
#include "bench/harness/process.h"
#include "tuplegrid/grid.h"

namespace tuplegrid::bench {

inline constexpr std::size_t batch_size = 64;
inline const std::string person_fields =
    "id INTEGER, name TEXT, city TEXT, age INTEGER, score DOUBLE, seen TIMESTAMP, note TEXT";
inline const GridOptions unpolled{.poll = no_wait};

/// The `tuplegrid` program that lies beside this one.
std::string grid_program();

/// That program, serving on a free loopback port.
class GridServer {
 public:
  explicit GridServer(const std::vector<std::string>& flags = {"--memory"});
  /// Durable. The folder must outlast the server.
  explicit GridServer(const TemporaryFolder& data);

  Process& process() { return process_; }
  const Process& process() const { return process_; }
  pid_t id() const { return process_.id(); }
  const std::string& address() const { return address_; }
  Grid connect(const GridOptions& options = {}) const { return Grid::connect(address_, options); }

 private:
  Process process_;
  std::string address_;
};

/// The space of Person rows by `id`, made if it isn't there.
Space people_in(const Grid& grid, std::string_view name = "people",
                const SpaceOptions& options = {});

/// A bag of the same rows.
Space queue_in(const Grid& grid);

/// Puts the whole population into an empty space.
Space load(Space space, std::size_t cities = usual_cities);

struct KeyRange {
  std::int64_t first;
  std::int64_t end;
};

/// Puts those rows in large batches, which a durable space needs to fill quickly.
void put_people(const Space& space, KeyRange keys, const PutOptions& options = {});

/// Checks the number of entries, and some of them in full.
void require_people(const Space& people, std::int64_t rows);

void require_written(const std::vector<Result>& results);
void require_person(const std::optional<Entry>& entry, const Person& expected);

/// Gets one loaded entry and checks one field of it.
void get_person(const Space& people, std::int64_t id);

/// The p99.9 of gets of loaded entries, while another thread does `disturb`.
Sample time_gets_during(const GridServer& server, const Space& people,
                        const std::function<void()>& disturb);

}  // namespace tuplegrid::bench
