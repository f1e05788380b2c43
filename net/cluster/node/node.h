#pragma once

#include "net/cluster/node/commits.h"
#include "net/cluster/node/inflow.h"
#include "net/cluster/node/intents.h"
#include "net/cluster/node/leadership.h"
#include "net/cluster/node/outflow.h"
#include "net/cluster/node/reception.h"
#include "net/protocol/link.h"

namespace tuplegrid::net {

/// What makes a shard part of a cluster. The shard owns it as its committer, and like the shard it
/// has no thread, socket or clock. Every call is made within the shard, and followed by its
/// `settle`.
///
/// The gate opens for a commit once it is synced here and safe on every backup that it concerns.
/// A reply that wrote nothing needs the backups' leases instead, or else a commit of its own.
class Node final : public Replicator, Reception::Desk {
 public:
  struct Options {
    NodeName name;
    DataId data = 0;
    std::size_t shard_count = 1;
    /// What the latest changes may take, which listeners resume from.
    std::size_t history_bytes = std::size_t{64} << 20;
  };

  /// `journal` is null if the member has no folder. If its disk fails it must keep every commit.
  Node(const Options& options, NodeHost& host, std::unique_ptr<Committer> journal);

  void adopt(std::shared_ptr<const Topology> topology);
  void add_wishes(Wishes& wishes);

  /// From now on it answers nobody.
  void stop();

  /// A message from another node. Throws `protocol`.
  void receive(std::string_view message);

  /// See `NodeHost::administer`.
  void answer(engine::Origin origin, const Answer& answer);

  /// Takes any request but `hello`.
  void on_request(engine::SessionId session, Line& line, const Request& request) override;

 private:
  void attach(Shard& shard) override;
  void submit(Commit& commit) override;
  void record(const engine::Change& change) override {
    changed_.set(change.partition);
    outflow_.record(change);
    if (change.origin.request == 0) record_if_ended(change.partition, change.origin.session);
  }
  void record_lock(engine::SpaceId space, const engine::KeyRef& key,
                   const engine::LockState& lock) override {
    unmarked_.set(lock.partition);
    outflow_.record_lock(space, key, lock);
  }
  void record_result(engine::PartitionId partition, engine::Origin origin, std::uint16_t index,
                     std::string_view outcome) override;
  std::optional<std::string_view> result(engine::Origin origin,
                                         std::uint16_t index) const override {
    return context_.results.find(origin, index);
  }
  bool serves(engine::PartitionId partition, engine::Epoch epoch) const override {
    return leadership_.leading()[partition] && leadership_.epoch(partition) <= epoch;
  }
  Ticket confirmation() override;
  void on_closed(Line& line) override { reception_.on_closed(line); }
  void on_session_end(engine::SessionId session, bool is_orderly) override;
  void on_synced(Ticket ticket) override;
  void on_disk_news() override { context_.host.stir_agent(); }

  bool must_wait(engine::SessionId session, const Request& request,
                 std::uint64_t arrival) const override;
  std::uint64_t moment() const override { return intents_.count(); }
  void serve(const Sender& sender, const Request& request) override;
  void dispatch(const Sender& sender, const Request& request);
  void pause(engine::Origin origin, bool is_wanted);
  void answer_pauses();

  void record_if_ended(engine::PartitionId partition, engine::SessionId session);
  void adopt_catalog();
  void shift();
  void lead(const engine::PartitionSet& partitions);
  void confirm_with_open_commit();
  void mark_positions();
  void mark(const engine::PartitionSet& partitions, Version position);
  void open_gate();
  void release_drained();
  void tick();

  NodeContext context_;
  std::size_t history_bytes_;
  std::unique_ptr<Committer> journal_;
  Leadership leadership_{context_};
  Outflow outflow_{context_};
  Inflow inflow_{context_};
  Reception reception_{context_, *this};
  BallotBox ballots_{context_};
  Intents intents_{context_, ballots_};
  Commits commits_{context_, ballots_, [this](engine::Origin origin, const Reply& reply) {
                     reception_.answer(origin, reply);
                   }};

  bool has_stopped_ = false;
  /// In the open commit: those with a change, and those with a result or a lock.
  engine::PartitionSet changed_;
  engine::PartitionSet unmarked_;
  Ticket submitted_ = 0;
  std::deque<Ticket> unsynced_;
  /// No reply goes before this commit.
  Ticket confirming_ = 0;
  engine::Time renewed_at_{};
  Ticket waited_for_ = 0;
  std::size_t ticks_to_report_ = 0;
  Version reported_ = 0;

  /// The sessions that hold the others back for a backup.
  struct Pause {
    /// 0 once it is answered.
    std::uint64_t request;
    unsigned ticks = 0;
  };
  std::map<engine::SessionId, Pause> pauses_;

  Job ticking_{[this] { tick(); }};
  Job releasing_{[this] { release_drained(); }};
  Job shifting_{[this] { shift(); }};
  Job admitting_{[this] { reception_.admit_waiting(); }};
};

}  // namespace tuplegrid::net
