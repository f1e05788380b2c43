#include "net/shard/space/timekeeper.h"

#include "net/shard/space/served_space.h"

namespace tuplegrid::net {
namespace {

// Entries whose times lie close together share a wake-up.
constexpr std::chrono::milliseconds least_sleep(2);
constexpr unsigned entries_a_step = 32;

}  // namespace

void Timekeeper::wake_at(engine::Time time) {
  wakes_at_ = time;
  Scheduler& scheduler = space_.scheduler();
  scheduler.after(timer_, std::max<Duration>(time - scheduler.now(), least_sleep));
}

void Timekeeper::on_time() {
  catch_up();
  const engine::Time next = space_.data().agenda().next_time();
  if (next <= space_.scheduler().now()) return space_.scheduler().later(timer_);
  wakes_at_ = engine::never;
  expect(next);
}

bool Timekeeper::catch_up() {
  const engine::Agenda& agenda = space_.data().agenda();
  if (agenda.next_time() == engine::never) return true;
  const engine::Time now = space_.scheduler().now();
  for (Slice slice = space_.scheduler().slice(); agenda.next_time() <= now && slice.has_time();) {
    for (unsigned done = 0; done < entries_a_step; ++done) {
      if (const auto expired = agenda.first_expired(now)) {
        space_.remove(*space_.table().at(*expired), engine::EffectKind::expire);
      } else if (const auto due = agenda.first_due(now)) {
        space_.end_delay(*space_.table().at(*due));
      }
    }
  }
  return !agenda.first_expired(now);
}

}  // namespace tuplegrid::net
