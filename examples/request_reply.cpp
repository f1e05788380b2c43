// A service with no address. Callers put requests and wait for replies; any number of servers take
// the requests. Servers come and go, and a request made while there is none waits for the next.
// (A server that may die in the middle of a request would use lock_browser instead.)

#include <tuplegrid/tuplegrid.h>

#include <thread>

using namespace std::chrono_literals;

// Answers until it is told to stop. In a process of its own, it would begin with Grid::connect.
void serve(const std::stop_token& stop, const tuplegrid::Grid& grid, const std::string& name) {
  auto replies = grid.space("replies");
  auto requests = grid.space("requests").take_browser("operation = 'square'");
  const std::stop_callback on_stop(stop, [&] { requests.close(); });
  while (auto request = requests.next()) {
    const auto number = request->tuple().get<int>("number");
    replies.put({{"request", request->key()[0]}, {"result", number * number}, {"server", name}});
  }
}

int main() {
  auto grid = tuplegrid::Grid::in_memory();
  auto requests = grid.create("requests", "operation TEXT, number INTEGER");
  auto replies = grid.create("replies", "request INTEGER PRIMARY KEY, result INTEGER, server TEXT");

  const auto ask = [&](int number) {
    return requests.add({{"operation", "square"}, {"number", number}});
  };
  const auto print_reply = [&](std::int64_t request) {
    const auto reply = replies.take(request, 10s).value().tuple();
    fmt::print("{} says {}\n", reply.get<std::string>("server"), reply["result"]);
  };

  {
    const std::jthread ada(serve, grid.new_session(), "Ada");
    print_reply(ask(3));
    print_reply(ask(4));
  }

  const auto request = ask(5);
  fmt::print("{} request waits for a server\n", requests.count());

  const std::jthread grace(serve, grid.new_session(), "Grace");
  print_reply(request);
}

// Output:
// Ada says 9
// Ada says 16
// 1 request waits for a server
// Grace says 25
