#include "net/cluster/node/stream.h"

namespace tuplegrid::net {
namespace {

constexpr std::size_t message_bytes = std::size_t{1} << 20;
constexpr std::size_t window_bytes = 4 * message_bytes;
constexpr unsigned ticks_to_resend = 3;

}  // namespace

Stream::Stream(NodeContext& node, NodeName peer, std::uint64_t id)
    : node_(node),
      peer_(std::move(peer)),
      address_(node.table->holders.at(peer_.member).address),
      id_(id) {}

void Stream::add_origin(engine::Origin origin) {
  const Session* const session = node_.shard->sessions().find(origin.session);
  engine::Buffer& out = add(StreamRecord::origin);
  out.put(origin_ = origin);
  out.put(session != nullptr ? session->timeout : no_wait);
}

void Stream::add_result(engine::Origin origin, const Results::Result& result) {
  if (origin.request != origin_.request || origin.session != origin_.session) add_origin(origin);
  result.append_to(add(StreamRecord::result));
}

void Stream::seal(Ticket ticket) {
  if (open_.empty()) return;
  origin_ = {};
  if (open_.size() <= message_bytes) {
    queue(std::exchange(open_, std::move(spare_)), ticket, false);
  } else {
    for (std::string_view rest = open_.view().substr(sizeof(StreamHeader)); !rest.empty();) {
      engine::Buffer part;
      part.put(StreamHeader());
      part.append(rest.substr(0, message_bytes));
      rest.remove_prefix(std::min(rest.size(), message_bytes));
      queue(std::move(part), ticket, !rest.empty());
    }
  }
  open_.clear();
  transmit();
}

void Stream::queue(engine::Buffer bytes, Ticket ticket, bool is_partial) {
  engine::store(bytes.data(),
                StreamHeader{.is_partial = is_partial,
                             .shard = node_.name.shard,
                             .member = node_.name.member,
                             .stream = id_,
                             .sequence = safe_ + unsafe_.size() + 1,
                             .table_revision = node_.table->revision,
                             .catalog_revision = node_.topology->catalog->revision()});
  unsafe_bytes_ += bytes.size();
  unsafe_.push_back({ticket, node_.host.steady_time(), std::move(bytes)});
}

void Stream::transmit() {
  for (; transmitted_ < safe_ + unsafe_.size() && bytes_in_flight_ < window_bytes; ++transmitted_) {
    const engine::Buffer& bytes = unsafe_[transmitted_ - safe_].bytes;
    bytes_in_flight_ += bytes.size();
    node_.host.send(peer_, address_, bytes.view());
  }
}

bool Stream::acknowledge(const Acknowledgement& acknowledgement) {
  if (acknowledgement.stream != id_ || acknowledgement.received > safe_ + unsafe_.size())
    return false;
  for (; received_ < acknowledgement.received; ++received_) {
    if (received_ < transmitted_) bytes_in_flight_ -= unsafe_[received_ - safe_].bytes.size();
    silent_ticks_ = 0;
    // A large commit takes its time to arrive, but a backup that only receives doesn't keep up.
    if (unsafe_[received_ - safe_].ticket == unsafe_.front().ticket) stalled_ticks_ = 0;
  }
  transmitted_ = std::max(transmitted_, received_);
  for (; safe_ < std::min(acknowledgement.safe, received_); ++safe_) {
    // Clocks may run a little apart.
    lease_end_ = unsafe_.front().sealed + read_lease * 9 / 10;
    unsafe_bytes_ -= unsafe_.front().bytes.size();
    spare_ = std::move(unsafe_.front().bytes);
    spare_.clear();
    unsafe_.pop_front();
    silent_ticks_ = stalled_ticks_ = 0;
  }
  transmit();
  return true;
}

void Stream::tick() {
  if (unsafe_.empty()) return;
  ++stalled_ticks_;
  if (++silent_ticks_ % ticks_to_resend != 0) return;
  // If all has arrived, the acknowledgement may be what was lost, and a repeat asks for another.
  if (received_ == safe_ + unsafe_.size())
    return node_.host.send(peer_, address_, unsafe_.back().bytes.view());
  transmitted_ = received_;
  bytes_in_flight_ = 0;
  transmit();
}

}  // namespace tuplegrid::net
