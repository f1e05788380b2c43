#include <numeric>

#include "net/client/intent.h"
#include "tests/simulator/history.h"
#include "tests/simulator/workloads.h"

namespace tuplegrid::simulator {
namespace {

class Keys final : public SpaceWorkload {
 public:
  using SpaceWorkload::SpaceWorkload;

  void begin(User& founder) override {
    create(founder, "keys", key_and_value);
    for (int count = 0; count < 3; ++count) {
      simulation_.hire_worker([this](User& user) {
        const Space space = user.open("keys");
        while (user.goes_on())
          call(user, space, world_.below(histories_.size()), static_cast<Kind>(world_.below(5)));
      });
    }
  }

  void check(User& auditor) override {
    const Space space = auditor.open("keys");
    for (std::int64_t key = 0; key < std::ssize(histories_); ++key) {
      for (const Kind kind : {Kind::get, Kind::put}) {
        if (call(auditor, space, key, kind) != Fate::done)
          world_.fail("no progress: a call failed");
      }
      std::vector<Call>& calls = histories_[key];
      std::ranges::sort(calls, {}, &Call::began);
      require(may_have_lost_entries() || Linearizer(calls).finds_an_order(),
              "key {} isn't linearizable", key);
      if (!versions_rise(calls)) world_.fail(fmt::format("wrong: the version of key {} fell", key));
    }
    note_check("keys");
  }

 private:
  using Kind = Call::Kind;

  Fate call(User& user, const Space& space, std::int64_t key, Kind kind) {
    Call call{kind, last_value_ += 1000, world_.one_in(4) ? 0 : last_seen_[key]};
    call.began = world_.next_instant();
    const Fate fate = user.attempt([&] { run(space, key, call); });
    if (fate == Fate::done) call.ended = world_.next_instant();
    if (fate != Fate::not_done) histories_[key].push_back(call);
    if (call.version != 0)
      last_seen_[key] = kind == Kind::put || kind == Kind::swap ? call.argument : call.result;
    world_.trace("key {}: kind {} of {} (expects {}) gives {} at {:x}, fate {}", key,
                 static_cast<int>(kind), call.argument, call.expected, call.result, call.version,
                 static_cast<int>(fate));
    return fate;
  }

  static void run(const Space& space, std::int64_t key, Call& call) {
    const Tuple tuple{{"id", key}, {"value", call.argument}};
    if (call.kind == Kind::put) {
      call.version = space.put(tuple);
    } else if (call.kind == Kind::swap) {
      const Tuple expected{{"id", key}, {"value", call.expected}};
      call.version =
          (call.expected == 0 ? space.put_if_absent(tuple) : space.compare_and_put(expected, tuple))
              .value_or(0);
      call.result = call.version != 0 ? 1 : 0;
    } else {
      const std::optional<Entry> entry = call.kind == Kind::get ? space.get(key)
                                         : call.kind == Kind::take
                                             ? space.take(key)
                                             : space.update(key, {.add = {{"value", 1}}});
      call.result = number(entry, "value");
      call.version = entry ? entry->version() : 0;
    }
  }

  std::array<std::vector<Call>, 4> histories_;
  std::array<std::int64_t, 4> last_seen_{};
  std::int64_t last_value_ = 0;
};

class Pipeline final : public SpaceWorkload {
 public:
  using SpaceWorkload::SpaceWorkload;

  void begin(User& founder) override {
    create(founder, "pipeline", key_and_value);
    simulation_.hire_worker([this](User& user) {
      net::Answer lookup;
      user.insist([&] {
        lookup = user.client()->call(0, {.verb = net::Verb::lookup, .body = "pipeline"});
      });
      net::SpaceClient space(user.client(), lookup);
      while (user.goes_on()) send(space), user.actor().sleep(world_.between(no_wait, 4ms));
      user.actor().wait([&] { return unanswered_ == 0; }, forever);
    });
  }

  void check(User& auditor) override {
    std::map<std::int64_t, Version> latest;
    for (const Write& write : writes_) {
      if (write.version == 0) continue;
      require(std::exchange(latest[write.key], write.version) < write.version,
              "a write to key {} overtook an earlier one", write.key);
    }
    for (const Entry& entry : read_all(auditor, "pipeline")) {
      const Write& write = writes_.at(number(entry, "value"));
      require(write.version == 0 || write.version == entry.version(), "a write was done twice");
      require(entry.version() >= std::exchange(latest[write.key], 0), "a write was undone");
    }
    for (const auto& [key, version] : latest) require(version == 0, "key {} is lost", key);
    note_check("pipeline");
  }

