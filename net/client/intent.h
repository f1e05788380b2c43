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

  static Intent on_tuple(OperationCode code, const TupleView& tuple, std::uint64_t operand = 0) {
    return {code, nullptr, &tuple, operand};
  }
  static Intent on_key(OperationCode code, const KeyView& key, std::uint64_t operand) {
    return {code, &key, nullptr, operand};
  }
  static Intent waiting(OperationCode code, const KeyView& key, Duration timeout) {
    return on_key(code, key, std::max(timeout, no_wait).count());
  }
  static Intent to_lock(const KeyView& key, LockOptions options) {
    return waiting(options.wait_for_entry ? OperationCode::lock_entry : OperationCode::lock, key,
                   options.timeout);
  }
  static Intent to_swap(const TupleView& expected, const TupleView& tuple) {
    return {OperationCode::put_if_equal, nullptr, &tuple, 0, &expected};
  }
  static Intent to_update(const KeyView& key, const Update& update) {
    const auto code = update.create ? OperationCode::upsert : OperationCode::update;
    return {.code = code, .key = &key, .update = &update};
  }
};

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

  OperationCode code_;
  std::uint64_t operand_;
  engine::PartitionId partition_ = 0;
  engine::Values row_;
  engine::Values other_;
  std::string modes_;
};

}  // namespace tuplegrid::net
