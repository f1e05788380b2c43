#include "tests/simulator/world.h"

#include <algorithm>
#include <utility>

namespace tuplegrid::simulator {
namespace {

void acquire(sem_t& semaphore) {
  while (sem_wait(&semaphore) != 0) {
  }
}

}  // namespace

void World::after(Duration wait, Process& process, Task task) {
  heap_.push_back({now_ + wait, next_instant(), &process, std::move(task)});
  std::push_heap(heap_.begin(), heap_.end());
}

void World::resume(Process& process) {
  if (process.pauses == 0 || --process.pauses > 0) return;
  for (Task& task : std::exchange(process.held, {})) after(no_wait, process, std::move(task));
}

void World::run_next() {
  std::pop_heap(heap_.begin(), heap_.end());
  Event event = std::move(heap_.back());
  heap_.pop_back();
  now_ = event.time;
  count_step();
  if (event.process->has_ended) return;
  if (event.process->pauses > 0) return event.process->held.push_back(std::move(event.task));
  try {
    event.task();
  } catch (const std::exception& error) {
    fail(fmt::format("site {} threw: {}", event.process->site, error.what()));
  }
}

bool World::run_until(const std::function<bool()>& is_so, Duration limit, Duration interval) {
  const Time end = now_ + limit;
  while (failure_.empty() && !is_so()) {
    if (heap_.empty() || heap_.front().time > end) return now_ = std::max(now_, end), false;
    interval == no_wait ? run_next() : run_for(interval);
  }
  return failure_.empty();
}

void World::run_for(Duration length) {
  run_until([] { return false; }, length);
}

void World::count_step() {
  constexpr std::uint64_t most_steps_a_second = 500'000;
  if (now_ - counted_since_ > 1s) counted_since_ = now_, steps_ = 0;
  if (++steps_ == most_steps_a_second) fail("something spins");
}

void World::note(std::string_view what) {
  auto count = tally_.find(what);
  if (count == tally_.end()) count = tally_.emplace(what, 0).first;
  ++count->second;
  trace("* {}", what);
}

void World::fail(const std::string& why) {
  trace("FAILURE: {}", why);
  if (failure_.empty()) failure_ = why;
}

void World::digest(std::string_view message) {
  digest_ = digest_ * 1'000'003 + std::hash<std::string_view>()(message) + now_.count();
}

void World::print(std::string_view line) const {
  fmt::print("{:10.6f} {}\n", std::chrono::duration<double>(now_ - start).count(), line);
}

Actor::Actor(World& world, Site site, std::function<void(Actor&)> part)
    : world_(world), process_(world.new_process(site)) {
  sem_init(&its_turn_, 0, 0);
  sem_init(&worlds_turn_, 0, 0);
  thread_ = std::thread([this, part = std::move(part)] {
    acquire(its_turn_);
    try {
      if (!is_dismissed_) part(*this);
    } catch (const std::exception& error) {
      if (!is_dismissed_)
        world_.fail(fmt::format("the client at {} threw: {}", process_.site, error.what()));
    }
    process_.has_ended = has_finished_ = true;
    sem_post(&worlds_turn_);
  });
  world.after(no_wait, process_, [this] { hand_over(); });
}

Actor::~Actor() {
  is_dismissed_ = true;
  if (!has_finished_) hand_over();
  thread_.join();
  sem_destroy(&its_turn_);
  sem_destroy(&worlds_turn_);
}

void Actor::hand_over() {
  is_ready_ = nullptr;
  ++waits_;
  sem_post(&its_turn_);
  acquire(worlds_turn_);
}

bool Actor::wait(const std::function<bool()>& is_ready, Duration timeout) {
  world_.count_step();
  if (is_dismissed_) throw Dismissal();
  if (world_.failure().empty() && is_ready()) return true;
  if (timeout != forever) {
    world_.after(std::max(timeout, no_wait), process_, [this, wait = waits_] {
      if (wait == waits_) hand_over();
    });
  }
  is_ready_ = &is_ready;
  sem_post(&worlds_turn_);
  acquire(its_turn_);
  if (is_dismissed_) throw Dismissal();
  return is_ready();
}

void Actor::sleep(Duration length) {
  wait([] { return false; }, length);
}

void Actor::poke() {
  if (is_ready_ != nullptr && (*is_ready_)()) hand_over();
}

}  // namespace tuplegrid::simulator
