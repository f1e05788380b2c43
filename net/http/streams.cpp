#include "net/http/streams.h"

#include <algorithm>
#include <charconv>
#include <list>

#include "net/http/routes.h"
#include "net/http/token.h"

namespace tuplegrid::http {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t max_streams = 50'000;
constexpr auto longest_silence = 15s;
// What a lost connection can swallow is what its two sockets hold.
constexpr std::size_t history_bytes_each = std::size_t{8} << 20;
constexpr std::size_t history_bytes_in_all = std::size_t{128} << 20;

/// The events that were sent last. They are numbered from 1.
class History {
 public:
  void add(Exchange::Part text, std::uint64_t last, std::size_t limit_bytes) {
    bytes_ += cost(*text);
    parts_.push_back({std::move(text), last});
    trim(limit_bytes);
  }

  void trim(std::size_t limit_bytes) {
    for (; bytes_ > limit_bytes; parts_.pop_front()) {
      bytes_ -= cost(*parts_.front().text);
      forgotten_ = parts_.front().last;
    }
  }

  /// All after this event, unless some of that is forgotten.
  std::optional<std::string> after(std::uint64_t seen) const {
    if (seen < forgotten_) return std::nullopt;
    std::string missed;
    std::uint64_t number = forgotten_;
    for (const Kept& part : parts_) {
      std::string_view text = *part.text;
      for (; number < std::min(seen, part.last); ++number)
        text.remove_prefix(text.find("\n\n") + 2);
      missed += text;
      number = part.last;
    }
    if (seen > number) return std::nullopt;
    return missed;
  }

 private:
  struct Kept {
    Exchange::Part text;
    std::uint64_t last;
  };
  static std::size_t cost(const std::string& text) { return text.size() + 160; }

  std::list<Kept> parts_;
  std::size_t bytes_ = 0;
  std::uint64_t forgotten_ = 0;
};

std::string target_of(const Request& request) { return request.path + '?' + request.query; }

}  // namespace

/// All but `listen` is for the loop alone.
class Streams::Stream : public std::enable_shared_from_this<Stream> {
 public:
  Stream(Streams& owner, const Request& request, const Wish& wish)
      : owner_(owner),
        session_(wish.session),
        target_(target_of(request)),
        patience_(wish.patience) {
    if (request.header("last-event-id")) add(Event{EventKind::reset});
  }

  const std::string& token() const { return token_; }
  bool is_of(const Session& session) const { return session_.get() == &session; }

  void listen(Wish wish) {
    wish.options.executor = [&transport = owner_.transport_,
                             weak = weak_from_this()](std::function<void()> turn) {
      transport.post([weak, turn = std::move(turn), now = Clock::now()]() mutable {
        if (const auto self = weak.lock()) self->offer(std::move(turn), now);
      });
    };
    wish.options.on_error = [this](const Error& error) { end_with(error); };
    const auto on_event = [this, scope = wish.options.scope](const Event& event) {
      add(event);
      has_ended_ = scope == TimeScope::snapshot && event.kind == EventKind::synced;
    };
    listener_ = wish.space.listen(wish.filter, on_event, wish.options);
  }

  /// False if the client can't be given all that followed the event that it saw last.
  bool attach(const std::shared_ptr<Exchange>& exchange, std::uint64_t seen) {
    std::optional<std::string> missed = history_.after(seen);
    if (!missed || target_of(exchange->request) != target_) return false;
    // Only this status keeps an EventSource from coming back for ever.
    if (has_ended_ && missed->empty()) return exchange->respond({204}), true;
    // The former connection may be lost without this end knowing yet.
    if (exchange_) exchange_->end();
    exchange_ = exchange;
    // Or else nginx, as a proxy, would hold events back until it had a buffer full.
    exchange->headers["X-Accel-Buffering"] = "no";
    exchange->begin(event_stream_type);
    send(std::make_shared<const std::string>("retry: 1000\n" + *missed), std::nullopt);
    if (exchange_) on_departure_.emplace(exchange->departure(), [this] { detach(); });
    return true;
  }

  /// False if the stream is to be forgotten.
  bool tend(Clock::time_point now) {
    // With an empty line it would be an event without an id, and a client could forget the last.
    static const auto comment = std::make_shared<const std::string>(":\n");
    if (session_->is_revoked) {
      if (!exchange_) return false;
      end_with({ErrorCode::unauthenticated, "the user's secret or rights have changed"});
      send(std::make_shared<const std::string>(std::move(unsent_)), std::nullopt);
      return false;
    }
    history_.trim(history_limit_bytes());
    if (!exchange_) return now - last_active_ < patience_;
    if (!is_sending_ && now - last_active_ > longest_silence) send(comment, std::nullopt);
    return true;
  }

 private:
  template <class Data>
  void add(const Data& data) {
    unsent_.append("id: ").append(token_).append("-").append(fmt::format_int(++events_).c_str());
    unsent_ += "\ndata: ";
    append_json(unsent_, data);
    unsent_ += "\n\n";
  }

