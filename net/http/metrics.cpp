// What operators ask: /metrics in Prometheus's text format.

#include "net/http/metrics.h"

#include <absl/strings/str_replace.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

#include "net/http/routes.h"

namespace tuplegrid::http {
namespace {

double seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

std::string label(std::string_view name, std::string_view value) {
  const std::string escaped =
      absl::StrReplaceAll(std::string(value), {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}});
  return fmt::format("{}=\"{}\"", name, escaped);
}

/// Each family is started, and then given its samples.
class Exposition {
 public:
  Exposition& gauge(std::string_view name, std::string_view help) {
    return start("gauge", name, help);
  }
  Exposition& counter(std::string_view name, std::string_view help) {
    return start("counter", name, help);
  }
  Exposition& histogram(std::string_view name, std::string_view help) {
    return start("histogram", name, help);
  }

  void add(auto value, std::string_view labels = {}) { add_line("", labels, value); }

  void add(const Histogram& histogram, std::string_view labels = {}) {
    std::uint64_t count = 0;
    for (std::size_t at = 0; at < histogram.counts.size(); ++at) {
      count += histogram.counts[at];
      const std::string bound =
          at < Histogram::bounds.size() ? fmt::to_string(seconds(Histogram::bounds[at])) : "+Inf";
      add_line("_bucket", fmt::format("{}{}le=\"{}\"", labels, labels.empty() ? "" : ",", bound),
               count);
    }
    add_line("_sum", labels, seconds(histogram.sum));
    add_line("_count", labels, count);
  }

  std::string text() && { return std::move(text_); }

 private:
  Exposition& start(std::string_view type, std::string_view name, std::string_view help) {
    name_ = name;
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
    return *this;
  }

  void add_line(std::string_view suffix, std::string_view labels, auto value) {
    text_ += labels.empty() ? fmt::format("{}{} {}\n", name_, suffix, value)
                            : fmt::format("{}{}{{{}}} {}\n", name_, suffix, labels, value);
  }

