// Requests about a cursor or a browser. A handle ends with its connection and with any move of its
// partitions, and the client then opens another. What a lost `next` took is recalled first.

#include "net/cluster/router/strands.h"

namespace tuplegrid::net {
namespace {

class HandleErrand final : public StrandedErrand {
 public:
  using StrandedErrand::StrandedErrand;

  void advance() override {
    if (is_recalling_) return recall();
    if (contact_ != nullptr && !is_refused_) return;
    if (is_opening() && is_outdated()) return pass_on(Reply::of(partitions_moved()));
    if (is_refused_) return;
    contact_ = board().contact(leg().node);
    if (contact_ != nullptr)
      return is_opening() ? send_to_leg(*contact_) : send(*contact_, request());
    if (!is_opening()) pass_on(Reply::of(partitions_moved()));
  }

  void on_reply(Contact& /*from*/, const Reply& reply) override {
    if (is_recalling_) return on_recalled(reply);
    if (reply.error == ErrorCode::moved && is_opening() && request().verb != Verb::backup)
      return is_refused_ = true, advance();
    if (request().verb == Verb::next && !reply.last) return delivered_[0].add(reply);
    for (const auto& [number, answer] : delivered_) pass_on(answer);
    // A handle that the shard doesn't know has ended with an earlier connection.
    pass_on(reply.error == ErrorCode::closed ? Reply::of(partitions_moved()) : reply);
  }

  void on_lost(Contact& contact) override {
    unravel([&](const Strand& strand) { return strand.contact == &contact; });
    if (&contact != contact_) return;
    contact_ = nullptr;
    if (std::exchange(is_refused_, false) || !takes()) {
      const Error lost(ErrorCode::unavailable, "the connection to a member was lost");
      return pass_on(
          Reply::of(request().verb == Verb::clear ? outcome_unknown(lost) : partitions_moved()));
    }
    is_recalling_ = true;
    loose = leg().partitions;
  }

  bool is_stalled() const override {
    return is_recalling_ ? has_loose_ends() : contact_ == nullptr || is_refused_;
  }
  bool is_in_doubt() const override {
    return was_sent() && (takes() || request().verb == Verb::clear);
  }
  bool concerns_locks() const override { return is_recalling_; }

 private:
  bool takes() const { return request().verb == Verb::next && !request().only_reads; }
  bool is_opening() const {
    return request().verb < Verb::fetch || (request().verb == Verb::pause && request().count != 0);
  }

  void recall() {
    unravel([&](const Strand& strand) {
      return moved_between(*strand.route, *current_route(), strand.partitions).any();
    });
    spin([&](Strand& strand, Request& again) {
      again.verb = Verb::recall;
      again.count = request().number;
      again.body = {};
      send(*strand.contact, again);
    });
  }

  void pass_on(const Answer& answer) {
    pass_on(Reply{.last = false, .body = answer.body.view(), .definition = answer.definition});
  }
  using StrandedErrand::pass_on;

  void on_recalled(const Reply& reply) {
    const auto strand = strand_of(reply);
    if (strand == strands.end()) return;
    if (reply.error == ErrorCode::moved) return strand->is_refused = true, recall();
    if (reply.failed()) return fail(reply.to_error());
    delivered_[reply.number].add(reply);
    if (!reply.last) return;
    pass_on(delivered_[reply.number]);
    strands.erase(strand);
    if (strands.empty() && loose.none()) pass_on(Reply::of(partitions_moved()));
  }

  Contact* contact_ = nullptr;
  bool is_refused_ = false;
  bool is_recalling_ = false;
  /// A shard's deliveries count only once they are all here, since a recall gives them all again.
  std::map<std::uint64_t, Answer> delivered_;
};

}  // namespace

std::unique_ptr<Errand> make_handle_errand(Errand::Order order) {
  return std::make_unique<HandleErrand>(order);
}

}  // namespace tuplegrid::net
