// A master splits a search into pieces, and workers share them out by locking one at a time.
// Nobody keeps a list of workers: they join when they like, and a dead one's piece comes back.

#include <tuplegrid/tuplegrid.h>

#include <thread>

// The product of two primes. The search is for the smaller one.
constexpr std::int64_t number = 123'457'370'371;

struct Piece {
  std::int64_t first;
  std::int64_t last;
};
TUPLEGRID_RECORD(Piece, first, last)

// In a process of its own, a worker would begin with Grid::connect.
void work(const std::stop_token& stop, const tuplegrid::Grid& grid) {
  auto factors = grid.space("factors");
  auto pieces = grid.space("pieces").lock_browser({}, {.order_by = "first"});
  const std::stop_callback on_stop(stop, [&] { pieces.close(); });
  while (auto job = pieces.next()) {
    const auto [first, last] = job->tuple().as<Piece>();
    auto done = grid.transaction();
    for (auto candidate = first; candidate <= last; ++candidate) {
      if (number % candidate != 0) continue;
      done.put(factors, {{"factor", candidate}, {"delivery", job->entry()->deliveries()}});
    }
    done.complete(*job);
    done.commit();  // The answer appears and the piece goes, or neither.
  }
}

int main() {
  auto grid = tuplegrid::Grid::in_memory();
  auto pieces = grid.create("pieces", "first INTEGER PRIMARY KEY, last INTEGER");
  auto factors = grid.create("factors", "factor INTEGER, delivery INTEGER");
  for (std::int64_t first = 2; first < 1'000'000; first += 1000) {
    pieces.put(Piece{first, first + 999});
  }
  fmt::print("the master puts {} pieces\n", pieces.count());

  {
    auto unlucky = grid.new_session();
    auto job = unlucky.space("pieces").lock_browser("123457 BETWEEN first AND last").next();
    fmt::print("a worker dies holding {}\n", job->tuple());
    unlucky.close();
  }

  std::vector<std::jthread> workers;
  for (int joined = 0; joined < 3; ++joined) workers.emplace_back(work, grid.new_session());
  fmt::print("{} more join\n", workers.size());

  fmt::print("one finds {}\n", factors.take_any({}, tuplegrid::forever)->tuple());
  pieces.clear();   // Withdraws all but the pieces in hand,
  workers.clear();  // which the workers finish as they leave.
  fmt::print("the master withdraws the rest, and {} are left\n", pieces.count());
}

// Output:
// the master puts 1000 pieces
// a worker dies holding {"first":123002,"last":124001}
// 3 more join
// one finds {"factor":123457,"delivery":2}
// the master withdraws the rest, and 0 are left
