#include "net/member/member.h"

#include <fmt/format.h>

#include <list>
#include <thread>

#include "net/member/coordinator.h"
#include "net/member/memory_limit.h"
#include "net/protocol/link.h"

namespace tuplegrid::net {
namespace {

constexpr std::size_t max_shards = 256;

std::vector<std::unique_ptr<engine::Store>> make_stores(std::size_t count, bool lead) {
  if (count < 1 || count > max_shards) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("the number of threads is 1 to {}, not {}", max_shards, count));
  }
  std::vector<std::unique_ptr<engine::Store>> stores;
  for (const Route::Leg& leg : Route::even(count)->legs)
    stores.push_back(
        std::make_unique<engine::Store>(lead ? leg.partitions : engine::PartitionSet()));
  return stores;
}

}  // namespace

std::shared_ptr<Member> Member::start(const MemberSetup& setup) {
  auto member = std::make_shared<Member>(setup);
  const std::shared_ptr<void> running(nullptr, [member](void*) { member->stop(); });
  return {running, member.get()};
}

Member::Member(const MemberSetup& setup)
    : max_tuple_bytes_(setup.options.max_tuple_bytes),
      info_{.id = random_id(),
            .address = setup.address,
            .groups = {std::string(default_group)},
            .primaries = engine::partition_count},
      on_shutdown_(setup.on_shutdown) {
  const MemberOptions& options = setup.options;
  if (max_tuple_bytes_ < 1024 || max_tuple_bytes_ > tuplegrid::max_tuple_bytes)
    throw Error(ErrorCode::invalid_argument, "the limit of a tuple is from 1 KiB to 512 MiB");
  if (options.max_subscriptions == 0)
    throw Error(ErrorCode::invalid_argument, "the limit of subscriptions is at least 1");
  std::vector<std::unique_ptr<engine::Store>> stores =
      make_stores(options.threads, !setup.make_replicator);
  CommitterFactory make_committer = setup.make_committer;
  if (setup.journal) {
    if (std::error_code ignored;
        !setup.make_replicator && exists(setup.journal->folder / engine::cluster_file, ignored)) {
      throw Error(
          ErrorCode::invalid_argument,
          fmt::format("{} has only one member's share of a cluster, and opens only as that member",
                      setup.journal->folder.string()));
    }
    auto journal = std::make_shared<JournalThread>(*setup.journal, stores, options.on_recovery);
    grid_ = journal->grid();
    journal_ = journal;
    make_committer = [journal](ShardThread& shard) { return journal->attach(shard); };
  }
  if (setup.make_replicator) {
    make_committer = [&, make_journal = std::move(make_committer)](ShardThread& shard) {
      return setup.make_replicator(shard, shards_.size(), grid_,
                                   make_journal ? make_journal(shard) : nullptr);
    };
  }
  catalog_.emplace(*stores[0]);
  const ShardOptions shard{grid_, options.listener_budget_bytes / options.threads, setup.memory,
                           max_tuple_bytes_, options.max_subscriptions};
  shard.memory->limit_bytes =
      options.max_memory_bytes ? *options.max_memory_bytes : default_memory_limit();
  for (auto& store : stores) {
    shards_.push_back(
        std::make_unique<ShardThread>(std::move(store), shard, setup.poll, make_committer));
  }
  if (!setup.make_replicator) shards_[0]->enter()->sessions().roster().add(info_);
}

void Member::stop() {
  for (const auto& shard : shards_) shard->stop();
}

void Member::submit(ShardId shard, Sender sender, const Request& request) {
  {
    const ShardThread::Visit visit = shards_[shard]->enter();
    if (!visit) return sender.refuse(request, grid_closed());
    if (Replicator* const node = visit->replicator())
      return node->on_request(sender.session, *sender.line, request);
    if (sender.line != nullptr && !visit->admit(sender, request)) return;
    if (sender.login != nullptr && !visit->permit(sender, request)) return;
    if (request.verb < Verb::create || request.verb > Verb::commit)
      return visit->handle(sender, request);
  }
  request.verb == Verb::commit ? coordinate(*this, shard, sender, request)
                               : administer(shard, sender, request);
}

