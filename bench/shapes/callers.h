#pragma once

#include <memory>
#include <string>

#include "bench/harness/stage.h"

namespace tuplegrid::bench {

/// The space "people" of each interface holds this many rows, with an ordered index on `id`.
inline constexpr std::int64_t called_rows = 100'000;
inline constexpr auto rows_a_call = static_cast<std::int64_t>(batch_size);

/// Makes one call at a time through some interface, checks it, and gives its number of rows.
class Interface {
 public:
  virtual ~Interface() = default;

  virtual std::int64_t put(std::int64_t id) = 0;
  virtual std::int64_t get(std::int64_t id) = 0;
  /// These two are on `rows_a_call` keys from `id` on.
  virtual std::int64_t put_batch(std::int64_t id) = 0;
  virtual std::int64_t query(std::int64_t id) = 0;
  virtual std::int64_t query_all(std::int64_t) = 0;
  /// Puts, and waits for the event. The first call starts the listener, which then stays.
  virtual std::int64_t listen(std::int64_t id) = 0;
};

std::unique_ptr<Interface> library_interface(const Space& people);
std::unique_ptr<Interface> http_interface(GridServer& server);
std::unique_ptr<Interface> command_line_interface(const GridServer& server);

}  // namespace tuplegrid::bench