  void end_with(const Error& error) {
    add(Tuple{{"event", "error"}, {"error", Json{Refusal(error).json()}}});
    has_ended_ = true;
    if (error.code() == ErrorCode::unauthenticated) session_->is_revoked = true;
  }

  void offer(std::function<void()> turn, Clock::time_point since) {
    turn_ = std::move(turn);
    turn_offered_ = since;
    proceed();
  }

  void proceed() {
    if (!turn_ || !exchange_ || is_sending_) return;
    std::exchange(turn_, nullptr)();
    if (unsent_.empty()) return;
    unsent_.shrink_to_fit();
    const auto text = std::make_shared<const std::string>(std::exchange(unsent_, {}));
    history_.add(text, events_, history_limit_bytes());
    send(text, turn_offered_);
  }

  void send(Exchange::Part text, std::optional<Clock::time_point> due_since) {
    is_sending_ = true;
    last_active_ = Clock::now();
    exchange_->write(std::move(text), [weak = weak_from_this(), write = ++writes_, due_since] {
      const auto self = weak.lock();
      if (!self || self->writes_ != write) return;
      if (due_since) self->owner_.traffic_.note_event_lag(Clock::now() - *due_since);
      self->is_sending_ = false;
      self->proceed();
    });
    if (!has_ended_) return;
    exchange_->end();
    detach();
  }

  void detach() {
    exchange_.reset();
    last_active_ = Clock::now();
  }

  std::size_t history_limit_bytes() const {
    if (patience_ == no_wait) return 0;
    return std::min(history_bytes_each, history_bytes_in_all / owner_.by_token_.size());
  }

  Streams& owner_;
  std::shared_ptr<Session> session_;
  std::string token_ = random_token();
  std::string target_;
  Duration patience_;

  std::uint64_t events_ = 0;
  std::string unsent_;
  History history_;
  bool has_ended_ = false;
  std::function<void()> turn_;
  Clock::time_point turn_offered_;

  std::shared_ptr<Exchange> exchange_;
  std::optional<std::stop_callback<std::function<void()>>> on_departure_;
  std::uint64_t writes_ = 0;
  bool is_sending_ = false;
  Clock::time_point last_active_;
  std::optional<Listener> listener_;
};

Streams::Streams(Transport& transport, Workers& workers, Traffic& traffic)
    : transport_(transport), workers_(workers), traffic_(traffic) {}

Streams::~Streams() = default;

void Streams::serve(const std::shared_ptr<Exchange>& exchange, Wish wish) {
  const auto last_id = exchange->request.header("last-event-id");
  if (!last_id) return open(exchange, std::move(wish));
  transport_.post([this, exchange, wish = std::move(wish), last_id] {
    if (resume(exchange, *wish.session, *last_id)) return;
    attempt(*exchange, [&] {
      workers_.post([this, exchange, wish] { attempt(*exchange, [&] { open(exchange, wish); }); });
    });
  });
}

void Streams::open(const std::shared_ptr<Exchange>& exchange, Wish wish) {
  if (size_ >= max_streams) throw Refusal::busy(fmt::format("{} event streams", max_streams));
  const auto stream = std::make_shared<Stream>(*this, exchange->request, wish);
  stream->listen(std::move(wish));
  transport_.post([this, stream, exchange] {
    by_token_.emplace(stream->token(), stream);
    size_ = by_token_.size();
    stream->attach(exchange, 0);
  });
}

bool Streams::resume(const std::shared_ptr<Exchange>& exchange, const Session& session,
                     std::string_view last_id) {
  const std::vector<std::string_view> parts = split(last_id, '-');
  const auto stream = by_token_.find(std::string(parts.front()));
  const std::string_view digits = parts.back();
  std::uint64_t seen = 0;
  return stream != by_token_.end() && stream->second->is_of(session) &&
         std::from_chars(digits.begin(), digits.end(), seen).ec == std::errc() &&
         stream->second->attach(exchange, seen);
}

void Streams::tend() {
  const Clock::time_point now = Clock::now();
  std::erase_if(by_token_, [&](const auto& stream) { return !stream.second->tend(now); });
  size_ = by_token_.size();
}

void stream_events(const Call& call) {
  constexpr std::pair<std::string_view, TimeScope> scopes[] = {
      {"all", TimeScope::all}, {"new", TimeScope::new_entries}, {"snapshot", TimeScope::snapshot}};
  const Options& options = call.options;
  call.services.streams.serve(
      call.exchange,
      {call.session,
       call.space(),
       options.filter(),
       {.scope = options.choice<TimeScope>("scope", scopes), .conflate = options.flag("conflate")},
       options.milliseconds("resume_ms", no_wait, 5min).value_or(30s)});
}

}  // namespace tuplegrid::http
