// The registry's calls as requests to etcd. etcd ignores a field that it doesn't know, so that a
// misspelt guard would always hold: each request here has a test that it must fail.

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "net/cluster/etcd/gateway.h"
#include "net/cluster/etcd/settings.h"
#include "net/cluster/records.h"

namespace tuplegrid::net::etcd {
namespace {

using namespace std::chrono_literals;

/// Leaves time to ask another member before the lease ends.
constexpr auto renewal_timeout = 1s;
/// A watch can lose an event, or its connection, with no sign of it. So each is replaced soon.
constexpr auto life_of_a_watch = 10s;
constexpr auto pause_between_watches = 250ms;

constexpr Registry::Revision revisions_between_compactions = 16;

/// etcd reads a range that ends at a zero byte as having no end.
const std::string zero_byte(1, '\0');

std::string end_of(std::string prefix) {
  prefix.erase(prefix.find_last_not_of('\xff') + 1);
  if (prefix.empty()) return zero_byte;
  ++prefix.back();
  return prefix;
}

std::string range_fields(const std::string& first, const std::string& end) {
  return fmt::format(R"("key":"{}","range_end":"{}")", absl::Base64Escape(first),
                     absl::Base64Escape(end));
}

std::string range_fields(const std::string& prefix) {
  return range_fields(prefix.empty() ? zero_byte : prefix, end_of(prefix));
}

std::string transaction_json(const Registry::Swap& swap, std::uint64_t lease) {
  std::vector<std::string> guards;
  for (const auto& [key, revision] : swap.guards) {
    guards.push_back(
        fmt::format(R"({{"key":"{}","target":"MOD","result":"EQUAL","mod_revision":"{}"}})",
                    absl::Base64Escape(key), revision));
  }
  std::vector<std::string> writes;
  for (const auto& [key, value, is_leased] : swap.writes) {
    writes.push_back(fmt::format(R"({{"request_put":{{"key":"{}","value":"{}","lease":"{}"}}}})",
                                 absl::Base64Escape(key), absl::Base64Escape(value),
                                 is_leased ? lease : 0));
  }
  return fmt::format(R"({{"compare":[{}],"success":[{}]}})", fmt::join(guards, ","),
                     fmt::join(writes, ","));
}

std::string lease_json(std::uint64_t lease) { return fmt::format(R"({{"ID":"{}"}})", lease); }

class EtcdRegistry final : public Registry {
 public:
  explicit EtcdRegistry(const EtcdOptions& options) : gateway_(options) {}

  void read(const std::string& prefix, std::function<void(Records, const Failure&)> done) override {
    soon([=, this] {
      gateway_.call({"kv/range", fmt::format("{{{}}}", range_fields(prefix))},
                    [done](Answer answer, const Failure& failure) {
                      done(std::move(answer.records), failure);
                    });
    });
  }

  void swap(const Swap& swap, std::function<void(bool, const Failure&)> done) override {
    soon([=, this] {
      if (lease_ == 0 && std::ranges::any_of(swap.writes, &Swap::Write::is_leased)) {
        return done(false, Error(ErrorCode::unavailable, "this member has no lease in etcd"));
      }
      // Sent twice, it could fail its own guards, and say that it had not swapped.
      gateway_.call({.path = "kv/txn", .json = transaction_json(swap, lease_), .may_repeat = false},
                    [this, done](const Answer& answer, const Failure& failure) {
                      if (answer.succeeded) compact_if_due(answer.revision);
                      done(answer.succeeded, failure);
                    });
    });
  }

  void keep_alive(std::function<void(const Failure&)> done) override {
    soon([=, this] { lease_ == 0 ? take_lease(done) : renew_lease(done); });
  }

  void resign(std::function<void(const Failure&)> done) override {
    soon([=, this] {
      if (lease_ == 0) return done({});
      gateway_.call({"lease/revoke", lease_json(std::exchange(lease_, 0))},
                    [done](const Answer& answer, const Failure& failure) {
                      done(answer.kind == Answer::Kind::not_found ? std::nullopt : failure);
                    });
    });
  }

  void watch(const std::string& prefix, std::function<void()> ring) override {
    soon([=, this] {
      watched_range_ = range_fields(prefix);
      ring_ = ring;
      open_watch();
    });
  }

 private:
  void soon(std::function<void()> task) { gateway_.run_after(0s, std::move(task)); }

  void take_lease(const std::function<void(const Failure&)>& done) {
    gateway_.call({"lease/grant", fmt::format(R"({{"TTL":{}}})", lease_seconds)},
                  [this, done](const Answer& answer, const Failure& failure) {
                    // Of two that were asked for at once, the first may have records by now.
                    if (lease_ == 0) lease_ = answer.lease;
                    done(failure);
                  });
  }

  void renew_lease(const std::function<void(const Failure&)>& done) {
    gateway_.call(
        {.path = "lease/keepalive", .json = lease_json(lease_), .timeout = renewal_timeout},
        [this, done, renewed = lease_](const Answer& answer, const Failure& failure) {
          if (failure || answer.lease_seconds > 0) return done(failure);
          if (lease_ == renewed) lease_ = 0;
          take_lease(done);
        });
  }

  /// By default etcd keeps every old value, until it is full and lets nothing fail over. No grid
  /// reads those. Another application might, and a compaction is for all keys, so there is none in
  /// an etcd that has other keys, or doesn't let this user see that it hasn't.
  void compact_if_due(Revision revision) {
    const Revision due = revision - revision % revisions_between_compactions;
    if (due == 0 || std::exchange(compacted_, due) == due) return;
    const std::string ours(root_of_keys);
    if_no_key(range_fields(zero_byte, ours), [=, this] {
      if_no_key(range_fields(end_of(ours), zero_byte), [=, this] {
        // It fails if another member came first.
        gateway_.call({"kv/compaction", fmt::format(R"({{"revision":"{}"}})", due)},
                      [](const Answer&, const Failure&) {});
      });
    });
  }

  void if_no_key(const std::string& range, std::function<void()> then) {
    gateway_.call({"kv/range", fmt::format(R"({{{},"limit":1,"keys_only":true}})", range)},
                  [then = std::move(then)](const Answer& answer, const Failure& failure) {
                    if (!failure && answer.records.empty()) then();
                  });
  }

  /// A call goes first, to find a member that works and a token that does. The first line of the
  /// watch then rings for whatever changed while there was none.
  void open_watch() {
    const auto open_another = [this] {
      gateway_.run_after(pause_between_watches, [this] { open_watch(); });
    };
    const auto on_line = [this](std::string_view line) {
      ring_();
      return watch_goes_on(line);
    };
    gateway_.call({"kv/range", fmt::format(R"({{{},"count_only":true}})", watched_range_)},
                  [=, this](const Answer&, const Failure& failure) {
                    if (failure) {
                      ring_();
                      return open_another();
                    }
                    gateway_.stream(
                        {.path = "watch",
                         .json = fmt::format(R"({{"create_request":{{{}}}}})", watched_range_),
                         .timeout = life_of_a_watch},
                        on_line, open_another);
                  });
  }

  // These belong to the gateway's thread, which ends before they do.
  std::uint64_t lease_ = 0;
  Revision compacted_ = 0;
  std::string watched_range_;
  std::function<void()> ring_;
  Gateway gateway_;
};

}  // namespace
}  // namespace tuplegrid::net::etcd

namespace tuplegrid {

Coordination Coordination::etcd(const EtcdOptions& options) {
  net::etcd::checked_urls(options);
  return Coordination([options] { return std::make_unique<net::etcd::EtcdRegistry>(options); });
}

}  // namespace tuplegrid
