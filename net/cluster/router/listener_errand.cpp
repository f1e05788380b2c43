// One shard's stream of a listener. Each page says up to which version the stream has come. Once
// the initial values are complete, a stream that breaks goes on from there, at whoever leads each
// of its partitions by then, and the client sees one stream throughout.

#include <list>

#include "net/cluster/router/strands.h"

namespace tuplegrid::net {
namespace {

class ListenerErrand final : public StrandedErrand {
 public:
  using StrandedErrand::StrandedErrand;

  void advance() override {
    if (is_synced_) return resume();
    if (!strands.empty() && !strands[0].is_refused) return;
    if (is_outdated()) return start_over();
    Contact* const contact = strands.empty() ? board().contact(leg().node) : nullptr;
    if (contact == nullptr) return;
    strands.push_back(
        {contact, leg().partitions, request().route, request().number, false, request().handle});
    send_to_leg(*contact);
  }

  void on_reply(Contact& /*from*/, const Reply& reply) override {
    const auto strand = strand_of(reply);
    if (strand == strands.end()) return;
    if (reply.error == ErrorCode::moved) return strand->is_refused = true, advance();
    const auto mark = static_cast<PageMark>(reply.count);
    if (reply.last && mark != PageMark::moved) return strands.erase(strand), end(reply);
    strand->position = reply.count >> 8;
    if (mark == PageMark::moved) return break_off(strand->contact, strand->number);

    is_synced_ |= mark == PageMark::synced;
    if (!reply.body.empty()) {
      auto debt = std::ranges::find(uncredited_, strand->number, &Debt::strand);
      if (debt == uncredited_.end()) debt = uncredited_.insert(debt, {strand->number, 0});
      debt->bytes += reply.body.size();
    }
    if (mark == PageMark::caught_up) {
      strand->is_behind = false;
      if (loose.any() || std::ranges::any_of(strands, &Strand::is_behind) ||
          !std::exchange(is_catching_up_, false))
        return;
    }
    const bool is_progress_alone =
        mark == PageMark::none && reply.body.empty() && reply.definition.empty();
    if (!is_progress_alone || !is_synced_)
      pass_on({.last = false,
               .count = page_count(mark, 0),
               .body = reply.body,
               .definition = reply.definition});
  }

  void on_lost(Contact& contact) override {
    if (!std::ranges::contains(strands, &contact, &Strand::contact)) return;
    pass_on({.last = false, .count = page_count(PageMark::stale, 0)});
    break_off(&contact, 0);
  }

  void on_request(const Request& request) override {
    if (request.verb == Verb::close) return end({});
    if (request.verb == Verb::credit) return credit(request.count);
    is_catching_up_ = true;
    for (Strand& strand : strands) catch_up(strand);
  }

  // A listener that has been told that it is listening waits for as long as it takes.
  bool is_stalled() const override {
    return !is_synced_ && request().timeout != forever &&
           (strands.empty() || strands[0].is_refused);
  }

 private:
  struct Debt {
    std::uint64_t strand;
    std::uint64_t bytes;
  };

  /// Ends the contact's strand with this number, or with 0 all of them.
  void break_off(const Contact* contact, std::uint64_t number) {
    bool can_resume = is_synced_;
    unravel([&](const Strand& strand) {
      if (strand.contact != contact || (number != 0 && strand.number != number)) return false;
      // A strand that has told nothing yet is still where it was to start.
      if (strand.position == untold) return true;
      can_resume &= strand.position != 0;
      bookmarks_.resize(engine::partition_count);
      engine::for_each_partition(strand.partitions, [&](engine::PartitionId one) {
        bookmarks_[one] = std::max(bookmarks_[one], strand.position);
      });
      return true;
    });
    if (!can_resume) return start_over();
    if (number != 0) resume();
  }

  void resume() {
    spin([&](Strand& strand, Request& again) {
      Selection selection = Selection::decode(request().body);
      selection.bookmarks = bookmarks_;
      const engine::Buffer body = selection.encode();
      again.body = body.view();
      // The client's own handles count up from 1.
      again.handle = strand.handle = ~strand.number;
      strand.position = untold;
      send(*strand.contact, again);
      if (is_catching_up_) catch_up(strand);
    });
  }

  void tell(const Strand& strand, Verb verb, std::uint64_t count = 0) {
    const Request& listen = request();
    board().send(*strand.contact, {.verb = verb,
                                   .number = aside_number,
                                   .space = listen.space,
                                   .definition = UINT32_MAX,
                                   .handle = strand.handle,
                                   .count = count,
                                   .grid = listen.grid});
  }

  void catch_up(Strand& strand) {
    strand.is_behind = true;
    tell(strand, Verb::catch_up);
  }

  void credit(std::uint64_t bytes) {
    while (bytes > 0 && !uncredited_.empty()) {
      const auto [number, owed] = uncredited_.front();
      const std::uint64_t paid = std::min(bytes, owed);
      if (const auto strand = std::ranges::find(strands, number, &Strand::number);
          strand != strands.end())
        tell(*strand, Verb::credit, paid);
      bytes -= paid;
      // They take turns, or a busy strand would get all the credit of a reader that is behind.
      if (paid < owed) uncredited_.push_back({number, owed - paid});
      uncredited_.pop_front();
    }
  }

  void start_over() { end(Reply::of(partitions_moved())); }

  void end(const Reply& last) {
    for (const Strand& strand : std::exchange(strands, {})) tell(strand, Verb::close);
    pass_on(last);
  }

  static constexpr Version untold = UINT64_MAX;

  bool is_synced_ = false;
  bool is_catching_up_ = false;
  std::vector<Version> bookmarks_;
  /// For each strand, the pages that the client has yet to give credit for.
  std::list<Debt> uncredited_;
};

}  // namespace

std::unique_ptr<Errand> make_listener_errand(Errand::Order order) {
  return std::make_unique<ListenerErrand>(order);
}

}  // namespace tuplegrid::net
