#pragma once

#include <algorithm>
#include <cstdint>

#include "engine/value/conformance.h"
#include "net/client/space_client.h"
#include "net/protocol/operation.h"

namespace tuplegrid::net {

/// An operation in its caller's terms. It points to the caller's arguments.
struct Intent {
  OperationCode code;
  const KeyView* key = nullptr;
  const TupleView* tuple = nullptr;
  std::uint64_t operand = 0;
  const TupleView* expected = nullptr;
  const Update* update = nullptr;
  const PutOptions* options = nullptr;
  std::optional<Duration> life{};
  Duration delay{};
  std::string_view reason{};

  bool has_timeout() const {
    using enum OperationCode;
    return operand != 0 && (code == get || code == take || code == lock || code == lock_entry);
  }

  static Intent to_put(OperationCode code, const TupleView& tuple, const PutOptions& options,
                       Version expected = 0) {
    return {.code = code, .tuple = &tuple, .operand = expected, .options = &options};
  }
  static Intent to_release(const TupleView* tuple, Duration delay) {
    return {.code = OperationCode::release, .tuple = tuple, .delay = delay};
  }

  static Intent to_take_if_equal(const TupleView& expected) {
    return {OperationCode::take_if_equal, nullptr, &expected};
  }
  static Intent on_key(OperationCode code, const KeyView& key, std::uint64_t operand) {
    return {code, &key, nullptr, operand};
  }
  static Intent waiting(OperationCode code, const KeyView& key, Duration timeout) {
    return on_key(code, key, std::max(timeout, no_wait).count());
  }
  static Intent to_lock(const KeyView& key, LockOptions options) {
    Intent intent =
        waiting(options.wait_for_entry ? OperationCode::lock_entry : OperationCode::lock, key,
                options.timeout);
    intent.life = options.lease;
    return intent;
  }
  static Intent to_swap(const TupleView& expected, const TupleView& tuple,
                        const PutOptions& options) {
    return {OperationCode::put_if_equal, nullptr, &tuple, 0, &expected, nullptr, &options};
  }
  static Intent to_update(const KeyView& key, const Update& update) {
    const auto code = update.create ? OperationCode::upsert : OperationCode::update;
    return {.code = code, .key = &key, .update = &update};
  }
};

/// Refuses a time to live or a lease that would be over before it began.
Duration positive(Duration life);

/// An intent that has been checked against the space's definition and routed. It points to the
/// caller's arguments too.
class Draft {
 public:
  /// Throws `invalid_tuple`, after making sure that the definition is not just out of date.
  Draft(SpaceClient& space, const Intent& intent);

  engine::PartitionId partition() const { return partition_; }

  /// Throws `too_large`, and then appends nothing.
  void append_to(engine::Buffer& out) const;

 private:
  void prepare(SpaceClient& space, const engine::Schema& schema, const Intent& intent);
  void prepare_row(SpaceClient& space, const engine::Schema& schema, const Intent& intent);
  void prepare_update(const engine::Schema& schema, const Update& update);
  void prepare_other(const engine::Schema& schema, const TupleView& tuple);
  void append_within_limit(engine::Buffer& out, const engine::Values& values) const;

  OperationCode code_;
  std::uint64_t operand_;
  std::size_t max_tuple_bytes_;
  engine::PartitionId partition_ = 0;
  Terms terms_;
  engine::Values row_;
  engine::Values other_;
  std::string text_;  // An update's modes, or a failure's reason.
};

}  // namespace tuplegrid::net
