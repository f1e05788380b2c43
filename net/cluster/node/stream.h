#pragma once

#include <deque>

#include "net/cluster/node/stream_format.h"

namespace tuplegrid::net {

/// The sending end of the messages to one backup. It keeps each until it is safe there, and sends
/// again what doesn't arrive.
class Stream {
 public:
  Stream(NodeContext& node, NodeName peer, std::uint64_t id);

  const NodeName& peer() const { return peer_; }

  /// Where to append the rest of a record.
  engine::Buffer& add(StreamRecord record) {
    touch();
    open_.put(record);
    return open_;
  }
  void add_result(engine::Origin origin, const Results::Result& result);
  void add_origin(engine::Origin origin);

  /// Has a message go with the open commit, even an empty one.
  void touch() {
    if (open_.empty()) open_.put(StreamHeader()), node_.ledger().open_commit();
  }

  /// Sends what was added since the last commit.
  void seal(Ticket ticket);

  /// False if it is for another stream.
  bool acknowledge(const Acknowledgement& acknowledgement);
  void tick();

  /// The earliest commit that isn't safe there, or the highest ticket.
  Ticket first_unsafe() const { return unsafe_.empty() ? UINT64_MAX : unsafe_.front().ticket; }
  std::size_t unsafe_bytes() const { return unsafe_bytes_ + open_.size(); }

  /// Until when the backup won't take over.
  engine::Time lease_end() const { return lease_end_; }

  /// For how long nothing has become safe, though something waited.
  Duration stalled() const { return stalled_ticks_ * node_tick; }

 private:
  struct Message {
    Ticket ticket;
    engine::Time sealed;
    engine::Buffer bytes;
  };

  void queue(engine::Buffer bytes, Ticket ticket, bool is_partial);
  void transmit();

  NodeContext& node_;
  NodeName peer_;
  std::string address_;
  std::uint64_t id_;
  engine::Buffer open_;
  engine::Buffer spare_;
  engine::Origin origin_;
  std::deque<Message> unsafe_;
  std::size_t unsafe_bytes_ = 0;
  // Sequence numbers.
  std::uint64_t safe_ = 0;
  std::uint64_t received_ = 0;
  std::uint64_t transmitted_ = 0;
  std::size_t bytes_in_flight_ = 0;
  engine::Time lease_end_{};
  unsigned silent_ticks_ = 0;
  unsigned stalled_ticks_ = 0;
};

}  // namespace tuplegrid::net
