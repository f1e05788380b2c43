#include "net/shard/space/scan_handles.h"

#include "browser/query.h"
#include "engine/change_codec.h"

namespace tuplegrid::net {
namespace {

/// Steps until its reply is ready, and lets other requests in between slices.
class ScanHandle : public Handle {
 public:
  using Handle::Handle;

  void on_request(Caller& caller, const Request& request) override {
    if (request.verb > Verb::fetch) refuse_verb();
    owe(caller);
    work();
  }

 protected:
  virtual bool is_ready() const = 0;
  virtual void step() = 0;
  virtual void pause() {}
  virtual void answer() = 0;

 private:
  void work() {
    try {
      for (Slice slice = space().scheduler().slice(); !is_ready(); step()) {
        if (slice.has_time()) continue;
        pause();
        return space().scheduler().later(job_);
      }
    } catch (const Error& error) {
      return end(Reply::of(error));
    }
    answer();
  }

  Job job_{[this] { work(); }};
};

class CountHandle final : public ScanHandle {
 public:
  CountHandle(const Place& place, browser::PredicatePointer predicate)
      : ScanHandle(place),
        snapshot_(space().followers(), std::move(predicate), partitions(),
                  space().scheduler().now(), [this](const auto&, const auto&) { ++count_; }) {}

  void will_shift(const engine::PartitionSet& lost) override {
    if (has_any_of(lost)) snapshot_.finish();
  }

 private:
  bool is_ready() const override { return snapshot_.done(); }
  void step() override { snapshot_.step(); }
  void pause() override { snapshot_.pause(); }
  void answer() override { end({.count = count_}); }

  browser::Snapshot snapshot_;
  std::uint64_t count_ = 0;
};

class ClearHandle final : public ScanHandle {
 public:
  ClearHandle(const Place& place, browser::PredicatePointer predicate)
      : ScanHandle(place),
        scan_(space().data(), std::move(predicate),
              {.partitions = partitions() & space().store().led()}, space().scheduler().now()) {}

  void will_shift(const engine::PartitionSet& lost) override {
    if (!has_any_of(lost)) return;
    reply({.last = false, .count = count_});
    end(Reply::of(partitions_moved()));
  }

 private:
  bool is_ready() const override { return scan_.done(); }
  void step() override {
    space().require_writable();
    for (const engine::Stored* stored : scan_.step()) {
      if (stored->locked != 0) continue;
      space().remove(*stored, engine::EffectKind::take, owed()->origin);
      ++count_;
    }
  }
  void answer() override { end({.count = count_}); }

  engine::Scan scan_;
  std::uint64_t count_ = 0;
};

class QueryHandle final : public ScanHandle {
 public:
  QueryHandle(const Place& place, browser::PredicatePointer predicate, const Selection& selection)
      : ScanHandle(place),
        query_(space().followers(), std::move(predicate), partitions(),
               parse_order_by(space().schema(), selection.order_by), selection.limit) {}

  void will_shift(const engine::PartitionSet& lost) override {
    if (has_any_of(lost)) query_.finish();
  }

 private:
  bool is_ready() const override { return query_.has_page(); }
  void step() override { query_.step(); }
  void pause() override { query_.pause(); }
  void answer() override {
    const engine::Buffer page = query_.pop();
    if (query_.exhausted()) return end({.body = page.view()});
    query_.pause();
    reply({.count = 1, .body = page.view()});
  }

  browser::Query query_;
};

class BackupHandle final : public ScanHandle {
 public:
  explicit BackupHandle(const Place& place)
      : ScanHandle(place),
        snapshot_(space().followers(), space().data().compile({}), partitions(),
                  space().scheduler().now(), [this](const auto& stored, const auto& extras) {
                    append_entry(pages_.tail(), space().schema().id(), stored, extras);
                  }) {
    snapshot_.pause();
  }

  void will_shift(const engine::PartitionSet& lost) override {
    if (has_any_of(lost)) snapshot_.finish();
  }

 private:
  bool is_ready() const override { return snapshot_.done() || !pages_.empty(); }
  void step() override { snapshot_.step(); }
  void answer() override {
    const engine::Buffer page = pages_.empty() ? engine::Buffer() : pages_.pop();
    const Reply last{.body = page.view()};
    snapshot_.done() && pages_.empty() ? end(last) : reply({.count = 1, .body = last.body});
  }

  browser::PageQueue pages_;
  browser::Snapshot snapshot_;
};

}  // namespace

std::unique_ptr<Handle> open_backup(const Handle::Place& place) {
  return std::make_unique<BackupHandle>(place);
}

std::unique_ptr<Handle> open_scan(const Handle::Place& place, Verb verb,
                                  const Selection& selection) {
  auto predicate = place.space.data().compile(selection.filter);
  if (verb == Verb::count) return std::make_unique<CountHandle>(place, std::move(predicate));
  if (verb == Verb::clear) return std::make_unique<ClearHandle>(place, std::move(predicate));
  return std::make_unique<QueryHandle>(place, std::move(predicate), selection);
}

}  // namespace tuplegrid::net
