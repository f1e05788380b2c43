#include "net/protocol/frame.h"

#include <fmt/format.h>

#include <algorithm>

#include "net/protocol/frame_generated.h"

namespace tuplegrid::net {
namespace {

using Bytes = flatbuffers::Vector<std::uint8_t>;

constexpr std::size_t frame_target_bytes = std::size_t{1} << 20;
// Every frame's size is a multiple of this, so each begins where its numbers are aligned.
constexpr std::size_t alignment = 8;

flatbuffers::Offset<Bytes> write_bytes(flatbuffers::FlatBufferBuilder& builder,
                                       std::string_view bytes) {
  if (bytes.empty()) return {};
  return builder.CreateVector(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
}

std::string_view view_of(const Bytes* bytes) {
  if (bytes == nullptr) return {};
  return {reinterpret_cast<const char*>(bytes->data()), bytes->size()};
}

}  // namespace

struct FrameWriter::OpenFrame {
  flatbuffers::FlatBufferBuilder builder;
  std::vector<flatbuffers::Offset<flat::Request>> requests;
  std::vector<flatbuffers::Offset<flat::Reply>> replies;
};

FrameWriter::FrameWriter() : open_(std::make_unique<OpenFrame>()) {}
FrameWriter::~FrameWriter() = default;

void FrameWriter::add(const Request& request) {
  auto& builder = open_->builder;
  open_->requests.push_back(flat::CreateRequest(
      builder, static_cast<std::uint8_t>(request.verb), request.number, request.space,
      request.definition, request.handle, request.count, request.timeout.count(),
      write_bytes(builder, request.body), request.grid, request.acknowledged,
      request.parts_received, write_bytes(builder, request.partitions), request.epoch,
      request.is_repeated));
  if (builder.GetSize() >= frame_target_bytes) seal();
}

void FrameWriter::add(const Reply& reply) {
  auto& builder = open_->builder;
  open_->replies.push_back(flat::CreateReply(
      builder, reply.number, reply.last, static_cast<std::uint8_t>(reply.error), reply.count,
      write_bytes(builder, reply.body), write_bytes(builder, reply.definition)));
  if (builder.GetSize() >= frame_target_bytes) seal();
}

void FrameWriter::seal() {
  auto& [builder, requests, replies] = *open_;
  if (requests.empty() && replies.empty()) return;
  builder.TrackMinAlign(alignment);
  builder.FinishSizePrefixed(flat::CreateFrameDirect(
      builder, requests.empty() ? nullptr : &requests, replies.empty() ? nullptr : &replies));
  if (sent_ > sealed_.size() / 2) {
    std::memmove(sealed_.data(), sealed_.data() + sent_, sealed_.size() - sent_);
    sealed_.truncate(sealed_.size() - std::exchange(sent_, 0));
  }
  sealed_.append({reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()});
  if (builder.GetSize() > 2 * frame_target_bytes) builder.Reset();
  builder.Clear();
  requests.clear();
  replies.clear();
}

std::size_t FrameWriter::size() const { return sealed_.size() - sent_ + open_->builder.GetSize(); }

std::string_view FrameWriter::unsent() {
  seal();
  return sealed_.view().substr(sent_);
}

void FrameWriter::mark_sent(std::size_t count) {
  sent_ += count;
  if (sent_ < sealed_.size()) return;
  sealed_.clear();
  sent_ = 0;
}

std::span<char> FrameReader::room() {
  // The buffer grows with what arrives, never with what a frame claims: an idle connection stays
  // small, and a busy one soon takes a whole batch in one read.
  constexpr std::size_t least_room = 2048;
  const bool grow = filled_its_room_ && bytes_.capacity() < frame_target_bytes / 4;
  bytes_.reserve(std::max(bytes_.size() + least_room, bytes_.capacity() + (grow ? 1 : 0)));
  return {bytes_.data() + bytes_.size(), bytes_.capacity() - bytes_.size()};
}

template <class Visit>
void FrameReader::read_frames(Visit visit) {
  filled_its_room_ = bytes_.size() == bytes_.capacity();
  is_stopped_ = false;
  std::string_view rest = bytes_.view();
  while (!is_stopped_ && rest.size() >= sizeof(std::uint32_t)) {
    const std::size_t size = sizeof(std::uint32_t) + engine::load<std::uint32_t>(rest.data());
    if (size > limit_ || size % alignment != 0) {
      throw Error(ErrorCode::protocol,
                  fmt::format("a frame claims {} bytes, which no Tuplegrid frame has here", size));
    }
    if (size > rest.size()) break;
    flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(rest.data()), size);
    if (visited_ == 0 && !flat::VerifySizePrefixedFrameBuffer(verifier)) {
      throw Error(ErrorCode::protocol, "a frame is malformed");
    }
    visit(*flat::GetSizePrefixedFrame(rest.data()), size);
    if (visited_ == 0) rest.remove_prefix(size);
  }
  if (rest.empty()) return bytes_.clear();
  if (rest.data() != bytes_.data()) std::memmove(bytes_.data(), rest.data(), rest.size());
  bytes_.truncate(rest.size());
}

void FrameReader::read_requests(const std::function<void(const Request&)>& visit) {
  read_frames([&](const flat::Frame& frame, std::size_t size) {
    if (frame.requests() == nullptr) throw Error(ErrorCode::protocol, "a frame has no requests");
    std::size_t bytes = 0;
    for (std::uint32_t at = std::exchange(visited_, 0); at < frame.requests()->size(); ++at) {
      if (is_stopped_) return void(visited_ = at);
      const flat::Request* const request = frame.requests()->Get(at);
      // FlatBuffers would let a small frame name one large body any number of times.
      bytes += view_of(request->body()).size() + view_of(request->partitions()).size();
      if (bytes > size) throw Error(ErrorCode::protocol, "a frame is malformed");
      visit({Verb{request->verb()}, request->number(), request->space(), request->definition(),
             request->handle(), request->count(), std::max(no_wait, Duration(request->timeout())),
             view_of(request->body()), request->grid(), nullptr, request->acknowledged(),
             request->parts_received(), view_of(request->partitions()), request->epoch(),
             request->is_repeated()});
    }
  });
}

void FrameReader::read_replies(const std::function<void(const Reply&)>& visit) {
  read_frames([&](const flat::Frame& frame, std::size_t /*size*/) {
    if (frame.replies() == nullptr) throw Error(ErrorCode::protocol, "a frame has no replies");
    for (const flat::Reply* reply : *frame.replies()) {
      visit({reply->number(), reply->last(), ErrorCode{reply->error()}, reply->count(),
             view_of(reply->body()), view_of(reply->definition())});
    }
  });
}

}  // namespace tuplegrid::net