  std::string text_;
  std::string_view name_;
};

void add_spaces(Exposition& out, const std::vector<SpaceInfo>& spaces) {
  const auto add_each = [&](std::uint64_t SpaceInfo::* count) {
    for (const SpaceInfo& space : spaces) {
      out.add(space.*count, label("space", space.definition.name));
    }
  };
  out.gauge("tuplegrid_space_entries", "Entries in the space.");
  add_each(&SpaceInfo::entries);
  out.gauge("tuplegrid_space_bytes", "What the space's entries and indexes take.");
  add_each(&SpaceInfo::bytes);
  out.counter("tuplegrid_space_changes_total", "Puts, takes, locks and other changes.");
  add_each(&SpaceInfo::changes);

  std::map<std::string_view, std::uint64_t> entries;
  for (const SpaceInfo& space : spaces) entries[space.definition.name] = space.entries;
  out.gauge("tuplegrid_space_jobs", "Entries by state. Dead ones are in the dead-letter space.");
  for (const SpaceInfo& space : spaces) {
    const std::pair<std::string_view, std::uint64_t> states[] = {
        {"ready", space.ready},
        {"delayed", space.delayed},
        {"locked", space.locked},
        {"undeliverable", space.undeliverable},
        {"dead", entries[space.definition.options.dead_letter]}};
    for (const auto& [state, count] : states) {
      out.add(count, label("space", space.definition.name) + ',' + label("state", state));
    }
  }
}

void add_member(Exposition& out, const Statistics& member) {
  out.gauge("tuplegrid_space_oldest_ready_age_seconds",
            "Time since the put of the oldest entry on this member that could be taken.");
  for (const auto& [space, age] : member.oldest_ready) out.add(seconds(age), label("space", space));
  out.counter("tuplegrid_requests_total", "Requests to this member's shards.").add(member.requests);
  out.histogram("tuplegrid_request_work_seconds", "A shard's work on a request, for a sample.")
      .add(member.request_work);
  out.gauge("tuplegrid_memory_bytes", "What entries and indexes take.").add(member.memory_bytes);
  out.gauge("tuplegrid_memory_limit_bytes", "What they may take.").add(member.memory_limit_bytes);
  out.gauge("tuplegrid_listener_backlog_bytes", "Events that wait for listeners that are behind.")
      .add(member.listener_backlog_bytes);
  if (!member.journal) return;
  out.counter("tuplegrid_journal_written_bytes_total", "Records written to the journal.")
      .add(member.journal->written_bytes);
  out.histogram("tuplegrid_journal_sync_seconds", "Writing and syncing one group of commits.")
      .add(member.journal->syncs);
  out.gauge("tuplegrid_journal_failed", "1 while the disk is full or failing.")
      .add(member.disk_failure ? 1 : 0);
}

void add_replication(Exposition& out, const GridStatus& status) {
  const auto add_each = [&](auto GroupStatus::* count) {
    for (const GroupStatus& group : status.groups)
      out.add(group.*count, label("group", group.name));
  };
  out.gauge("tuplegrid_group_seeders", "Members that hold the group's partitions.");
  add_each(&GroupStatus::seeders);
  out.gauge("tuplegrid_group_wanted_backups", "Backups that each partition should have.");
  add_each(&GroupStatus::backups);
  out.gauge("tuplegrid_group_partitions_without_backup", "Partitions that lack a backup.");
  add_each(&GroupStatus::without_backup);
  out.gauge("tuplegrid_group_partitions_in_transfer", "Partitions that are being copied.");
  add_each(&GroupStatus::in_transfer);
  out.gauge("tuplegrid_group_partitions_unavailable", "Partitions with no copy that serves.");
  add_each(&GroupStatus::unavailable);
  out.gauge("tuplegrid_member_partitions", "Partitions that a member leads or backs up.");
  for (const MemberInfo& member : status.members) {
    if (member.is_client) continue;
    const std::string name = label(
        "member", member.address.empty() ? fmt::format("{:016x}", member.id) : member.address);
    out.add(member.primaries, name + ',' + label("role", "primary"));
    out.add(member.backups, name + ',' + label("role", "backup"));
  }
  out.gauge("tuplegrid_coordination_failed", "1 while this member can't use etcd.")
      .add(status.trouble.empty() ? 0 : 1);
}

// A member's own figures are wanted most when others can't be reached.
void add_grid(Exposition& out, const Grid& grid) {
  bool has_failed = false;
  try {
    const GridStatus status = grid.status();
    add_replication(out, status);
    require_every_partition(status);
    add_spaces(out, grid.spaces());
  } catch (const Error&) {
    has_failed = true;
  }
  out.gauge("tuplegrid_grid_unreachable", "1 if figures of the whole grid are missing here.")
      .add(has_failed ? 1 : 0);
}

void add_gateway(Exposition& out, const Services& services) {
  const Traffic::Totals traffic = services.traffic.totals();
  const auto labels_of = [](const auto& route) {
    return label("method", route.first) + ',' + label("route", route.second);
  };
  out.counter("tuplegrid_http_requests_total", "HTTP requests that were answered.");
  for (const auto& [route, totals] : traffic.routes) {
    for (const auto& [status, count] : totals.by_status) {
      out.add(count, fmt::format("{},status=\"{}\"", labels_of(route), status));
    }
  }
  out.histogram("tuplegrid_http_request_seconds", "From a request to the start of its response.");
  for (const auto& [route, totals] : traffic.routes) out.add(totals.latency, labels_of(route));
  out.histogram("tuplegrid_http_event_lag_seconds",
                "From a stream's having events to its socket's taking them.")
      .add(traffic.event_lag);
  out.gauge("tuplegrid_http_connections", "Open HTTP connections.")
      .add(services.transport.connections());
  out.gauge("tuplegrid_http_event_streams", "Streams, with those that wait to be resumed.")
      .add(services.streams.size());
  out.gauge("tuplegrid_http_waiting_requests", "Gets, takes and locks that wait for an entry.")
      .add(services.waiters.unfinished());
}

void add_process(Exposition& out) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const auto in_seconds = [](timeval time) { return time.tv_sec + 1e-6 * time.tv_usec; };
  out.counter("process_cpu_seconds_total", "User and system time of the process.")
      .add(in_seconds(usage.ru_utime) + in_seconds(usage.ru_stime));
  std::uint64_t mapped_pages = 0;
  std::uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  out.gauge("process_resident_memory_bytes", "Memory that the process holds.")
      .add(resident_pages * sysconf(_SC_PAGESIZE));
}

}  // namespace

void Traffic::follow(Exchange& exchange, std::string_view method, std::string_view path) {
  using Clock = std::chrono::steady_clock;
  exchange.on_response = [this, method, path, start = Clock::now()](std::uint16_t status) {
    const std::lock_guard lock(mutex_);
    OfRoute& route = totals_.routes[{method, path}];
    ++route.by_status[status];
    route.latency.add(Clock::now() - start);
  };
}

void Traffic::note_event_lag(Duration lag) {
  const std::lock_guard lock(mutex_);
  totals_.event_lag.add(lag);
}

Traffic::Totals Traffic::totals() const {
  const std::lock_guard lock(mutex_);
  return totals_;
}

// They name every space, and no call of the grid stands between them and the user.
void report_metrics(const Call& call) {
  if (const std::optional<User>& user = call.session->user; user && !user->may(Right::read, "*")) {
    throw Error(ErrorCode::denied,
                fmt::format("metrics need the right to read *, which {} lacks", user->name));
  }
  Exposition out;
  add_grid(out, call.grid());
  add_member(out, call.services.server.statistics());
  add_gateway(out, call.services);
  add_process(out);
  call.exchange->respond({200, std::move(out).text(), "text/plain; version=0.0.4; charset=utf-8"});
}

}  // namespace tuplegrid::http
