#include "net/shard/receipts.h"

namespace tuplegrid::net {
namespace {

// Past these, the oldest replies that were sent are taken to have arrived. If one hasn't, the
// request that asks for it again is told `outcome_unknown`.
constexpr std::size_t most_kept_bytes = std::size_t{256} << 20;
constexpr std::size_t most_unacknowledged = std::size_t{1} << 20;
constexpr std::size_t most_receipts = 2 * most_unacknowledged;

}  // namespace

void Receipt::deliver(const Reply& reply) {
  const std::shared_ptr<Receipt> self = reply.last ? std::move(owed_) : owed_;
  const std::uint64_t part = dropped_parts_ + parts_.size();
  if (owner_ != nullptr) {
    std::string& bytes = parts_.emplace_back(Part{reply, std::string(reply.body)}).bytes;
    bytes += reply.definition;
    owner_->bytes_ += bytes.size();
  }
  if (line_ != nullptr) line_->send(reply, self, part);
}

void Receipt::detach() {
  unlink();
  line_ = nullptr;
}

void Receipt::send_from(std::uint64_t part, Line& line) {
  drop_before(part);
  for (Part& kept : parts_) {
    const std::size_t body_bytes = kept.reply.body.size();
    kept.reply.body = std::string_view(kept.bytes).substr(0, body_bytes);
    kept.reply.definition = std::string_view(kept.bytes).substr(body_bytes);
    line.wire_.deliver(kept.reply);
    line.unacknowledged_.push_back({shared_from_this(), part++});
  }
}

void Receipt::drop_before(std::uint64_t part) {
  for (; dropped_parts_ < part && !parts_.empty(); parts_.pop_front()) {
    if (owner_ != nullptr) owner_->bytes_ -= parts_.front().bytes.size();
    ++dropped_parts_;
  }
}

void Line::send(const Reply& reply, std::shared_ptr<Receipt> receipt, std::uint64_t part) {
  wire_.deliver(reply);
  const Receipts* const owner = receipt ? receipt->owner_ : nullptr;
  unacknowledged_.push_back({std::move(receipt), part});
  const auto overflows = [&] {
    return unacknowledged_.size() > most_unacknowledged ||
           (owner != nullptr && owner->bytes_ > most_kept_bytes);
  };
  // The receipts themselves stay, so that their requests are still not done twice.
  for (; !unacknowledged_.empty() && overflows(); unacknowledged_.pop_front(), ++settled_) {
    const Sent& oldest = unacknowledged_.front();
    if (oldest.receipt) oldest.receipt->drop_before(oldest.part + 1);
  }
}

void Line::acknowledge(std::uint64_t replies) {
  for (; settled_ < replies && !unacknowledged_.empty(); unacknowledged_.pop_front(), ++settled_) {
    const auto& [receipt, part] = unacknowledged_.front();
    if (!receipt) continue;
    receipt->drop_before(part + 1);
    if (!receipt->owed_ && receipt->parts_.empty() && receipt->owner_ != nullptr) {
      receipt->owner_->by_number_.erase(receipt->number_);
    }
  }
}

void Line::close() {
  attached_.for_each([](Receipt& receipt) { receipt.detach(); });
  unacknowledged_.clear();
}

Receipts::~Receipts() {
  for (const auto& [number, receipt] : by_number_) receipt->owner_ = nullptr;
}

Receipts::Admission Receipts::admit(Line& line, const Request& request) {
  if (by_number_.size() >= most_receipts && !by_number_.contains(request.number))
    throw Error(ErrorCode::too_large, "the session has too many requests open or unacknowledged");
  std::shared_ptr<Receipt>& receipt = by_number_[request.number];
  const bool is_new = !receipt;
  if (is_new) receipt = std::make_shared<Receipt>(*this, request.number), receipt->owed_ = receipt;
  if (request.parts_received < receipt->dropped_parts_) {
    const Error gone =
        outcome_unknown({ErrorCode::unavailable,
                         "the connection was lost, and the result was too large to be kept"});
    Reply reply = Reply::of(gone);
    reply.number = request.number;
    return line.deliver(reply), Admission();
  }
  receipt->line_ = &line;
  line.attached_.push_back(*receipt);
  if (!is_new) receipt->send_from(request.parts_received, line);
  return {receipt->owed_.get(), !is_new};
}

void Receipts::begin_generation(std::uint32_t generation) {
  if (generation <= generation_) return;
  generation_ = generation;
  for (const auto& [number, receipt] : by_number_) receipt->detach();
}

void Receipts::drop_unclaimed(std::uint64_t last_number) {
  absl::erase_if(by_number_, [&](const auto& item) {
    Receipt& receipt = *item.second;
    if (item.first > last_number || receipt.is_listening() || receipt.owed_) return false;
    receipt.drop_before(UINT64_MAX);
    receipt.owner_ = nullptr;
    return true;
  });
}

}  // namespace tuplegrid::net