 private:
  struct Write {
    std::int64_t key;
    Version version = 0;
  };

  // One request, with some keys of one shard.
  void send(net::SpaceClient& space) {
    net::Request request = space.request(net::Verb::operate);
    const std::size_t first = writes_.size();
    std::optional<net::ShardId> shard;
    engine::Buffer body;
    for (unsigned left = 1 + world_.below(6); left > 0; --left) {
      const std::int64_t key = world_.below(6);
      const Tuple tuple{{"id", key}, {"value", std::ssize(writes_)}};
      const TupleView view(tuple);
      const PutOptions options;
      const net::Draft draft(space, net::Intent::to_put(net::OperationCode::put, view, options));
      const net::ShardId its_shard = request.route->shards[draft.partition()];
      if (its_shard != shard.value_or(its_shard)) continue;
      shard = its_shard;
      draft.append_to(body);
      writes_.push_back({key});
    }
    request.body = body.view();
    ++unanswered_;
    space.link().start(shard.value(), request, [this, first](const net::Reply& reply) {
      for (engine::Reader reader(reply.failed() ? "" : reply.body); !reader.empty();) {
        const auto outcome = net::Outcome::read(reader);
        require(outcome.error == ErrorCode{} || outcome.error == ErrorCode::disk_failed,
                "a put failed: {}", outcome.message);
        writes_[first + outcome.index].version = outcome.version;
      }
      unanswered_ -= reply.last ? 1 : 0;
    });
  }

  std::vector<Write> writes_;
  std::size_t unanswered_ = 0;
};

// Each holder adds one to its key's value as it releases the lock.
class Locks final : public SpaceWorkload {
 public:
  using SpaceWorkload::SpaceWorkload;

  void begin(User& founder) override {
    create(founder, "locks", key_and_value);
    for (int count = 0; count < 3; ++count) {
      simulation_.hire_worker([this](User& user) {
        const Space space = user.open("locks");
        while (user.goes_on()) hold(user, space, world_.below(holds_.size()));
      });
    }
  }

  void check(User& auditor) override {
    const Space space = auditor.open("locks");
    for (std::int64_t key = 0; key < std::ssize(holds_); ++key) {
      const std::optional<Lock> last = space.lock(key, {.timeout = 30s});
      if (!last) return world_.fail("no progress: a lock never ends");
      std::vector<Hold>& holds = holds_[key];
      holds.push_back({world_.next_instant(), world_.next_instant(), last->token(),
                       number(last->entry(), "value")});
      std::ranges::sort(holds, {}, &Hold::token);
      for (std::size_t at = 1; at < holds.size(); ++at) check_succession(holds[at - 1], holds[at]);
    }
    note_check("locks");
  }

 private:
  struct Hold {
    std::uint64_t asked;
    std::uint64_t granted;
    std::uint64_t token;
    std::int64_t value;
    std::uint64_t released = 0;
    Fate fate = Fate::not_done;
  };

  void hold(User& user, const Space& space, std::int64_t key) {
    LockOptions options{.timeout = world_.one_of<Duration>({no_wait, 500ms, 2s})};
    if (world_.one_in(4)) options.lease = world_.between(50ms, 1s);
    const std::uint64_t asked = world_.next_instant();
    std::optional<Lock> lock;
    user.attempt([&] { lock = space.lock(key, options); });
    if (!lock) return;
    Hold hold{asked, world_.next_instant(), lock->token(), number(lock->entry(), "value")};
    user.goes_on();
    hold.released = world_.next_instant();
    hold.fate = user.attempt([&] { lock->release({{"id", key}, {"value", hold.value + 1}}); });
    world_.trace("lock {}: token {:x}, value {}, fate {}", key, hold.token, hold.value,
                 static_cast<int>(hold.fate));
    holds_[key].push_back(hold);
  }

  void check_succession(const Hold& first, const Hold& next) {
    require(first.token < next.token && first.asked < next.granted, "token {:x} didn't rise",
            next.token);
    require(first.fate != Fate::done || first.released < next.granted, "two held the lock at {:x}",
            next.token);
    const std::int64_t added = next.value - first.value;
    require(
        (added == 1 && first.fate != Fate::not_done) || (added == 0 && first.fate != Fate::done),
        "the value went from {} to {} at token {:x}", first.value, next.value, next.token);
  }

