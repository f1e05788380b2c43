#pragma once

#include <memory>
#include <set>

#include "tests/simulator/world.h"

namespace tuplegrid::simulator {

inline constexpr Site etcd_site = 0;

/// One direction of a connection. What is sent arrives in order, and waits while the way is cut.
struct Pipe {
  Site from;
  Process& to;
  std::deque<Task> under_way{};
  std::size_t arrived = 0;
  Time last_arrival{};
};

class Network {
 public:
  explicit Network(World& world) : world_(world) {}

  /// What becomes of messages. Each rate is one in so many, or 0 for never.
  struct Weather {
    Duration latency = 1ms;
    unsigned delays = 0;
    unsigned broken_wires = 0;
    /// These three concern the messages between nodes.
    unsigned losses = 0;
    unsigned repeats = 0;
    unsigned overtakings = 0;
  };
  Weather& weather() { return weather_; }

  /// Cuts add up, and are of one direction.
  using Way = std::pair<Site, Site>;
  void cut(Way way) { cuts_.insert(way); }
  void mend(Way way);
  bool is_cut(Way way) const { return cuts_.contains(way); }
  bool connects(Site one, Site other) const {
    return !is_cut({one, other}) && !is_cut({other, one});
  }

  Duration delay(Way way) {
    if (way.first == way.second) return 10us;
    if (world_.one_in(weather_.delays)) return world_.note("delay"), world_.between(10ms, 600ms);
    return world_.between(weather_.latency / 4, weather_.latency);
  }

  void send(const std::shared_ptr<Pipe>& pipe, Task arrive) {
    pipe->under_way.push_back(std::move(arrive));
    world_.after(delay_in_order({pipe->from, pipe->to.site}, pipe->last_arrival), pipe->to,
                 [this, pipe] { ++pipe->arrived, drain(pipe); });
  }

  /// For a message between nodes, which may arrive any number of times.
  void scatter(Site from, Process& to, Task arrive) {
    const Way way{from, to.site};
    if (from != to.site) {
      if (is_cut(way)) return;
      if (world_.one_in(weather_.losses)) return world_.note("message lost");
      if (world_.one_in(weather_.repeats))
        world_.note("message repeated"), world_.after(world_.between(no_wait, 2s), to, arrive);
      if (world_.one_in(weather_.overtakings)) {
        world_.note("message overtaken");
        return world_.after(world_.between(no_wait, 500ms), to, std::move(arrive));
      }
    }
    world_.after(delay_in_order(way, last_arrivals_[way]), to, std::move(arrive));
  }

 private:
  Duration delay_in_order(Way way, Time& last) {
    last = std::max(last, world_.now() + delay(way));
    return last - world_.now();
  }

  void drain(const std::shared_ptr<Pipe>& pipe) {
    if (is_cut({pipe->from, pipe->to.site})) return stalled_.push_back(pipe);
    for (; pipe->arrived > 0 && !pipe->to.has_ended; --pipe->arrived) {
      const Task arrive = std::move(pipe->under_way.front());
      pipe->under_way.pop_front();
      arrive();
    }
  }

  World& world_;
  Weather weather_;
  std::multiset<Way> cuts_;
  std::map<Way, Time> last_arrivals_;
  std::vector<std::shared_ptr<Pipe>> stalled_;
};

inline void Network::mend(Way way) {
  cuts_.erase(cuts_.find(way));
  std::erase_if(stalled_, [&](const std::shared_ptr<Pipe>& pipe) {
    if (Way(pipe->from, pipe->to.site) != way) return false;
    world_.after(world_.between(no_wait, 200ms), pipe->to, [this, pipe] { drain(pipe); });
    return true;
  });
}

}  // namespace tuplegrid::simulator
