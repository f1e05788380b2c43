// A shop on a grid of its own: one thread takes orders and payments, a listener follows the large
// unpaid orders, and a pool of workers ships the paid ones.

#include <unistd.h>

#include <array>
#include <cerrno>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <random>
#include <ranges>
#include <sstream>

#include "cli/commands.h"
#include "cli/interruption.h"
#include "cli/message.h"
#include "cli/screen.h"
#include "cli/table.h"
#include "cli/terminal.h"
#include "cli/unicode.h"
#include "tuplegrid/gateway.h"
#include "tuplegrid/tuplegrid.h"

namespace tuplegrid::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view order_fields =
    "id INTEGER PRIMARY KEY, customer TEXT NOT NULL, item TEXT NOT NULL, total INTEGER NOT NULL, "
    "status TEXT NOT NULL";
constexpr std::string_view live_filter = "status = 'unpaid' AND total >= 300";
constexpr std::string_view work_filter = "status = 'paid'";
constexpr std::size_t worker_count = 3;
constexpr std::size_t usual_unpaid = 9;

/// Places made-up orders, and pays for them some time later.
class Customers {
 public:
  explicit Customers(Space orders) : orders_(std::move(orders)) {}

  void order() {
    constexpr std::array names = {"Ada", "Bjørn", "Chen", "Dalia", "Émile", "Farah", "Goran"};
    constexpr std::array items = {"bicycle", "camera", "desk", "guitar", "kayak", "lamp", "tent"};
    orders_.put({{"id", ++placed_},
                 {"customer", names[random_() % names.size()]},
                 {"item", items[random_() % items.size()]},
                 {"total", 20 + random_() % 600},
                 {"status", "unpaid"}});
    unpaid_.push_back(placed_);
  }

  void pay() {
    std::swap(unpaid_[random_() % unpaid_.size()], unpaid_.back());
    orders_.update(unpaid_.back(), {.set = {{"status", "paid"}}});
    unpaid_.pop_back();
  }

  std::size_t unpaid() const { return unpaid_.size(); }
  std::uint64_t placed() const { return placed_; }

 private:
  Space orders_;
  std::mt19937 random_{7};
  std::uint64_t placed_ = 0;
  std::vector<std::uint64_t> unpaid_;
};

std::string describe(const Tuple& order) {
  return printable(fmt::format("order {}, {}'s {} for {}", order["id"], to_text(order["customer"]),
                               to_text(order["item"]), order["total"]));
}

/// The listener and the workers, and what they have seen and done.
class Shop {
 public:
  struct Worker {
    std::string doing = "waiting";
    std::uint64_t shipped = 0;
  };
  struct State {
    std::map<std::int64_t, Tuple> large_unpaid;
    std::array<Worker, worker_count> workers;
    std::vector<std::string> news;
  };

  /// With mishaps some orders fail, and become dead letters for the console to show.
  Shop(const Space& orders, Duration shipping_time, bool has_mishaps)
      : has_mishaps_(has_mishaps),
        listener_(orders.listen(live_filter, [this](const Event& event) { follow(event); })) {
    for (std::size_t index = 0; index < worker_count; ++index) {
      LockBrowser& queue =
          queues_.emplace_back(orders.lock_browser(work_filter, {.order_by = "total DESC"}));
      workers_.push_back(std::async(std::launch::async, &Shop::work, this, index, std::ref(queue),
                                    shipping_time + shipping_time * index / 3));
    }
  }

  ~Shop() {
    for (LockBrowser& queue : queues_) queue.close();
  }

  /// Lets the workers finish what they hold. Throws what ended any of them early.
  void close() {
    for (LockBrowser& queue : queues_) queue.close();
    for (std::future<void>& worker : workers_) worker.get();
  }

  /// How things stand, with the news since the last look.
  State look() {
    const std::scoped_lock lock(mutex_);
    State state = state_;
    state_.news.clear();
    return state;
  }

 private:
  void follow(const Event& event) {
    const std::scoped_lock lock(mutex_);
    if (event.kind == EventKind::reset) state_.large_unpaid.clear();
    if (event.tuple().size() == 0) return;
    const auto id = event.tuple().get<std::int64_t>("id");
    if (event.kind == EventKind::initial || event.kind == EventKind::put) {
      state_.large_unpaid[id] = event.tuple();
    } else {
      state_.large_unpaid.erase(id);
    }
    state_.news.push_back(
        fmt::format("filter    {:<7}  {}", to_string(event.kind), describe(event.tuple())));
  }

  void work(std::size_t index, LockBrowser& queue, Duration shipping_time) {
    Worker& worker = state_.workers[index];
    while (auto job = queue.next()) {
      const std::string order = describe(job->tuple());
      std::unique_lock lock(mutex_);
      worker.doing = order;
      lock.unlock();
      std::this_thread::sleep_for(shipping_time);
      const bool is_shipped = !has_mishaps_ || job->tuple()["item"] != ValueView("kayak");
      is_shipped ? job->complete() : job->fail("a kayak doesn't fit in the van");
      lock.lock();
      worker = {.shipped = worker.shipped + (is_shipped ? 1 : 0)};
      if (is_shipped)
        state_.news.push_back(fmt::format("worker {}  shipped  {}", index + 1, order));
    }
  }

