// A write goes, in one transaction, to the space and to a durable space of unsaved writes, which
// holds the latest for each key. A saver reads those only once it has the store to itself, and
// afterwards removes each that is still the same. So any number of savers may run, die or stall.
//
// The truth about a key is its unsaved write, or else what the store has. The space only caches it.

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <thread>

#include "patterns/deadline.h"
#include "patterns/layout.h"
#include "patterns/packing.h"
#include "tuplegrid/patterns/backing_store.h"

namespace tuplegrid::patterns {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t keys_a_save = 512;
const std::string removed_field = "_removed";
// Writers wait for a key that is being loaded, so this must end before their patience does.
constexpr Duration load_lease = 3s;

Definition unsaved_definition(const Definition& cached) {
  std::vector<Field> fields = require_key(cached, "a backing store").fields;
  for (Field& field : fields) field.required = false;
  fields.insert(fields.begin(), {removed_field, Type::boolean});
  return define("unsaved", cached.name, std::move(fields), cached.key, {});
}

// The cached space may have gained fields while writes waited here.
Space open_unsaved(const Grid& grid, const Definition& cached) {
  const Definition wanted = unsaved_definition(cached);
  if (const std::optional<Space> existing = grid.find(wanted.name)) {
    const std::vector<Field> known = existing->definition().fields;
    const auto [unmatched, added] =
        std::ranges::mismatch(known, wanted.fields, {}, &Field::name, &Field::name);
    if (unmatched == known.end() && added != wanted.fields.end()) {
      const Definition addition{wanted.name, {added, wanted.fields.end()}};
      grid.alter(wanted.name, {.add_fields = to_declaration(addition)});
    }
  }
  return grid.create(wanted);
}

std::optional<Tuple> tuple_in(const Entry& unsaved) {
  if (!unsaved.tuple()[removed_field].is_null()) return std::nullopt;
  return without_field(unsaved.tuple(), removed_field);
}

void log_to_standard_error(std::string_view message) {
  fmt::print(stderr, "tuplegrid: {}\n", message);
}

}  // namespace

class StoredSpace::State {
 public:
  State(const Grid& grid, const Space& space, std::shared_ptr<BackingStore> store,
        const StoredSpaceOptions& options)
      : grid_(grid),
        space_(space),
        shape_(space.definition()),
        unsaved_(open_unsaved(grid, space.definition())),
        store_(std::move(store)),
        log_(options.log ? options.log : log_to_standard_error) {
    if (!store_) throw Error(ErrorCode::invalid_argument, "a stored space needs a store");
    if (options.write_delay == forever) return;
    saver_ = std::jthread(std::bind_front(&State::keep_saving, this), options.write_delay);
  }

  std::optional<Tuple> get(KeyView key) const {
    if (const std::optional<Entry> entry = space_.get(key)) return entry->tuple();
    // The lock keeps a write from slipping in between the load and the put of what it gave. It also
    // lets readers that miss together share one load.
    std::optional<Lock> lock = space_.lock(key, {.timeout = load_lease, .lease = load_lease});
    if (lock && lock->entry()) return lock->tuple();
    const std::optional<Entry> unsaved = unsaved_.get(key);
    std::optional<Tuple> tuple = unsaved ? tuple_in(*unsaved) : store_->load(shape_.conform(key));
    try {
      if (lock && tuple) lock->release(*tuple);
    } catch (const Error& error) {
      // The tuple is right, though it can't be kept.
      if (error.code() != ErrorCode::lock_lost && error.code() != ErrorCode::full) throw;
    }
    return tuple;
  }

  void put(TupleView tuple) const {
    space_.check(tuple);
    store_->check(shape_.key_of(tuple));
    const auto write = [&](Transaction& both) {
      both.put(space_, tuple);
      both.put(unsaved_, tuple);
    };
    // A conflict may come of a load's lock, for which a pessimistic try waits without spinning.
    transact(grid_, write, {.pessimistic = true});
  }

