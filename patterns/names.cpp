// An instance is an ephemeral entry. Its Registration follows that entry, and puts it again
// whenever it may have gone with a session.

#include "tuplegrid/patterns/names.h"

#include <fmt/format.h>

#include <map>
#include <random>
#include <set>

#include "patterns/deadline.h"
#include "patterns/follower.h"
#include "patterns/layout.h"

namespace tuplegrid::patterns {
namespace {

Space instance_space(const Grid& grid) {
  return grid.create(define(
      "names", "instances",
      {{"name", Type::text, true}, {"id", Type::integer, true}, {"address", Type::text, true}},
      {"name", "id"},
      {.indexes = {{{"name"}, IndexKind::hash}}, .is_volatile = true, .distribute_by = {"name"}}));
}

Instance instance_in(const Tuple& tuple) {
  return {tuple.get<std::int64_t>("id"), tuple.get<std::string>("address")};
}

std::int64_t random_up_to(std::int64_t last) {
  std::random_device source;
  return std::uniform_int_distribution<std::int64_t>(0, last)(source);
}

/// Turns events into whole lists of instances. It tells of none that is half built.
class Roster {
 public:
  explicit Roster(NameWatch::Callback tell) : tell_(std::move(tell)) {}

  void operator()(const Event& event) {
    if (event.kind == EventKind::reset) present_.clear();
    if (event.kind == EventKind::reset || event.kind == EventKind::synced) {
      is_whole_ = event.kind == EventKind::synced;
    }
    if (event.tuple().size() > 0) {
      const Instance instance = instance_in(event.tuple());
      present_.erase(instance.id);
      const bool is_there = event.kind == EventKind::initial || event.kind == EventKind::put;
      if (is_there) present_.emplace(instance.id, instance);
    }
    if (!is_whole_) return;
    std::vector<Instance> instances;
    for (const auto& [id, instance] : present_) instances.push_back(instance);
    if (told_ != instances) tell_(told_.emplace(std::move(instances)));
  }

 private:
  NameWatch::Callback tell_;
  std::map<std::int64_t, Instance> present_;
  bool is_whole_ = false;
  std::optional<std::vector<Instance>> told_;
};

Follower::Open opener(const Grid& grid, std::string_view name) {
  return [&grid, filter = Filter("name = ?", name)] {
    return instance_space(grid).event_browser(filter);
  };
}

void ignore_error(const Error& /*error*/) {}

}  // namespace

std::vector<Instance> look_up(const Grid& grid, std::string_view name) {
  std::vector<Instance> instances;
  for (const Entry& entry : instance_space(grid).query({"name = ?", name}, {.order_by = "id"})) {
    instances.push_back(instance_in(entry.tuple()));
  }
  return instances;
}

class Registration::State {
 public:
  State(const Grid& grid, std::string_view name, std::string_view address)
      : name_(name),
        instance_{random_up_to(INT64_MAX), std::string(address)},
        space_(instance_space(grid)) {
    const auto open = [this, &grid] {
      space_ = instance_space(grid);
      return space_.event_browser({"name = ? AND id = ?", name_, instance_.id});
    };
    const auto on_event = [this](const Event& event) {
      if (event.kind == EventKind::synced || event.kind == EventKind::take) announce();
    };
    try {
      announce();
      follower_.emplace(open, on_event, ignore_error);
    } catch (...) {
      withdraw();
      throw;
    }
  }

  ~State() {
    follower_.reset();
    withdraw();
  }

  const Instance& instance() const { return instance_; }

 private:
  void announce() const {
    space_.put({{"name", name_}, {"id", instance_.id}, {"address", instance_.address}},
               {.ephemeral = true});
  }

  // A batch reports its failure instead of throwing it. The entry then goes with its session.
  void withdraw() const { space_.batch().take({name_, instance_.id}).run(); }

  std::string name_;
  Instance instance_;
  Space space_;
  std::optional<Follower> follower_;
};

Registration::Registration(const Grid& grid, std::string_view name, std::string_view address)
    : state_(std::make_unique<State>(grid, name, address)) {}
Registration::Registration(Registration&& other) noexcept = default;
Registration& Registration::operator=(Registration&& other) noexcept = default;
Registration::~Registration() = default;

const Instance& Registration::instance() const { return state_->instance(); }

NameWatch::NameWatch(const Grid& grid, std::string_view name, Callback callback) {
  if (!callback) throw Error(ErrorCode::invalid_argument, "a watch needs a callback");
  auto guarded = [callback = std::move(callback)](const std::vector<Instance>& instances) mutable {
    try {
      if (callback) callback(instances);
    } catch (const std::exception& error) {
      fmt::print(stderr, "tuplegrid: the callback of a name's watch threw: {}\n", error.what());
      callback = nullptr;
    }
  };
  follower_ =
      std::make_unique<Follower>(opener(grid, name), Roster(std::move(guarded)), ignore_error);
}

NameWatch::NameWatch(NameWatch&& other) noexcept = default;
NameWatch& NameWatch::operator=(NameWatch&& other) noexcept = default;
NameWatch::~NameWatch() = default;

class NameReference::State {
 public:
  State(const Grid& grid, std::string_view name)
      : instances_(look_up(grid, name)),
        follower_(opener(grid, name), Roster(std::bind_front(&State::learn, this)),
                  std::bind_front(&State::note, this)) {}

  std::optional<Instance> resolve(Duration timeout) {
    std::unique_lock lock(mutex_);
    if (!chosen_ && !end_) {
      changed_.wait_until(lock, Deadline(timeout).time(),
                          [&] { return !instances_.empty() || end_; });
    }
    if (end_) throw Error(*end_);
    if (!chosen_ && !instances_.empty()) choose();
    return chosen_;
  }

  void report_failure(const Instance& instance) {
    const std::lock_guard lock(mutex_);
    if (std::ranges::contains(instances_, instance)) failed_.insert(instance.id);
    if (chosen_ == instance) chosen_.reset();
  }

 private:
  void choose() {
    if (failed_.size() == instances_.size()) failed_.clear();
    std::vector<Instance> candidates = instances_;
    std::erase_if(candidates, [&](const Instance& one) { return failed_.contains(one.id); });
    chosen_ = candidates[random_up_to(std::ssize(candidates) - 1)];
  }

  void learn(const std::vector<Instance>& instances) {
    const std::lock_guard lock(mutex_);
    instances_ = instances;
    std::erase_if(failed_, [&](std::int64_t id) {
      return !std::ranges::binary_search(instances, id, {}, &Instance::id);
    });
    if (chosen_ && !std::ranges::contains(instances, *chosen_)) chosen_.reset();
    changed_.notify_all();
  }

  void note(const Error& error) {
    const std::lock_guard lock(mutex_);
    if (error.code() == ErrorCode::closed) end_ = error;
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Instance> instances_;
  /// Always some of `instances_`.
  std::set<std::int64_t> failed_;
  std::optional<Instance> chosen_;
  std::optional<Error> end_;
  Follower follower_;
};

NameReference::NameReference(const Grid& grid, std::string_view name)
    : state_(std::make_unique<State>(grid, name)) {}
NameReference::NameReference(NameReference&& other) noexcept = default;
NameReference& NameReference::operator=(NameReference&& other) noexcept = default;
NameReference::~NameReference() = default;

std::optional<Instance> NameReference::resolve(Duration timeout) const {
  return state_->resolve(timeout);
}

void NameReference::report_failure(const Instance& instance) const {
  state_->report_failure(instance);
}

}  // namespace tuplegrid::patterns
