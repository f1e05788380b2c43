// A miss reserves its key's slot before it asks the space, and may fill only that very slot. Every
// event and own write removes the slot, so a reply that one of them overtook is never kept.

#include "tuplegrid/patterns/near_cache.h"

#include <list>
#include <mutex>
#include <unordered_map>

#include "patterns/follower.h"
#include "patterns/packing.h"

namespace tuplegrid::patterns {
namespace {

std::size_t bytes_in(const Tuple& tuple) {
  std::size_t bytes = 0;
  for (std::size_t at = 0; at < tuple.size(); ++at) {
    const ValueView value = tuple.field(at).value;
    bytes += sizeof(std::int64_t) + (has_bytes(value.type()) ? value.bytes().size() : 0);
  }
  return bytes;
}

}  // namespace

class NearCache::State {
 public:
  State(const Space& cached, const NearCacheOptions& options)
      : space(cached),
        shape(require_key(cached.definition(), "a near cache")),
        options_(options),
        // Not conflated: a put and a take that cancel out may have had a read between them.
        follower_([this] { return space.event_browser({}, {.scope = TimeScope::new_entries}); },
                  std::bind_front(&State::apply, this), [this](const Error&) { suspend(); }) {}

  std::optional<Entry> get(KeyView key) {
    const std::string packed = shape.packed(key);
    std::unique_lock lock(mutex_);
    const auto found = by_key_.find(packed);
    if (found != by_key_.end() && found->second->is_filled) {
      ++counts_.hits;
      slots_.splice(slots_.begin(), slots_, found->second);
      return found->second->entry;
    }
    ++counts_.misses;
    const std::uint64_t ticket = found != by_key_.end() ? found->second->ticket : reserve(packed);
    lock.unlock();
    std::optional<Entry> entry = space.get(key);
    fill(packed, ticket, entry);
    return entry;
  }

  /// Forgets the key afterwards, even if the write threw, since it may have taken effect.
  template <class Write>
  auto write(KeyView key, const Write& run) {
    const std::string packed = shape.packed(key);
    try {
      auto result = run();
      forget(packed);
      return result;
    } catch (const Error&) {
      forget(packed);
      throw;
    }
  }

  void forget(std::string_view packed) {
    const std::lock_guard lock(mutex_);
    if (const auto found = by_key_.find(packed); found != by_key_.end()) erase(found->second);
  }

  NearCacheCounts counts() {
    const std::lock_guard lock(mutex_);
    counts_.entries = slots_.size();
    return counts_;
  }

  const Space space;
  const KeyShape shape;

 private:
  struct Slot {
    std::string key;
    std::uint64_t ticket = 0;
    std::size_t bytes = 0;
    bool is_filled = false;
    std::optional<Entry> entry{};
  };
  using Slots = std::list<Slot>;

  std::uint64_t reserve(const std::string& packed) {
    const std::uint64_t ticket = ++tickets_;
    if (!is_following_) return ticket;
    Slot& slot = slots_.emplace_front(Slot{packed, ticket});
    by_key_.emplace(slot.key, slots_.begin());
    charge(slot, sizeof(Slot) + packed.size());
    return ticket;
  }

  void fill(std::string_view packed, std::uint64_t ticket, const std::optional<Entry>& entry) {
    const std::size_t bytes = entry ? bytes_in(entry->tuple()) : 0;
    const std::lock_guard lock(mutex_);
    const auto found = by_key_.find(packed);
    if (found == by_key_.end()) return;
    Slot& slot = *found->second;
    if (slot.ticket != ticket || slot.is_filled) return;
    // It would push out all the others, and then itself.
    if (slot.bytes + bytes > options_.max_bytes) return erase(found->second);
    slot.entry = entry;
    slot.is_filled = true;
    charge(slot, bytes);
  }

  void charge(Slot& slot, std::size_t bytes) {
    slot.bytes += bytes;
    bytes_ += bytes;
    while (slots_.size() > options_.max_entries || bytes_ > options_.max_bytes) {
      erase(std::prev(slots_.end()));
    }
  }

  void erase(Slots::iterator slot) {
    bytes_ -= slot->bytes;
    by_key_.erase(slot->key);
    slots_.erase(slot);
  }

  void apply(const Event& event) {
    if (event.kind == EventKind::stale || event.kind == EventKind::reset) return suspend();
    if (event.kind != EventKind::synced) return forget(shape.packed(event.key()));
    const std::lock_guard lock(mutex_);
    is_following_ = true;
  }

  void suspend() {
    const std::lock_guard lock(mutex_);
    is_following_ = false;
    by_key_.clear();
    slots_.clear();
    bytes_ = 0;
  }

  const NearCacheOptions options_;
  std::mutex mutex_;
  /// The one that was read last comes first.
  Slots slots_;
  std::unordered_map<std::string_view, Slots::iterator> by_key_;
  std::size_t bytes_ = 0;
  std::uint64_t tickets_ = 0;
  bool is_following_ = true;
  NearCacheCounts counts_;
  Follower follower_;
};

NearCache::NearCache(const Space& space, const NearCacheOptions& options)
    : state_(std::make_unique<State>(space, options)) {}
NearCache::NearCache(NearCache&& other) noexcept = default;
NearCache& NearCache::operator=(NearCache&& other) noexcept = default;
NearCache::~NearCache() = default;

std::optional<Entry> NearCache::get(KeyView key) const { return state_->get(key); }

Version NearCache::put(TupleView tuple, const PutOptions& options) const {
  return state_->write(state_->shape.key_of(tuple),
                       [&] { return state_->space.put(tuple, options); });
}

std::optional<Entry> NearCache::update(KeyView key, const Update& update) const {
  return state_->write(key, [&] { return state_->space.update(key, update); });
}

std::optional<Entry> NearCache::take(KeyView key) const {
  return state_->write(key, [&] { return state_->space.take(key); });
}

void NearCache::forget(KeyView key) const { state_->forget(state_->shape.packed(key)); }

NearCacheCounts NearCache::counts() const { return state_->counts(); }

}  // namespace tuplegrid::patterns
