#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include <memory>

#include "net/shard/checkpoint.h"
#include "net/shard/handle.h"
#include "net/shard/key_requests.h"
#include "net/shard/listener_handle.h"

namespace tuplegrid::net {

struct ShardOptions {
  std::size_t listener_budget_bytes = 0;
};

/// Who sent a request.
struct Sender {
  engine::SessionId session = 0;
  /// Null if no reply is wanted.
  ReplySink* sink = nullptr;
  /// Whether the request was made in this process, by code that has checked it already.
  bool trusted = false;
};

/// Some partitions of every space, and all that follows them. It has no thread, socket or clock:
/// its driver makes one call at a time, ends each with `settle`, and calls `run_due` when
/// `next_due` says. A reply may come during its request or during any later call.
class Shard {
 public:
  Shard(std::unique_ptr<engine::Store> store, const ShardOptions& options, const Clock& clock,
        std::unique_ptr<Committer> committer);
  ~Shard();

  /// Takes any request but `hello` and those that change or look up definitions.
  void handle(const Sender& sender, const Request& request);

  /// A new space or a new version of one, and the end of one.
  void define(const std::shared_ptr<const engine::Schema>& schema);
  void drop(engine::SpaceId id);

  /// Opens the session's handles for a backup. Appends the store's outline, and gives the ids of
  /// the spaces that have a handle.
  std::vector<engine::SpaceId> start_backup(engine::SessionId session, engine::Buffer& outline);

  /// Replies once every write that such a reply could reveal is committed.
  void reply(const Sender& sender, const Request& request, Reply reply);

  /// Nothing more goes to the sink, and what waited to be delivered there takes nothing.
  void forget(engine::SessionId session, const ReplySink& sink);

  void committed(Ticket ticket);

  /// Returns to the committed state, and refuses writes to durable spaces until `resume`.
  void commit_failed(const Error& why);
  void require_writable() const {
    if (const std::optional<Error>& failure = ledger_.failure()) throw Error(*failure);
  }
  void resume() { ledger_.resume(); }

  void start_checkpoint() { checkpoint_.emplace(ledger_, scheduler_); }

  /// About what a checkpoint would write.
  std::uint64_t durable_bytes() const;

  /// Serves those whom the last writes concern, and starts the commit of those writes.
  void settle() {
    scheduler_.run_soon();
    ledger_.submit();
  }

  void run_due() { scheduler_.run_due(); }
  engine::Time next_due() const { return scheduler_.next_due(); }

 private:
  struct Space;
  struct Session;

  void dispatch(const Sender& sender, const Request& request);
  void dispatch(Space& space, Session& session, const Sender& sender, const Request& request);
  std::unique_ptr<Handle> open_handle(Space& space, Session& session, const Request& request);
  void list_spaces(const Sender& sender, const Request& request);
  std::vector<Handle*> handles_on(const Space& space) const;
  Ticket write_definition(const engine::Effect& effect);

  void open_session(engine::SessionId id, Duration timeout);
  void check_silence(engine::SessionId id);
  void end_session(engine::SessionId id, const Error& why);

  Scheduler scheduler_;
  Ledger ledger_;
  ListenerBudget listener_budget_;
  std::optional<Checkpoint> checkpoint_;
  absl::btree_map<engine::SpaceId, std::unique_ptr<Space>> spaces_;
  absl::flat_hash_map<engine::SessionId, std::unique_ptr<Session>> sessions_;
};

}  // namespace tuplegrid::net
