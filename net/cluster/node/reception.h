#pragma once

#include <deque>

#include "net/cluster/node/context.h"

namespace tuplegrid::net {

/// A node's clients. A session has one line at a time, and nothing that was under way outlasts the
/// line: the client asks again, and the Results keep that from doing anything twice.
class Reception {
 public:
  class Desk {
   public:
    /// Whether the request can't be judged yet. The session's later ones wait behind it.
    /// `arrival` is what `moment` gave when it came.
    virtual bool must_wait(engine::SessionId session, const Request& request,
                           std::uint64_t arrival) const = 0;
    virtual std::uint64_t moment() const = 0;
    virtual void serve(const Sender& sender, const Request& request) = 0;

   protected:
    ~Desk() = default;
  };

  Reception(NodeContext& node, Desk& desk) : node_(node), desk_(desk) {}

  void receive(engine::SessionId session, Line& line, const Request& request);
  void on_closed(Line& line);
  void on_session_end(engine::SessionId session);

  bool has_waiting() const { return !waiting_.empty(); }

  /// Serves those that need wait no longer.
  void admit_waiting();

  /// Tells every client that there is a new table.
  void announce_table();

  /// Has every client connect anew and ask again.
  void hang_up_on_all(std::string_view why);

  /// Sends a last reply, if the session has a line, once all writes so far are committed.
  void answer(engine::Origin origin, Reply reply);

  /// The same at once, for what reveals no entry.
  void answer_at_once(engine::Origin origin, Reply reply);

  /// `is_gate_stuck` if no commit has passed since the last tick, though one waited.
  void tick(bool is_gate_stuck);

 private:
  struct Waiting {
    Request request;
    std::uint64_t arrival = 0;
    std::string body{request.body};
    std::string partitions{request.partitions};
  };
  struct Visitor {
    Line* line = nullptr;
    std::uint32_t generation = 0;
    std::deque<Waiting> waiting;
    /// Since none waited.
    std::size_t waiting_bytes = 0;
    unsigned waiting_ticks = 0;
  };

  void open(engine::SessionId session, Line& line, const Request& request);
  void hear(engine::SessionId session, Line& line, const Request& request);
  Line* line_of(engine::SessionId session) const;
  void hang_up(engine::SessionId session, Visitor& visitor);

  NodeContext& node_;
  Desk& desk_;
  std::map<engine::SessionId, Visitor> visitors_;
  absl::flat_hash_map<const Line*, engine::SessionId> sessions_;
  absl::btree_set<engine::SessionId> waiting_;
  unsigned stuck_ticks_ = 0;
};

}  // namespace tuplegrid::net
