// Requests that any member can answer, and the end of the session, which all must hear of.

#include <set>

#include "net/cluster/router/errand.h"

namespace tuplegrid::net {
namespace {

class MemberErrand final : public Errand {
 public:
  using Errand::Errand;

  void advance() override {
    if (contact_ != nullptr || answer_) return;
    if (request().verb == Verb::end_session)
      return answer_.emplace(), tell(board().open_contacts(), request());
    contact_ = request().verb == Verb::watch_members
                   ? board().holder()
                   : board().home(request().verb != Verb::shut_down);
    if (contact_ == nullptr) return;
    Request asked = request();
    if (asked.verb == Verb::lookup) asked.count = board().catalog_revision();
    send(*contact_, asked);
  }

  void on_reply(Contact& from, const Reply& reply) override {
    if (answer_) return count_off(from);
    const bool has_changed_catalog =
        request().verb <= Verb::drop && !reply.failed() && !reply.body.empty();
    if (!has_changed_catalog) return pass_on(reply);
    // The caller hears once every member in reach has the change, so nobody whom it tells is ahead.
    answer_.emplace().add(reply);
    std::uint64_t& revision = board().catalog_revision();
    revision = std::max(revision, engine::Reader(reply.body).get<std::uint64_t>());
    std::vector<Contact*> members = board().open_contacts();
    std::set<MemberId> told{from.name.member};
    std::erase_if(
        members, [&](const Contact* contact) { return !told.insert(contact->name.member).second; });
    tell(members, {.verb = Verb::lookup, .number = request().number, .count = revision});
  }

  void on_lost(Contact& contact) override {
    if (answer_) return count_off(contact);
    if (&contact != contact_) return;
    contact_ = nullptr;
    const Verb verb = request().verb;
    if (verb == Verb::watch_members) return pass_on(Reply::of(partitions_moved()));
    if (verb == Verb::shut_down) return pass_on({});
    if (verb == Verb::alter || verb == Verb::drop || verb == Verb::accept_loss)
      fail({ErrorCode::unavailable, "the connection to a member was lost"});
  }

  void on_request(const Request& request) override {
    if (contact_ != nullptr)
      board().send(*contact_,
                   {.verb = request.verb, .number = aside_number, .handle = request.handle});
    pass_on({});
  }

  bool is_stalled() const override {
    return contact_ == nullptr && !answer_ && request().timeout != forever;
  }
  bool is_in_doubt() const override {
    const Verb verb = request().verb;
    return was_sent() &&
           ((verb >= Verb::create && verb <= Verb::drop) || verb == Verb::accept_loss);
  }

 private:
  void tell(std::vector<Contact*> contacts, const Request& message) {
    awaited_ = std::move(contacts);
    for (Contact* contact : awaited_) send(*contact, message);
    if (awaited_.empty()) finish();
  }

  void count_off(Contact& contact) {
    if (std::erase(awaited_, &contact) > 0 && awaited_.empty()) finish();
  }

  void finish() {
    pass_on({.count = answer_.value().count, .definition = answer_.value().definition});
  }

  Contact* contact_ = nullptr;
  std::optional<Answer> answer_;
  std::vector<Contact*> awaited_;
};

}  // namespace

std::unique_ptr<Errand> make_member_errand(Errand::Order order) {
  return std::make_unique<MemberErrand>(order);
}

}  // namespace tuplegrid::net
