#pragma once

// What makes a lost connection harmless. Each request from afar gets a receipt, which keeps its
// replies until the client says that they arrived. A client that reconnects sends its unanswered
// requests again: one that has a receipt is not done twice, but is given the replies that it
// missed. A listener is a request with many replies, so its receipt is the history that it resumes
// from.

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <list>
#include <memory>
#include <string>

#include "engine/intrusive_list.h"
#include "net/protocol/login.h"
#include "net/protocol/message.h"

namespace tuplegrid::net {

class Line;
class Receipts;

class Receipt final : public ReplySink,
                      public engine::ListNode<>,
                      public std::enable_shared_from_this<Receipt> {
 public:
  Receipt(Receipts& owner, std::uint64_t number) : owner_(&owner), number_(number) {}

  void deliver(const Reply& reply) override;
  bool is_listening() const override { return line_ != nullptr; }

 private:
  friend class Line;
  friend class Receipts;
  struct Part {
    Reply reply;
    std::string bytes;  // The body, then the definition.
  };

  void detach();
  void send_from(std::uint64_t part, Line& line);
  void drop_before(std::uint64_t part);

  Receipts* owner_;  // Null once the session has ended.
  std::uint64_t number_;
  Line* line_ = nullptr;
  std::list<Part> parts_;
  std::uint64_t dropped_parts_ = 0;
  /// Keeps it alive for as long as the shard owes it replies.
  std::shared_ptr<Receipt> owed_;
};

/// A connection as its shard sees it.
class Line final : public ReplySink {
 public:
  Line(ReplySink& wire, std::uint32_t generation, LoginPointer login = {})
      : wire_(wire), generation_(generation), login_(std::move(login)) {}
  ~Line() { close(); }

  /// Counts a session's reconnects.
  std::uint32_t generation() const { return generation_; }

  const Login* login() const { return login_.get(); }

  /// For a reply that needs no receipt.
  void deliver(const Reply& reply) override {
    if (use_ == Use::with_receipts) send(reply, nullptr, 0);
    if (use_ == Use::plain) wire_.deliver(reply);
  }

  /// A cluster keeps results by partition instead, and resumes nothing that a lost line had open.
  enum class Use : std::uint8_t { with_receipts, plain, muted };
  void use(Use how) { use_ = how; }
  bool is_muted() const { return use_ == Use::muted; }

  /// The client has received this many replies here.
  void acknowledge(std::uint64_t replies);

  void close();

 private:
  friend class Receipt;
  friend class Receipts;
  struct Sent {
    std::shared_ptr<Receipt> receipt;
    std::uint64_t part;
  };

  void send(const Reply& reply, std::shared_ptr<Receipt> receipt, std::uint64_t part);

  ReplySink& wire_;
  std::uint32_t generation_;
  LoginPointer login_;
  Use use_ = Use::with_receipts;
  engine::IntrusiveList<Receipt> attached_;
  std::deque<Sent> unacknowledged_;
  std::uint64_t settled_ = 0;
};

/// One session's receipts on one shard.
class Receipts {
 public:
  Receipts() = default;
  Receipts(const Receipts&) = delete;
  Receipts& operator=(const Receipts&) = delete;
  ~Receipts();

  struct Admission {
    /// Where the request's replies go. Null if there is nothing more to do.
    ReplySink* sink = nullptr;
    /// Whether it is under way already, and only needs to be woken.
    bool is_resumed = false;
  };
  Admission admit(Line& line, const Request& request);

  /// From now on, what still arrives on the lines of earlier generations is ignored.
  void begin_generation(std::uint32_t generation);
  bool is_current(const Line& line) const { return line.generation() == generation_; }

  /// Of the requests up to this number, the client has sent again all that it still wants, so the
  /// other results can go. A later one may have come by a connection that is lost already.
  void drop_unclaimed(std::uint64_t last_number);

 private:
  friend class Receipt;
  friend class Line;

  absl::flat_hash_map<std::uint64_t, std::shared_ptr<Receipt>> by_number_;
  std::uint32_t generation_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace tuplegrid::net