  bool has_mishaps_;
  std::mutex mutex_;
  State state_;
  Listener listener_;
  std::deque<LockBrowser> queues_;
  std::vector<std::future<void>> workers_;
};

/// Always so many lines high, so that nothing below jumps as rows come and go.
void add_table(Screen& screen, Table& table, std::size_t height) {
  std::string text;
  table.render(text);
  std::istringstream lines(text);
  for (std::string one; height-- > 0; one.clear()) {
    std::getline(lines, one);
    screen.line("  " + one);
  }
}

void draw(const Shop::State& state, const std::string& address, const std::string& console) {
  constexpr std::size_t shown_orders = 7;
  Screen screen(terminal_size(STDOUT_FILENO).value_or(TerminalSize{}));
  screen.heading(
      fmt::format("A live filter: {}  ({} now)", live_filter, state.large_unpaid.size()));
  Table orders({{"id", Type::integer}, {"customer"}, {"item"}, {"total", Type::integer}}, 76, 8);
  for (const auto& [id, order] : state.large_unpaid | std::views::take(shown_orders)) {
    orders.add(std::array{order.field(0), order.field(1), order.field(2), order.field(3)});
  }
  add_table(screen, orders, shown_orders + 2);
  screen.line();
  screen.heading(fmt::format("A worker pool: {}, largest first", work_filter));
  for (std::size_t index = 0; const Shop::Worker& worker : state.workers) {
    screen.line(
        fmt::format("  worker {}  {:>4} shipped   {}", ++index, worker.shipped, worker.doing));
  }
  screen.line();
  screen.heading(fmt::format("See it all in the console: {}/#orders", console));
  screen.heading("Join in from another terminal, or end with Ctrl-C");
  screen.line(fmt::format("  export TUPLEGRID_SERVER={}", address));
  screen.line(fmt::format("  {} watch orders \"customer = 'Ada'\"", program_invocation_name));
  screen.line(fmt::format("  {} take orders \"total >= 300\" --all", program_invocation_name));
  write_output(screen.picture());
}

void run_on_screen(Customers& customers, Shop& shop, const std::string& address,
                   const std::string& console) {
  const Interruption interruption([] {});
  Screen::clear();
  for (std::uint64_t frame = 0; !interruption.happened(); ++frame) {
    if (frame % 6 == 0) customers.order();
    if (frame % 6 == 3 && customers.unpaid() > usual_unpaid) customers.pay();
    draw(shop.look(), address, console);
    std::this_thread::sleep_for(80ms);
  }
}

void tell_news(const Shop::State& state) {
  for (const std::string& item : state.news) write_output(item + '\n');
}

void run_as_story(Customers& customers, Shop& shop, const Space& orders) {
  write_output(fmt::format("A live filter follows: {}\n{} workers ship orders with: {}\n\n",
                           live_filter, worker_count, work_filter));
  while (orders.count() > 0) {
    if (customers.placed() < 2 * usual_unpaid) customers.order();
    if (customers.unpaid() > 0) customers.pay();
    tell_news(shop.look());
    std::this_thread::sleep_for(20ms);
  }
}

Status demo(const Arguments& /*arguments*/) {
  const bool watched = terminal_size(STDIN_FILENO) && terminal_size(STDOUT_FILENO);
  const Server server({.listen = "127.0.0.1:0"});
  const http::Gateway gateway(server, {.listen = "127.0.0.1:0"});
  const Grid grid = server.grid();
  const Space orders =
      grid.create("orders", order_fields, {.max_deliveries = 2, .dead_letter = "unshipped"});
  Shop shop(orders, watched ? 950ms : 40ms, watched);
  Customers customers(orders);
  while (customers.unpaid() < usual_unpaid) customers.order();

  watched ? run_on_screen(customers, shop, server.address(), gateway.url())
          : run_as_story(customers, shop, orders);
  shop.close();
  const Shop::State state = shop.look();
  if (!watched) tell_news(state);
  std::uint64_t shipped = 0;
  for (const Shop::Worker& worker : state.workers) shipped += worker.shipped;
  write_output(fmt::format(R"(
Customers placed {1}, and the workers shipped {2}.

Try it on your own data next:
  {0} serve &        # also prints the address of its console
  {0} import orders orders.csv
  {0} query orders --limit 10
  {0} watch orders "total > 100"
  {0} --help
)",
                           program_invocation_name, counted(customers.placed(), "order"), shipped));
  return Status::ok;
}

}  // namespace

Command demo_command() {
  return {
      "demo",
      "Watch a live filter and a worker pool on made-up orders",
      {},
      R"(Runs a grid of its own on a free port, with a console, and others can join it. On a terminal it
runs until Ctrl-C; otherwise it tells what happens and ends by itself.

Example:
  tuplegrid demo)",
      demo};
}

}  // namespace tuplegrid::cli
