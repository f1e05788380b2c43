#include "tests/simulator/workloads.h"

namespace tuplegrid::simulator {
namespace {

/// The version of each key's entry.
using Versions = std::map<std::int64_t, Version>;

class Mirrors final : public SpaceWorkload {
 public:
  using SpaceWorkload::SpaceWorkload;

  void begin(User& founder) override {
    create(founder, name, key_and_value);
    for (int count = 0; count < 2; ++count)
      simulation_.hire_worker([this](User& user) { write(user); });
    simulation_.hire_watcher([this](User& user) {
      const Space space = user.open(name);
      user.insist([&] { listen(user, space); });
    });
    simulation_.hire_watcher([this](User& user) {
      const Space space = user.open(name);
      user.insist([&] { browse(user, space); });
    });
    if (world_.one_in(2)) return;
    simulation_.hire_resident([this](User& user, const std::function<bool()>& lives) {
      const Space space = user.open(name);
      user.insist([&] { listen_to_share(space, lives); });
    });
  }

  void check(User& /*auditor*/) override { note_check("mirrors"); }

 private:
  static constexpr const char* name = "mirrored";

  struct Mirror {
    Versions entries;
    /// Of the last event for each key, and all that there were, since the initial values.
    Versions latest;
    std::set<std::pair<std::int64_t, Version>> heard;
    bool is_synced = false;
  };

  struct Put {
    std::int64_t key;
    Version version;
    std::uint64_t began;
  };

  void write(User& user) {
    const Space space = user.open(name);
    while (user.goes_on()) {
      const std::int64_t key = world_.below(12);
      const std::int64_t value = world_.below(4);
      user.attempt([&] {
        if (world_.one_in(5)) return void(space.take(key));
        const std::uint64_t began = world_.next_instant();
        const Version version = space.put({{"id", key}, {"value", value}});
        world_.trace("key {} is {} at {:x}", key, value, version);
        if (value > 0) matching_puts_.push_back({key, version, began});
      });
    }
  }

  Versions truth(User& user) const {
    Versions versions;
    for (const Entry& entry : read_all(user, name, filter_))
      versions[number(entry, "id")] = entry.version();
    return versions;
  }

  void apply(Mirror& mirror, const Event& event, bool is_seeded) {
    using enum EventKind;
    world_.note(fmt::format("event {}", to_string(event.kind)));
    if (event.kind == reset) mirror = {};
    if (event.kind == reset || event.kind == stale || event.kind == synced) {
      mirror.is_synced = event.kind == synced;
      return;
    }
    const std::int64_t key = number(event.entry, "id");
    world_.trace("{}listener: key {} at {:x}", is_seeded ? "seeded " : "", key, event.version());
    const bool was_there = mirror.entries.erase(key) > 0;
    const bool adds =
        event.kind == initial || event.kind == seed || (event.kind == put && !event.old);
    require(was_there != adds, "a {} of key {} doesn't fit the mirror", to_string(event.kind), key);
    if (adds || event.kind == put) mirror.entries[key] = event.version();
    if (event.kind == seed || event.kind == unseed) return void(mirror.latest.erase(key));
    require(std::exchange(mirror.latest[key], event.version()) < event.version(),
            "a listener's key {} went back to {:x}", key, event.version());
    if (event.kind == put) mirror.heard.emplace(key, event.version());
  }

  void listen(User& user, const Space& space) {
    const bool conflates = world_.one_in(4);
    EventBrowser events = space.event_browser(filter_, {.conflate = conflates, .timeout = 200ms});
    Mirror mirror;
    std::uint64_t complete_since = UINT64_MAX;
    std::optional<Versions> goal;
    while (!mirror.is_synced || mirror.entries != goal) {
      const std::optional<Event> event = events.next();
      if (event) apply(mirror, *event, false);
      if (event && event->kind == EventKind::reset) complete_since = UINT64_MAX;
      if (mirror.is_synced) complete_since = std::min(complete_since, world_.next_instant());
      if (simulation_.is_quiet() && may_have_lost_entries()) return;
      if (simulation_.is_quiet() && !goal) goal = truth(user);
    }
    while (const std::optional<Event> event = events.next()) {
      apply(mirror, *event, false);
      if (event->kind == EventKind::reset) return;
    }
    for (const Put& put : matching_puts_) {
      require(
          conflates || put.began < complete_since || mirror.heard.contains({put.key, put.version}),
          "a listener missed key {} at {:x}", put.key, put.version);
    }
  }

  void listen_to_share(const Space& space, const std::function<bool()>& lives) {
    if (!lives()) return;
    EventBrowser events =
        space.event_browser({}, {.timeout = 200ms, .distribution = Distribution::seeded});
    Mirror mirror;
    while (lives() && !(simulation_.is_quiet() && mirror.is_synced && mirror.entries == share())) {
      if (const std::optional<Event> event = events.next()) apply(mirror, *event, true);
    }
    if (lives()) world_.note("checked a seeded mirror");
  }

  Versions share() const {
    Versions versions;
    for (const auto& [group_name, group] : simulation_.cluster().machines()[0].member->groups()) {
      for (const auto& driver : group.drivers()) {
        for_each_entry(
            driver->store(), [&](const engine::SpaceStore& space, const engine::Stored& stored) {
              if (space.schema().name() == name && driver->store().leads(stored.partition))
                versions[stored.row().value(0, Type::integer).number()] = stored.version;
            });
      }
    }
    return versions;
  }

  void browse(User& user, const Space& space) {
    Browser browser = space.get_browser(filter_);
    Versions seen;
    const auto read = [&] {
      const std::vector<Entry> entries = browser.next_batch(1 + world_.below(3), 400ms);
      for (const Entry& entry : entries) {
        const std::int64_t key = number(entry, "id");
        world_.trace("browser: key {} at {:x}", key, entry.version());
        require(std::exchange(seen[key], entry.version()) < entry.version(),
                "a GET browser gave key {} again at {:x}", key, entry.version());
      }
      return !entries.empty();
    };
    while (!simulation_.is_quiet()) read(), user.goes_on();
    while (read()) {
    }
    for (const auto& [key, version] : truth(user))
      require(seen[key] == version, "a GET browser skipped key {} at {:x}", key, version);
  }

  Filter filter_{"value > 0"};
  std::vector<Put> matching_puts_;
};

}  // namespace

std::unique_ptr<Workload> mirrors(Simulation& simulation) {
  return std::make_unique<Mirrors>(simulation);
}

}  // namespace tuplegrid::simulator
