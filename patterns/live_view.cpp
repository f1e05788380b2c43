#include "tuplegrid/patterns/live_view.h"

#include <unordered_map>

#include "patterns/deadline.h"
#include "patterns/follower.h"
#include "patterns/packing.h"

namespace tuplegrid::patterns {

class LiveView::State {
 public:
  using Entries = std::unordered_map<std::string, Entry>;

  State(const Space& space, const Filter& filter, Duration patience)
      : shape(space.definition()),
        name_(space.name()),
        patience_(patience),
        follower_([space, filter] { return space.event_browser(filter); },
                  std::bind_front(&State::apply, this), std::bind_front(&State::fail, this)) {}

  template <class Read>
  auto read(const Read& from) {
    std::unique_lock lock(mutex_);
    if (!is_current_) {
      changed_.wait_until(lock, Deadline(patience_).time(),
                          [&] { return is_current_ || failure_; });
    }
    if (is_current_) return from(entries_);
    throw failure_.value_or(
        Error(ErrorCode::unavailable, "the view of " + name_ + " is behind, and didn't catch up"));
  }

  bool is_current() {
    const std::lock_guard lock(mutex_);
    return is_current_;
  }

  const KeyShape shape;

 private:
  void apply(const Event& event) {
    const std::lock_guard lock(mutex_);
    if (event.kind == EventKind::initial || event.kind == EventKind::put) {
      entries_.insert_or_assign(shape.packed(event.key()), event.entry);
    } else if (event.tuple().size() > 0) {
      entries_.erase(shape.packed(event.key()));
    } else {
      if (event.kind == EventKind::reset) entries_.clear();
      is_current_ = event.kind == EventKind::synced;
      failure_.reset();
      changed_.notify_all();
    }
  }

  void fail(const Error& error) {
    const std::lock_guard lock(mutex_);
    is_current_ = false;
    failure_ = error;
    changed_.notify_all();
  }

  const std::string name_;
  const Duration patience_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Entries entries_;
  bool is_current_ = false;
  std::optional<Error> failure_;
  Follower follower_;
};

LiveView::LiveView(const Space& space, const Filter& filter, Duration patience)
    : state_(std::make_unique<State>(space, filter, patience)) {}
LiveView::LiveView(LiveView&& other) noexcept = default;
LiveView& LiveView::operator=(LiveView&& other) noexcept = default;
LiveView::~LiveView() = default;

std::optional<Entry> LiveView::get(KeyView key) const {
  const std::string packed = state_->shape.packed(key);
  return state_->read([&](const State::Entries& entries) {
    const auto found = entries.find(packed);
    return found != entries.end() ? std::optional(found->second) : std::nullopt;
  });
}

std::size_t LiveView::size() const {
  return state_->read([](const State::Entries& entries) { return entries.size(); });
}

std::vector<Entry> LiveView::entries() const {
  return state_->read([](const State::Entries& entries) {
    std::vector<Entry> copies;
    copies.reserve(entries.size());
    for (const auto& [key, entry] : entries) copies.push_back(entry);
    return copies;
  });
}

bool LiveView::is_current() const { return state_->is_current(); }

}  // namespace tuplegrid::patterns
