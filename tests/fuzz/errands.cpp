#include "tests/fuzz/errands.h"

#include <array>
#include <list>

#include "net/client/client.h"
#include "net/member/link/countdown.h"
#include "net/member/link/embedded_link.h"
#include "tests/fuzz/samples.h"
#include "tuplegrid/text.h"

namespace tuplegrid::fuzz {
namespace {

using namespace std::chrono_literals;

Tuple item(std::size_t number) { return {items_schema(), item_rows()[number]}; }

void show(const std::optional<Entry>& entry) {
  if (entry) to_json(entry->key()), to_json(entry->tuple());
}

void write_by_key(const Grid& grid) {
  const Space items = grid.space("items");
  const Version version = items.put(item(0), {.ttl = 1h, .delay = 1us, .ephemeral = true});
  items.compare_and_put(version, item(0));
  items.compare_and_put(item(0), {{"i", 1}, {"s", "new"}});
  show(items.update(1, {.set = {{"s", "set"}}, .add = {{"r", 2}}}));
  show(items.compare_and_take(item(1)));
  show(items.get(1));
}

void write_a_batch(const Grid& grid) {
  Batch batch = grid.space("cache").batch();
  batch.put_if_absent({{"region", "us"}, {"at", 1}}).get({"eu", 0}).compare_and_take({"eu", 0}, 9);
  batch.update({"as", 2}, {.add = {{"hits", 1}}, .create = true}).take({"us", 1}).lock({"af", 3});
  for (const Result& result : batch.run()) {
    show(result.entry);
    if (result.error) to_string(result.error->code());
  }
}

void lock_by_key(const Grid& grid) {
  if (auto lock = grid.space("items").lock(1, {.wait_for_entry = true, .lease = 1h})) {
    lock->extend(2h);
    lock->release(item(0), 1us);
  }
}

void query(const Grid& grid) {
  const Space items = grid.space("items");
  for (const Entry& entry : items.query({"r < ? OR s LIKE ?", 2.5, "a%"}, {"t DESC, s", 3}))
    show(entry);
  items.count({"s = ?", "abc"});
  items.explain("r BETWEEN 1 AND 2");
  items.clear({"d > ?", Date()});
}

void browse(const Grid& grid) {
  const Space items = grid.space("items");
  Browser reader = items.get_browser("i > 0", {.timeout = no_wait});
  Browser taker = items.take_browser({}, {.order_by = "r DESC", .timeout = no_wait});
  for (const Entry& entry : reader.next_batch(2)) show(entry);
  items.put(item(0));
  show(taker.next());
  show(reader.next());
}

void work(const Grid& grid) {
  LockBrowser jobs = grid.space("jobs").lock_browser({}, {.timeout = no_wait, .lease = 1h});
  for (int delivery = 0; delivery < 2; ++delivery) {
    if (auto job = jobs.next()) job->fail("why");
  }
  if (auto job = jobs.next()) job->complete();
  grid.redrive("jobs");
}

void listen(const Grid& grid) {
  const Space items = grid.space("items");
  EventBrowser events = items.event_browser("r > 0 AND s <> 'x'", {.timeout = no_wait});
  items.put(item(0));
  items.take(1);
  for (const Event& event : events.next_batch(10)) to_json(event);
}

void transact(const Grid& grid) {
  const Space items = grid.space("items");
  const Space jobs = grid.space("jobs");
  std::optional<Lock> lock = items.lock(0);
  Transaction transaction = grid.transaction();
  show(transaction.take(items, 2));
  show(transaction.update(items, 1, {.add = {{"r", 1}}}));
  transaction.put(jobs, {{"lane", "b"}, {"rank", 5}});
  if (lock) transaction.complete(*lock);
  transaction.commit();
}

void administer(const Grid& grid) {
  grid.create("new", "a TEXT, b DATE", {.distribute_by = {"a"}}).put({{"a", "x"}});
  grid.alter("jobs", {.add_fields = "c JSON", .add_indexes = {{{"rank"}}}});
  grid.drop("failed");
  for (const SpaceInfo& space : grid.spaces()) to_declaration(space.definition);
  grid.status();
}

class RespondingLink final : public net::Link {
 public:
  explicit RespondingLink(Respond respond) : respond_(std::move(respond)) {}

  engine::SessionId session() const override { return 1; }
  net::RoutePointer route(std::string_view /*group*/) override { return net::Route::even(1); }
  net::RoutePointer seeded_route(std::string_view group) override { return route(group); }
  void seed(std::string_view /*group*/) override {}
  engine::Time now() const override { return {}; }
  void close() override {}

  std::unique_ptr<Link> new_session(const GridOptions& /*options*/) override {
    return std::make_unique<RespondingLink>(respond_);
  }

  void call(std::span<net::Call> calls) override {
    net::Countdown unanswered(calls.size());
    for (net::Call& call : calls) {
      start(0, call.request, [&](const net::Reply& reply) {
        call.answer.add(reply);
        if (reply.last) unanswered.count_down();
      });
    }
    unanswered.wait(no_wait);
  }

  void start(net::ShardId /*shard*/, const net::Request& request,
             net::ReplyHandler handler) override {
    net::Request numbered = request;
    numbered.number = ++requests_;
    respond_(numbered, handler ? std::move(handler) : [](const net::Reply&) {});
  }

 private:
  Respond respond_;
  std::uint64_t requests_ = 0;
};

struct Eavesdropper final : net::ReplySink {
  Eavesdropper(net::ReplyHandler to_note, net::ReplyHandler to_handle)
      : note(std::move(to_note)), handle(std::move(to_handle)) {}
  void deliver(const net::Reply& reply) override { note(reply), handle(reply); }

  net::ReplyHandler note;
  net::ReplyHandler handle;
};

}  // namespace

void stock(const Grid& grid) {
  const std::vector<Definition> definitions = sample_definitions();
  grid.create(definitions[0]).batch().put(item(0)).put(item(1)).put(item(2)).put(item(3)).run();
  const Tuple job{{"lane", "a"}, {"rank", 1}};
  grid.create(definitions[1]).batch().put(job).put(job).run();
  grid.create(definitions[2]).put({{"region", "eu"}, {"at", 0}, {"hits", INT64_MAX}});
}

std::span<const Errand> errands() {
  static constexpr std::array all{write_by_key, write_a_batch, lock_by_key, query,     browse,
                                  work,         listen,        transact,    administer};
  return all;
}

Grid grid_before(Respond respond) {
  return Grid(std::make_shared<net::Client>(std::make_unique<RespondingLink>(std::move(respond)),
                                            GridOptions{.poll = no_wait}));
}

void overhear(Errand errand, const Conversation& conversation) {
  std::list<Eavesdropper> sinks;
  const auto member = net::Member::start({});
  stock(open_embedded(member, {}));
  member->submit(0, {1}, {.verb = net::Verb::open_session, .timeout = forever});
  errand(grid_before([&](const net::Request& request, net::ReplyHandler handler) {
    conversation.on_request(request);
    member->submit(0, {1, &sinks.emplace_back(conversation.on_reply, std::move(handler))}, request);
  }));
}

}  // namespace tuplegrid::fuzz
