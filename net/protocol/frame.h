#pragma once

#include <functional>
#include <memory>
#include <span>

#include "engine/value/buffer.h"
#include "net/protocol/message.h"

namespace tuplegrid::net {

constexpr std::size_t frame_limit(std::size_t tuple_limit) {
  return body_limit(tuple_limit) + (std::size_t{4} << 20);
}

/// Gathers messages into as few frames as it can.
class FrameWriter {
 public:
  FrameWriter();
  ~FrameWriter();

  void add(const Request& request);
  void add(const Reply& reply);

  /// About how many bytes wait.
  std::size_t size() const;

  /// The bytes to send next, valid until the next call of anything here. Empty if there are none.
  std::string_view unsent();
  void mark_sent(std::size_t count);

 private:
  struct OpenFrame;
  void seal();

  std::unique_ptr<OpenFrame> open_;
  engine::Buffer sealed_;
  std::size_t sent_ = 0;
};

/// Finds the frames in a stream of bytes, and verifies each.
class FrameReader {
 public:
  /// Where to receive into.
  std::span<char> room();
  void mark_received(std::size_t count) { bytes_.extend(count); }

  /// Visits the messages of the whole frames received. Throws `protocol`.
  void read_requests(const std::function<void(const Request&)>& visit);
  void read_replies(const std::function<void(const Reply&)>& visit);

  /// From within `read_requests`: leaves the rest for the next call.
  void stop() { is_stopped_ = true; }
  bool was_stopped() const { return is_stopped_; }

  /// Until the other end has said who it is, it has no need of large frames.
  void limit_frames(std::size_t bytes) { limit_ = bytes; }

 private:
  template <class Visit>
  void read_frames(Visit visit);

  engine::Buffer bytes_;
  std::size_t limit_ = frame_limit(max_tuple_bytes);
  bool filled_its_room_ = false;
  bool is_stopped_ = false;
  /// How many requests of the first frame have been visited.
  std::uint32_t visited_ = 0;
};

}  // namespace tuplegrid::net
