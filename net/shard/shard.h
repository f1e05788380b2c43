#pragma once

#include <absl/container/btree_map.h>

#include <memory>

#include "net/shard/checkpoint.h"
#include "net/shard/participant.h"
#include "net/shard/sessions.h"
#include "net/shard/space/space_desk.h"
#include "tuplegrid/statistics.h"

namespace tuplegrid::net {

struct ShardOptions {
  /// Random, and the same for as long as the data lasts.
  std::uint64_t grid = 0;
  std::size_t listener_budget_bytes = 0;
  std::shared_ptr<MemoryBudget> memory = std::make_shared<MemoryBudget>();
  std::size_t max_tuple_bytes = default_max_tuple_bytes;
  std::size_t max_subscriptions = SIZE_MAX;
};

/// Who sent a request.
struct Sender {
  engine::SessionId session = 0;
  /// Null if no reply is wanted.
  ReplySink* sink = nullptr;
  /// The connection that it came by. Null if it was made in this process, by code that has checked
  /// it already and will never send it again.
  Line* line = nullptr;
  const Login* login = nullptr;

  /// For when no shard can answer.
  void refuse(const Request& request, const Error& why) const {
    if (sink != nullptr)
      sink->deliver({.number = request.number, .error = why.code(), .body = why.what()});
  }
};

/// Some partitions of every space, and all that follows them. It has no thread, socket or clock:
/// its driver makes one call at a time, ends each with `settle`, and calls `run_due` when
/// `next_due` says. A reply may come during its request or during any later call.
class Shard {
 public:
  Shard(std::unique_ptr<engine::Store> store, const ShardOptions& options, const Clock& clock,
        std::unique_ptr<Committer> committer);
  ~Shard();

  /// The first step for a request that came by a line: it sets the sender's sink. False if there is
  /// nothing more to do, above all because the request has been here before.
  bool admit(Sender& sender, const Request& request);

  /// The next step where the sender has a login. False if it has refused the request.
  bool permit(const Sender& sender, const Request& request);

  /// Takes any request but those that concern all shards, from `create` to `commit`.
  void handle(const Sender& sender, const Request& request);

  /// Replies once the definitions so far are committed, or all writes so far.
  void reply(const Sender& sender, const Request& request, Reply reply,
             bool after_all_writes = false);

  /// Nothing more goes to the line, and those who waited there are passed over until they return.
  void close(Line& line);

  /// A new space or a new version of one, and the end of one.
  void define(const std::shared_ptr<const engine::Schema>& schema);
  void drop(engine::SpaceId id);

  /// Throws `session_lost`, or `no_such_space` if the request is for another grid.
  void require_current(const Sender& sender, const Request& request);

  /// This shard's part in a transaction. Throws if a step's space is gone, or if it is malformed
  /// and isn't `trusted`.
  Participant participant(engine::Origin origin, std::span<const Step> steps, bool trusted);
  void begin_bundle(int bundle) { ledger_.begin_bundle(bundle); }

  /// Opens the session's handles for a backup. Appends the store's outline, and gives the ids of
  /// the spaces that have a handle.
  std::vector<engine::SpaceId> start_backup(engine::SessionId session,
                                            const engine::PartitionSet& partitions,
                                            engine::Buffer& outline);

  /// The body of the reply to `backup`. `start` calls `start_backup`.
  static engine::Buffer describe_backup(
      const std::function<std::vector<engine::SpaceId>(engine::Buffer& outline)>& start);

  void committed(Ticket ticket);

  /// Returns to the committed state, and refuses writes to durable spaces until `resume`.
  void commit_failed(const Error& why);
  void resume();
  void require_writable() const {
    if (const Error* failure = ledger_.write_failure()) throw Error(*failure);
  }

  void start_checkpoint() { checkpoint_.emplace(ledger_, scheduler_); }

  /// About what a checkpoint would write.
  std::uint64_t durable_bytes() const;

  void measure(Statistics& totals) const;

  /// One step of a pass over all entries, for `Statistics::oldest_ready`. False at its end.
  struct AgeCursor {
    engine::SpaceId space = 0;
    engine::RowId row = 0;
  };
  bool measure_ages(Statistics& totals, AgeCursor& cursor) const;

  /// Serves those whom the last writes concern, and starts the commit of those writes.
  void settle() {
    scheduler_.run_soon();
    memory_.report();
    ledger_.submit();
  }

  // For the Replicator of a shard in a cluster.
  Replicator* replicator() const { return ledger_.replicator(); }
  Ledger& ledger() { return ledger_; }
  Scheduler& scheduler() { return scheduler_; }
  Sessions& sessions() { return sessions_; }
  bool is_full() { return !memory_.has_room(0); }
  void set_grid(std::uint64_t grid) { grid_ = grid; }
  void open_gate(Ticket ticket);

  /// From now on it leads these partitions, with versions above `least`.
  void lead(const engine::PartitionSet& partitions, Version least);

  /// Ends the session's handles and waits, and nothing that it holds.
  void interrupt(engine::SessionId session);

  /// Ends the locks and the ephemeral entries whose sessions are gone.
  void end_orphans(const Error& why);

  /// Also moves the entries that have had their last delivery, with this reason.
  void link_dead_letters(std::string_view reason);

  void run_due() { scheduler_.run_due(); }
  engine::Time next_due() const { return scheduler_.next_due(); }

 private:
  void dispatch(const Sender& sender, const Request& request);
  SpaceDesk& desk_for(engine::SpaceId id) const;
  void list_spaces(const Sender& sender, const Request& request);
  void add_desk(engine::SpaceId id, Ticket defined);

  std::uint64_t grid_;
  std::size_t max_tuple_bytes_;
  std::size_t max_subscriptions_;
  Scheduler scheduler_;
  Ledger ledger_;
  MemoryShare memory_;
  ListenerBudget listener_budget_;
  std::optional<Checkpoint> checkpoint_;
  absl::btree_map<engine::SpaceId, std::unique_ptr<SpaceDesk>> desks_;
  Sessions sessions_;
  std::uint64_t requests_ = 0;
  Histogram request_work_;
};

}  // namespace tuplegrid::net
