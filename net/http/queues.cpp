// Taking and locking by filter, and what ends a lock.

#include "net/http/routes.h"

namespace tuplegrid::http {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t max_limit = 1000;

// No session ends when an HTTP client dies, so each of its locks has a lease.
Duration read_lease(const Call& call) {
  return call.options.milliseconds("lease_ms", 1ms, 24h).value_or(30s);
}

/// One call of the browser, which ends with nothing taken if the client leaves meanwhile.
template <class Item>
std::vector<Item> fetch(const Call& call, BasicBrowser<Item> browser) {
  const std::stop_callback on_departure(call.exchange->departure(), [&] { browser.close(); });
  return browser.next_batch(call.options.count("limit", 1, max_limit).value_or(1), call.timeout());
}

void take(const Call& call) {
  const BrowserOptions options{.order_by = call.options.text("order_by")};
  const auto entries = fetch(call, call.space().take_browser(call.options.filter(), options));
  call.answer({{"entries", json_array(entries, describe_entry)}});
}

void lock(const Call& call) {
  const Duration lease = read_lease(call);
  const BrowserOptions options{.order_by = call.options.text("order_by"), .lease = lease};
  std::vector<Tuple> jobs;
  for (Lock& held : fetch(call, call.space().lock_browser(call.options.filter(), options))) {
    if (call.exchange->departure().stop_requested()) {
      held.release();
      continue;
    }
    Tuple& job = jobs.emplace_back(describe_entry(*held.entry()));
    job.set("token", held.token());
    job.set("lock", call.session->locks.keep(std::move(held), lease));
  }
  call.answer({{"entries", json_array(jobs)}});
}

void end_lock(const Call& call, const std::function<void(Lock&)>& step) {
  call.session->locks.end(call.subject(), step);
  call.answer_nothing();
}

}  // namespace

void take_entries(const Call& call) { call.run_where_it_may_wait(take); }
void lock_entries(const Call& call) { call.run_where_it_may_wait(lock); }

void complete_lock(const Call& call) {
  const auto tuples = call.options.value("tuples", Type::json);
  const std::string name = call.options.text("space");
  if (name.empty() == tuples.has_value()) refuse_argument("give both space and tuples, or neither");
  if (!tuples) return end_lock(call, &Lock::complete);

  const Space results = call.grid().space(name);
  const Definition definition = results.definition();
  Transaction transaction = call.grid().transaction();
  for (const std::string_view json : json_elements(tuples->view().bytes(), "tuples")) {
    transaction.put(results, from_json(json, definition));
  }
  end_lock(call, [&](Lock& held) {
    transaction.complete(held);
    transaction.commit();
  });
}

void fail_lock(const Call& call) {
  end_lock(call,
           [&](Lock& held) { held.fail(call.options.text("reason", "no reason was given")); });
}

void release_lock(const Call& call) {
  const Duration delay = call.options.milliseconds("delay_ms").value_or(no_wait);
  end_lock(call, [&](Lock& held) { held.release(delay); });
}

void extend_lock(const Call& call) {
  call.session->locks.extend(call.subject(), read_lease(call));
  call.answer_nothing();
}

void redrive_letters(const Call& call) {
  call.answer({{"count", call.grid().redrive(call.subject(), call.options.filter())}});
}

}  // namespace tuplegrid::http