void Member::end_revoked_sessions() const {
  for (const auto& thread : shards_) {
    if (const auto shard = thread->enter()) shard->sessions().end_revoked();
  }
}

void Member::measure(Statistics& totals, const StatisticsOptions& options) const {
  if (const auto journal = journal_.lock()) {
    const JournalStatistics own = journal->statistics();
    JournalStatistics& sum = totals.journal ? *totals.journal : totals.journal.emplace();
    sum.written_bytes += own.written_bytes;
    sum.syncs.add(own.syncs);
  }
  for (const auto& shard : shards_) {
    if (const auto visit = shard->enter()) visit->measure(totals);
    for (Shard::AgeCursor cursor; options.ages; std::this_thread::yield()) {
      const auto visit = shard->enter();
      if (!visit || !visit->measure_ages(totals, cursor)) break;
    }
  }
}

void Member::administer(ShardId shard, const Sender& sender, const Request& request) {
  Answer answer;
  try {
    if (request.verb == Verb::backup) {
      answer.body = start_backup(sender.session);
    } else if (request.verb == Verb::status) {
      answer.body = encode_status(
          {{info_},
           {{.name = info_.groups[0], .seeders = 1, .without_backup = engine::partition_count}}});
    } else if (request.verb > Verb::status) {
      throw Error(ErrorCode::invalid_argument, "this grid is no cluster");
    } else if (request.verb != Verb::shut_down) {
      answer.definition = change_catalog(request);
    } else if (!on_shutdown_) {
      throw ends_with_its_program();
    }
  } catch (const Error& error) {
    answer.error = error;
  }
  if (const ShardThread::Visit visit = shards_[shard]->enter()) {
    visit->reply(
        sender, request,
        answer.error
            ? Reply::of(*answer.error)
            : Reply{.count = grid_, .body = answer.body.view(), .definition = answer.definition},
        request.verb == Verb::shut_down);
  } else {
    sender.refuse(request, grid_closed());
  }
  if (request.verb == Verb::shut_down && on_shutdown_) on_shutdown_();
}

// All shards change at one instant, so no client learns of a definition that some shard lacks.
template <class Change>
void Member::in_all_shards(Change change) {
  std::list<ShardThread::Visit> visits;
  for (const auto& shard : shards_) {
    if (!visits.emplace_back(*shard)) throw grid_closed();
  }
  for (const ShardThread::Visit& visit : visits) change(visit);
  // Each commit is submitted before any shard goes on, so the journal has them side by side.
  for (const ShardThread::Visit& visit : visits) visit->settle();
}

std::string Member::change_catalog(const Request& request) {
  const std::lock_guard lock(catalog_mutex_);
  try {
    const auto shard = shards_[0]->enter();
    if (shard && request.verb != Verb::lookup) shard->require_writable();
  } catch (const Error&) {
    // A program that begins by creating the spaces that it has must still be able to read them.
    if (request.verb != Verb::create) throw;
    if (!Catalog(catalog_.value()).handle(request.verb, request.body).changes_nothing()) throw;
  }
  const Catalog::Amendment amendment = catalog_->handle(request.verb, request.body);
  if (amendment.changes_nothing()) return amendment.definition;
  in_all_shards([&](const auto& shard) {
    if (amendment.dropped) shard->drop(*amendment.dropped);
    for (const Catalog::SchemaPointer& schema : amendment.defined) shard->define(schema);
  });
  return amendment.definition;
}

engine::Buffer Member::start_backup(engine::SessionId session) {
  return Shard::describe_backup([&](engine::Buffer& outline) {
    std::vector<engine::SpaceId> spaces;
    in_all_shards([&](const auto& shard) {
      spaces = shard->start_backup(session, engine::all_partitions, outline);
    });
    return spaces;
  });
}

}  // namespace tuplegrid::net