  void remove(KeyView given) const {
    const Key key = shape_.conform(given);
    store_->check(key);
    Tuple removal{{removed_field, true}};
    for (std::size_t at = 0; at < key.size(); ++at) removal.set(shape_.fields()[at].name, key[at]);
    // To an optimistic one, taking a key with no entry is a read, which a load's lock lets pass.
    Transaction both = grid_.transaction({.pessimistic = true});
    both.take(space_, key);
    both.put(unsaved_, removal);
    both.commit();
  }

  void flush() const {
    std::exception_ptr refusal;
    Cursor waiting = unsaved_.query();
    for (bool has_more = true; has_more;) {
      std::vector<Key> keys;
      for (const Entry& entry : waiting) {
        keys.push_back(entry.key());
        if (keys.size() == keys_a_save) break;
      }
      has_more = keys.size() == keys_a_save;
      if (keys.empty() || !refusal_to_save(keys)) continue;
      // One write that the store won't have must not hold up the others.
      for (const Key& key : keys) {
        if (const std::exception_ptr own = refusal_to_save({key}); !refusal) refusal = own;
      }
    }
    if (refusal) std::rethrow_exception(refusal);
  }

  std::uint64_t unsaved() const { return unsaved_.count(); }

 private:
  /// Null if the writes were saved. Throws if the store or the grid can't be reached at all.
  std::exception_ptr refusal_to_save(const std::vector<Key>& keys) const {
    Batch removals = unsaved_.batch();
    try {
      store_->save([&] {
        Batch reads = unsaved_.batch();
        for (const Key& key : keys) reads.get(key);
        std::vector<StoreWrite> writes;
        for (const Result& result : run_all(reads)) {
          if (!result.entry) continue;
          writes.push_back({result.entry->key(), tuple_in(*result.entry)});
          removals.compare_and_take(writes.back().key, result.entry->version());
        }
        return writes;
      });
    } catch (...) {
      if (removals.size() == 0) throw;
      return std::current_exception();
    }
    run_all(removals);
    return nullptr;
  }

  void keep_saving(const std::stop_token& stop, Duration write_delay) const {
    std::string last_complaint;
    // The last round is for a grid that ends with this process, and would take the writes along.
    for (bool is_last = false; !is_last;) {
      is_last = stop.stop_requested();
      try {
        if (!is_last) await_write(stop);
        if (is_last || pause(stop, write_delay)) flush();
        last_complaint.clear();
      } catch (const std::exception& failure) {
        const auto* error = dynamic_cast<const Error*>(&failure);
        if (error != nullptr && error->code() == ErrorCode::closed) return;
        if (std::exchange(last_complaint, failure.what()) != failure.what()) {
          log_(fmt::format("writes to {} wait for their store: {}", space_.name(), failure.what()));
        }
        pause(stop, 1s);
      }
    }
  }

  void await_write(const std::stop_token& stop) const {
    Browser writes = unsaved_.get_browser();
    const std::stop_callback on_stop(stop, [&] { writes.close(); });
    writes.next();
  }

  const Grid& grid_;
  const Space space_;
  const KeyShape shape_;
  const Space unsaved_;
  const std::shared_ptr<BackingStore> store_;
  const Log log_;
  std::jthread saver_;
};

StoredSpace::StoredSpace(const Grid& grid, const Space& space, std::shared_ptr<BackingStore> store,
                         const StoredSpaceOptions& options)
    : state_(std::make_unique<State>(grid, space, std::move(store), options)) {}
StoredSpace::StoredSpace(StoredSpace&& other) noexcept = default;
StoredSpace& StoredSpace::operator=(StoredSpace&& other) noexcept = default;
StoredSpace::~StoredSpace() = default;

std::optional<Tuple> StoredSpace::get(KeyView key) const { return state_->get(key); }
void StoredSpace::put(TupleView tuple) const { state_->put(tuple); }
void StoredSpace::remove(KeyView key) const { state_->remove(key); }
void StoredSpace::flush() const { state_->flush(); }
std::uint64_t StoredSpace::unsaved() const { return state_->unsaved(); }

}  // namespace tuplegrid::patterns
