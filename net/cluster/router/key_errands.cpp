// Operations by key, and commits. They are sent again under their old numbers until each part has
// an answer, and the shards' results keep anything from being done twice.

#include "net/cluster/router/errand.h"
#include "net/protocol/operation.h"

namespace tuplegrid::net {
namespace {

using engine::PartitionSet;

class KeyErrand final : public Errand {
 public:
  KeyErrand(Order& order, bool is_awaited) : Errand(order), is_awaited_(is_awaited) {}

  void advance() override {
    const RoutePointer& route = current_route();
    if (!is_unpacked() && route == request().route) {
      if (!parts_.empty()) return;
      if (Contact* const contact = board().contact(leg().node)) {
        Request whole = request();
        whole.epoch = leg().epoch;
        parts_.push_back({contact, leg().partitions, route, whole.epoch});
        return send(*contact, whole);
      }
    }
    unpack();
    for (Part& part : parts_)
      take_back(part, moved_between(*std::exchange(part.route, route), *route, part.partitions));
    std::erase_if(parts_, [](const Part& part) { return part.partitions.none(); });
    for (const Route::Leg& to : route->legs) {
      const PartitionSet partitions = unsent_ & to.partitions;
      Contact* const contact = partitions.any() ? board().contact(to.node) : nullptr;
      if (contact == nullptr) continue;
      unsent_ &= ~partitions;
      parts_.push_back({contact, partitions, route, to.epoch});
      Request some = request();
      some.epoch = to.epoch;
      some.set_partitions(partitions);
      send(*contact, some);
    }
  }

  void on_reply(Contact& from, const Reply& reply) override {
    if (!is_unpacked() && reply.last && reply.count == 0) return pass_on(reply);
    unpack();
    for (Part& part : parts_) part.has_arrived |= part.contact == &from;
    engine::Buffer outcomes;
    if (reply.failed()) {
      error_ = reply.to_error();
      for (Item& item : items_) {
        if (part_for(item, from) != nullptr) settle(item);
      }
    }
    for (engine::Reader reader(reply.failed() ? "" : reply.body); !reader.empty();) {
      const Outcome outcome = Outcome::read(reader);
      // What a former primary says comes too late: its successor has been asked.
      const Part* const part =
          outcome.index < items_.size() ? part_for(items_[outcome.index], from) : nullptr;
      if (part == nullptr) continue;
      if (outcome.error != ErrorCode::moved) {
        settle(items_[outcome.index]);
        outcome.append_to(outcomes);
      } else if (outcome.version >= part->epoch) {
        refused_.set(items_[outcome.index].partition);
      }
    }
    pass_on({.last = unanswered_ == 0 && !error_,
             .body = outcomes.view(),
             .definition = reply.definition});
    if (unanswered_ == 0 && error_) pass_on(Reply::of(*error_));
  }

  void on_lost(Contact& contact) override {
    for (Part& part : parts_) {
      if (part.contact == &contact) unpack(), take_back(part, part.partitions);
    }
    std::erase_if(parts_, [&](const Part& part) { return part.contact == &contact; });
  }

  bool is_stalled() const override { return unsent_.any() || refused_.any(); }
  bool is_in_doubt() const override {
    return was_sent() && has([](const Operation& one) { return one.code != OperationCode::get; });
  }
  bool concerns_locks() const override {
    return has([&](const Operation& one) {
      return one.code >= (was_sent() ? OperationCode::lock : OperationCode::extend);
    });
  }
  bool holds_commits_back() const override {
    return !is_awaited_ && (is_stalled() || !std::ranges::all_of(parts_, &Part::has_arrived));
  }

 private:
  struct Item {
    engine::PartitionId partition;
    bool is_answered = false;
  };
  /// Some partitions' operations, as they were sent.
  struct Part {
    Contact* contact;
    PartitionSet partitions;
    RoutePointer route;
    engine::Epoch epoch;
    bool has_arrived = false;
  };

  // Nearly every request goes to one shard and gets one reply, and is never looked into.
  bool is_unpacked() const { return !items_.empty(); }
  void unpack() {
    if (is_unpacked()) return;
    for (engine::Reader reader(request().body); !reader.empty();)
      items_.push_back({Operation::read(reader).partition});
    unanswered_ = items_.size();
    if (parts_.empty()) unsent_ = open_partitions();
  }

  PartitionSet open_partitions() const {
    PartitionSet partitions;
    for (const Item& item : items_) {
      if (!item.is_answered) partitions.set(item.partition);
    }
    return partitions;
  }

  void take_back(Part& part, const PartitionSet& partitions) {
    if (partitions.none()) return;
    unsent_ |= partitions & open_partitions();
    refused_ &= ~partitions;
    part.partitions &= ~partitions;
  }

  const Part* part_for(const Item& item, const Contact& contact) const {
    const auto found = std::ranges::find_if(parts_, [&](const Part& part) {
      return part.contact == &contact && part.partitions[item.partition];
    });
    return found != parts_.end() && !item.is_answered ? &*found : nullptr;
  }

  void settle(Item& item) {
    item.is_answered = true;
    --unanswered_;
  }

  template <class Test>
  bool has(Test test) const {
    for (engine::Reader reader(request().body); !reader.empty();) {
      if (test(Operation::read(reader))) return true;
    }
    return false;
  }

  bool is_awaited_;
  std::vector<Part> parts_;
  std::vector<Item> items_;
  std::size_t unanswered_ = 0;
  PartitionSet unsent_;
  PartitionSet refused_;
  std::optional<Error> error_;
};

class CommitErrand final : public Errand {
 public:
  explicit CommitErrand(Order& order) : Errand(order) {
    engine::Reader reader(request().body);
    home_ = Step::read(reader).operation.partition;
  }

  void advance() override {
    const PartitionSet home = PartitionSet().set(home_);
    const RoutePointer& route = current_route();
    if (contact_ != nullptr && moved_between(*route_, *route, home).none()) return;
    contact_ = nullptr;
    // It goes to one shard and writes on others, where it could overtake what is on its way.
    is_held_ = !was_sent() && board().has_writes_before(request().number);
    const Route::Leg& to = route->legs[route->shards[home_]];
    if (is_held_ || (contact_ = board().contact(to.node)) == nullptr) return;
    route_ = route;
    is_refused_ = false;
    Request commit = request();
    commit.epoch = epoch_ = to.epoch;
    commit.set_partitions(home);
    send(*contact_, commit);
  }

  void on_reply(Contact& from, const Reply& reply) override {
    if (&from != contact_) return;
    reply.error == ErrorCode::moved ? void(is_refused_ |= reply.count >= epoch_) : pass_on(reply);
  }

  void on_lost(Contact& contact) override {
    if (&contact == contact_) contact_ = nullptr;
  }

  bool is_stalled() const override { return !is_held_ && (contact_ == nullptr || is_refused_); }
  bool is_in_doubt() const override { return was_sent(); }
  bool concerns_locks() const override { return true; }

 private:
  engine::PartitionId home_;
  Contact* contact_ = nullptr;
  RoutePointer route_;
  engine::Epoch epoch_ = 0;
  bool is_held_ = false;
  bool is_refused_ = false;
};

}  // namespace

std::unique_ptr<Errand> make_key_errand(Errand::Order order, bool is_awaited) {
  return std::make_unique<KeyErrand>(order, is_awaited);
}
std::unique_ptr<Errand> make_commit_errand(Errand::Order order) {
  return std::make_unique<CommitErrand>(order);
}

}  // namespace tuplegrid::net
