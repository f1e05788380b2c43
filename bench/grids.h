#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "bench/person.h"
#include "bench/process.h"
#include "tuplegrid/grid.h"

namespace tuplegrid::bench {

inline constexpr std::size_t batch_size = 64;

/// The `tuplegrid` program that lies beside this one, serving on a free loopback port.
class GridServer {
 public:
  explicit GridServer(const std::vector<std::string>& flags = {"--memory"});

  const Process& process() const { return process_; }
  pid_t id() const { return process_.id(); }
  Grid connect(const GridOptions& options = {}) const { return Grid::connect(address_, options); }

 private:
  Process process_;
  std::string address_;
};

/// The space of Person rows by `id`, made if it isn't there.
Space people_in(const Grid& grid);

/// A bag of the same rows.
Space queue_in(const Grid& grid);

/// Puts the whole population into an empty space.
Space load(Space space, std::size_t cities = usual_cities);

void require_written(const std::vector<Result>& results);
void require_person(const std::optional<Entry>& entry, const Person& expected);

/// Gets one loaded entry and checks one field of it.
void get_person(const Space& people, std::int64_t id);

}  // namespace tuplegrid::bench
