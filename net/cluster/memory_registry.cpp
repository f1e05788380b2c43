#include "net/cluster/memory_registry.h"

#include <algorithm>
#include <memory>
#include <mutex>

#include "tuplegrid/cluster.h"

namespace tuplegrid::net {
namespace {

constexpr std::size_t most_operations = 128;
constexpr std::size_t most_request_bytes = std::size_t{1536} << 10;

Registry::Failure refuse(const std::string& cause) {
  return Error(ErrorCode::unavailable, "the cluster's records can't be changed: " + cause);
}

Registry::Failure check_form(const Registry::Swap& swap) {
  if (std::max(swap.guards.size(), swap.writes.size()) > most_operations) {
    return refuse("too many operations in one request");
  }
  std::set<std::string_view> keys;
  std::size_t bytes = 0;
  for (const auto& write : swap.writes) {
    if (write.key.empty()) return refuse("a key is not provided");
    if (!keys.insert(write.key).second) return refuse("a duplicate key in one request");
    bytes += write.key.size() + write.value.size();
  }
  return bytes > most_request_bytes ? refuse("the request is too large") : std::nullopt;
}

struct SharedStore {
  /// Held while doorbells ring, so that none rings after its registry has ended. They may call.
  std::recursive_mutex mutex;
  RecordStore store;
  std::map<const Registry*, std::function<void()>> doorbells;
};

class MemoryRegistry final : public Registry {
 public:
  explicit MemoryRegistry(std::shared_ptr<SharedStore> shared) : shared_(std::move(shared)) {}

  ~MemoryRegistry() override {
    use([&](RecordStore& store) {
      shared_->doorbells.erase(this);
      store.end(lease_);
    });
  }

  void read(const std::string& prefix, std::function<void(Records, const Failure&)> done) override {
    Records records;
    use([&](RecordStore& store) { records = store.read(prefix); });
    done(std::move(records), {});
  }

  void swap(const Swap& swap, std::function<void(bool, const Failure&)> done) override {
    RecordStore::Outcome outcome;
    use([&](RecordStore& store) { outcome = store.swap(swap, lease_); });
    done(outcome.swapped, outcome.failure);
  }

  void keep_alive(std::function<void(const Failure&)> done) override {
    use([&](RecordStore& store) {
      if (!store.is_alive(lease_)) lease_ = store.grant();
    });
    done({});
  }

  void resign(std::function<void(const Failure&)> done) override {
    use([&](RecordStore& store) { store.end(lease_); });
    done({});
  }

  void watch(const std::string& /*prefix*/, std::function<void()> ring) override {
    use([&](RecordStore&) { shared_->doorbells[this] = std::move(ring); });
  }

 private:
  void use(const std::function<void(RecordStore&)>& action) {
    const std::lock_guard lock(shared_->mutex);
    const Revision before = shared_->store.revision();
    action(shared_->store);
    if (shared_->store.revision() == before) return;
    for (const auto& [registry, ring] : shared_->doorbells) ring();
  }

  std::shared_ptr<SharedStore> shared_;
  RecordStore::Lease lease_ = 0;
};

}  // namespace

Registry::Records RecordStore::read(const std::string& prefix) const {
  Registry::Records found;
  for (auto at = records_.lower_bound(prefix); at != records_.end(); ++at) {
    if (!at->first.starts_with(prefix)) break;
    found.emplace_hint(found.end(), at->first, at->second.record);
  }
  return found;
}

RecordStore::Outcome RecordStore::swap(const Registry::Swap& swap, Lease lease) {
  if (auto failure = check_form(swap)) return {.failure = std::move(failure)};
  if (!std::ranges::all_of(swap.guards, [this](const auto& guard) { return holds(guard); })) {
    return {};
  }
  if (!is_alive(lease) && std::ranges::any_of(swap.writes, &Registry::Swap::Write::is_leased)) {
    return {.failure = refuse("this member has no lease")};
  }
  if (!swap.writes.empty()) ++revision_;
  for (const auto& write : swap.writes) {
    records_[write.key] = {{write.value, revision_}, write.is_leased ? lease : 0};
  }
  return {.swapped = true};
}

RecordStore::Lease RecordStore::grant() { return *leases_.insert(++last_lease_).first; }

void RecordStore::end(Lease lease) {
  if (leases_.erase(lease) == 0) return;
  if (std::erase_if(records_, [&](const auto& held) { return held.second.lease == lease; }) > 0) {
    ++revision_;
  }
}

void RecordStore::wipe() {
  records_.clear();
  leases_.clear();
  revision_ = 0;
}

bool RecordStore::holds(const Registry::Swap::Guard& guard) const {
  const auto held = records_.find(guard.key);
  return guard.revision == (held == records_.end() ? 0 : held->second.record.revision);
}

}  // namespace tuplegrid::net

namespace tuplegrid {

std::unique_ptr<net::Registry> Coordination::open() const { return open_(); }

Coordination Coordination::in_process() {
  return Coordination([shared = std::make_shared<net::SharedStore>()] {
    return std::make_unique<net::MemoryRegistry>(shared);
  });
}

}  // namespace tuplegrid
