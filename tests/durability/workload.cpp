#include "tests/durability/workload.h"

namespace tuplegrid::test {
namespace {

constexpr Id counter_count = 8;
constexpr auto short_wait = 2ms;

/// Runs the write, and calls `in_doubt` if it fails without the promise of having had no effect.
template <class Write, class InDoubt>
auto attempt(Write write, InDoubt in_doubt) {
  try {
    return write();
  } catch (const Error& error) {
    const ErrorCode code = error.code();
    using enum ErrorCode;
    if (code != disk_failed && code != unavailable && code != conflict) in_doubt();
    throw;
  }
}

}  // namespace

Workload::Workload(const Grid& grid, History& history, std::size_t padding_bytes)
    : grid_(grid),
      history_(history),
      facts_(grid.space("facts")),
      counters_(grid.space("counters")),
      accounts_(grid.space("accounts")),
      padding_(padding_bytes, '.'),
      taker_(facts_.take_browser({"stream = ?", int{jobs}})),
      locker_(facts_.lock_browser({"stream = ?", int{jobs}})),
      events_(facts_.event_browser()) {
  repeat([this] { put(kept); });
  repeat([this] { put(jobs); });
  repeat([this] { put_and_take(); });
  repeat([this] { transfer(optimistic_receipts); });
  repeat([this] { transfer(pessimistic_receipts); });
  repeat([this] { add_up_accounts(); });
  repeat([this] { count_up(); });
  repeat([this] { take_job(); });
  repeat([this] { lock_job(); });
  repeat([this, turn = 0U]() mutable { read(turn++); });
  repeat([this] { browse(); });
  repeat([this] { listen(); });
}

std::set<ErrorCode> Workload::stop() {
  stopping_ = true;
  for (Background& thread : threads_) thread.join();
  return errors_;
}

void Workload::repeat(std::function<void()> step) {
  threads_.emplace_back([this, run = std::move(step)] {
    while (!stopping_) {
      try {
        run();
      } catch (const Error& error) {
        std::this_thread::sleep_for(short_wait);
        const std::lock_guard lock(errors_mutex_);
        errors_.insert(error.code());
      }
    }
  });
}

Id Workload::put(Stream stream) {
  const Id id = history_.new_fact(stream);
  if (stream == kept) putting_ = id;
  ++attempts_;
  bool is_in_doubt = false;
  try {
    const auto write = [&] { return facts_.put(History::fact(id, stream)); };
    history_.exists(id, attempt(write, [&] { is_in_doubt = true; }));
  } catch (const Error&) {
    if (!is_in_doubt) history_.is_gone(id);
    throw;
  }
  ++acknowledgements_;
  return id;
}

void Workload::put_and_take() {
  const Id id = taking_ = put(keyed);
  EXPECT_TRUE(attempt([&] { return facts_.take(id); }, [&] { history_.may_be_gone(id); })) << id;
  history_.was_received(id);
}

void Workload::transfer(Stream stream) {
  const Id id = history_.new_fact(stream);
  const Transfer transfer(id);
  bool is_in_doubt = false;
  try {
    Transaction transaction = grid_.transaction({.pessimistic = stream == pessimistic_receipts});
    transaction.update(accounts_, transfer.from,
                       {.add = {{"balance", -transfer.amount}}, .create = true});
    transaction.update(accounts_, transfer.to,
                       {.add = {{"balance", transfer.amount}}, .create = true});
    transaction.put(facts_, History::fact(id, stream));
    attempt([&] { transaction.commit(); }, [&] { is_in_doubt = true; });
  } catch (const Error&) {
    if (!is_in_doubt) history_.is_gone(id);
    throw;
  }
  history_.exists(id);
  ++transfers_;
}

void Workload::add_up_accounts() {
  Transaction transaction = grid_.transaction();
  std::int64_t total = 0;
  for (Id id = 0; id < account_count; ++id) {
    const std::optional<Entry> account = transaction.get(accounts_, id);
    if (account) total += account->tuple().get<std::int64_t>("balance");
  }
  transaction.commit();
  EXPECT_EQ(total, 0);
}

void Workload::count_up() {
  Batch batch = counters_.batch();
  const std::int64_t count = Clock::now().time_since_epoch().count();
  for (Id id = 0; id < counter_count; ++id) {
    batch.put({{"id", id}, {"count", count}, {"padding", padding_}});
  }
  const Results results = batch.run();
  for (Id id = 0; id < counter_count; ++id) {
    if (results[id].error) throw Error(*results[id].error);
    history_.counted(id, count, results[id].version);
  }
}

void Workload::take_job() {
  const std::optional<Entry> job =
      attempt([&] { return taker_.next(short_wait); }, [&] { history_.some_job_may_be_gone(); });
  if (!job) return;
  history_.exists(*job);
  history_.was_received(id_of(job));
}

void Workload::lock_job() {
  std::optional<Lock> job = locker_.next(short_wait);
  if (!job) return;
  const Id id = id_of(job);
  history_.exists(*job->entry());
  if (job->entry()->deliveries() <= id % 3) return;
  attempt([&] { job->complete(); }, [&] { history_.may_be_gone(id); });
  history_.was_received(id);
}

void Workload::read(unsigned turn) {
  const bool aims_at_take = turn % 2 == 0;
  const Id id = aims_at_take ? taking_ : putting_;
  const Filter filter("id = ?", id);
  const std::array<std::function<bool()>, 4> ways_to_look{
      [&] { return facts_.get(id).has_value(); }, [&] { return facts_.count(filter) > 0; },
      [&] { return facts_.query(filter).next().has_value(); },
      [&] { return facts_.get_any(filter).has_value(); }};
  if (ways_to_look.at(turn / 2 % ways_to_look.size())()) {
    history_.exists(id);
  } else if (aims_at_take && id != 0) {
    history_.is_gone(id);
  }
  if (const std::optional<Entry> counter = counters_.get(turn % counter_count)) {
    history_.counted(id_of(counter), counter->tuple().get<Id>("count"), counter->version());
  }
}

void Workload::browse() {
  // One that has failed is of no more use.
  std::optional<Browser> browser = std::exchange(browser_, std::nullopt);
  if (!browser) browser = facts_.get_browser({}, {.scope = TimeScope::new_entries});
  if (const std::optional<Entry> entry = browser->next(short_wait)) history_.exists(*entry);
  browser_ = std::move(browser);
}

void Workload::listen() {
  const std::optional<Event> event = events_.next(short_wait);
  if (!event) return;
  went_stale_ |= event->kind == EventKind::stale;
  if (!went_stale_) mirror_.apply(*event);
  if (event->kind == EventKind::initial || event->kind == EventKind::put) {
    history_.exists(event->entry);
  } else if (event->kind == EventKind::take) {
    history_.is_gone(id_of(event->entry));
  }
}

}  // namespace tuplegrid::test