  std::array<std::vector<Hold>, 2> holds_;
};

class Bulk final : public SpaceWorkload {
 public:
  using SpaceWorkload::SpaceWorkload;

  void begin(User& founder) override {
    create(founder, "bulk", fmt::format("{}, filling TEXT", key_and_value));
    std::vector<std::int64_t> all(written_.size());
    std::iota(all.begin(), all.end(), 0);
    write(founder.open("bulk"), all);
    simulation_.hire_worker([this](User& user) {
      const Space space = user.open("bulk");
      while (user.goes_on()) {
        std::set<std::int64_t> some;
        while (some.size() < 3) some.insert(world_.below(written_.size()));
        write(space, {some.begin(), some.end()});
      }
    });
  }

  void check(User& auditor) override {
    std::vector<std::int64_t> values(written_.size());
    for (const Entry& entry : read_all(auditor, "bulk"))
      values.at(number(entry, "id")) = number(entry, "value");
    for (std::size_t key = 0; key < values.size(); ++key) {
      require(written_[key] == values[key] || in_doubt_.contains({key, values[key]}),
              "key {} of the bulk is {}", key, values[key]);
    }
    note_check("bulk");
  }

 private:
  void write(const Space& space, const std::vector<std::int64_t>& keys) {
    Batch batch = space.batch();
    std::vector<std::int64_t> values;
    for (const std::int64_t key : keys) {
      const std::int64_t value = values.emplace_back(world_.one_in(4) ? 0 : ++last_value_);
      // The large ones take more than one message between nodes.
      const std::string filling(world_.one_in(1000) ? 1'100'000 : 6000, 'x');
      value != 0 ? batch.put({{"id", key}, {"value", value}, {"filling", filling}})
                 : batch.take(key);
    }
    const std::vector<Result> results = batch.run();
    for (std::size_t at = 0; at < keys.size(); ++at) {
      const std::optional<Error>& error = results[at].error;
      if (!error) written_[keys[at]] = values[at];
      if (error && error->code() == ErrorCode::outcome_unknown)
        in_doubt_.emplace(keys[at], values[at]);
    }
  }

  std::array<std::int64_t, 160> written_{};
  std::set<std::pair<std::size_t, std::int64_t>> in_doubt_;
  std::int64_t last_value_ = 0;
};

class Lifetimes final : public SpaceWorkload {
 public:
  using SpaceWorkload::SpaceWorkload;

  void begin(User& founder) override {
    create(founder, "lifetimes", key_and_value);
    for (int count = 0; count < 2; ++count)
      simulation_.hire_watcher([this](User& user) { live(user); });
  }

  void check(User& auditor) override {
    const Space space = auditor.open("lifetimes");
    while (space.count() > 0) auditor.actor().sleep(500ms);
    note_check("lifetimes");
  }

 private:
  void live(User& user) {
    const Space space = user.open("lifetimes");
    std::map<std::uint64_t, std::vector<std::int64_t>> by_session;
    while (user.goes_on()) {
      const std::int64_t key = ++last_key_;
      const std::uint64_t session = user.grid().session_id();
      const PutOptions options = world_.one_in(2) ? PutOptions{.ephemeral = true}
                                                  : PutOptions{.ttl = world_.between(1ms, 2s)};
      const Fate fate = user.attempt([&] { space.put({{"id", key}, {"value", 0}}, options); });
      if (fate == Fate::done && options.ephemeral) by_session[session].push_back(key);
    }
    while (!simulation_.is_quiet()) user.actor().sleep(100ms);
    std::set<std::int64_t> left;
    for (const Entry& entry : read_all(user, "lifetimes")) left.insert(number(entry, "id"));
    for (const std::int64_t key : by_session[user.grid().session_id()])
      require(left.contains(key), "the ephemeral key {} has ended before its session", key);
  }

  std::int64_t last_key_ = 0;
};

}  // namespace

std::unique_ptr<Workload> bulk(Simulation& simulation) {
  return std::make_unique<Bulk>(simulation);
}
std::unique_ptr<Workload> lifetimes(Simulation& simulation) {
  return std::make_unique<Lifetimes>(simulation);
}
std::unique_ptr<Workload> keys(Simulation& simulation) {
  return std::make_unique<Keys>(simulation);
}
std::unique_ptr<Workload> pipeline(Simulation& simulation) {
  return std::make_unique<Pipeline>(simulation);
}
std::unique_ptr<Workload> locks(Simulation& simulation) {
  return std::make_unique<Locks>(simulation);
}

}  // namespace tuplegrid::simulator
