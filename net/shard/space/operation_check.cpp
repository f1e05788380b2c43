#include "net/shard/space/operation_check.h"

#include "engine/value/conformance.h"
#include "engine/value/validity.h"
#include "net/protocol/update.h"

namespace tuplegrid::net {
namespace {

using enum OperationCode;

[[noreturn]] void throw_malformed() {
  throw Error(ErrorCode::protocol, "an operation is malformed");
}

void check_other(const engine::Schema& schema, const Operation& operation) {
  const OperationCode code = operation.code;
  const bool is_update = code == update || code == upsert;
  if (!operation.other) {
    if (is_update || code == put_if_equal || code == fail) throw_malformed();
  } else if (is_update) {
    check_update(schema, operation);
  } else if (code == fail) {
    const ValueView reason = operation.other.value(0, Type::text);
    if (reason.is_null() || !engine::is_utf8(reason.bytes())) throw_malformed();
  } else {
    check_row(schema, operation.other);
  }
}

engine::PartitionId right_partition(const engine::Schema& schema, const Operation& operation) {
  if (operation.adds_to(schema)) {
    const auto value_in = [&](std::size_t column) { return schema.value(operation.row, column); };
    return schema.is_scattered() ? operation.partition : distribute(schema, value_in);
  }
  return partition_of_key(schema, [&](std::size_t part) {
    const engine::Column column = schema.key()[part];
    return operation.row.value(operation.has_whole_row() ? column : part, schema.type(column));
  });
}

}  // namespace

void check_opening(engine::SessionId session, Duration timeout) {
  using namespace std::chrono_literals;
  // The ids 0 and 1 have meanings of their own.
  if (session < 2 || timeout < 1ms || timeout > 1h)
    throw Error(ErrorCode::protocol, "a session is opened wrongly");
}

void check_operation(const engine::Store& store, const engine::Schema& schema,
                     const Operation& operation) {
  if (operation.code > abandon) throw_malformed();
  if (operation.terms_at != nullptr) {
    const Terms terms = operation.terms();
    if (std::min({terms.life, terms.delay, terms.due}) < no_wait) throw_malformed();
  }
  (operation.has_whole_row() ? engine::check_row : engine::check_key)(schema, operation.row);
  check_other(schema, operation);
  if (right_partition(schema, operation) != operation.partition ||
      operation.partition >= engine::partition_count ||
      !(store.is_replica() || store.leads(operation.partition))) {
    throw Error(ErrorCode::protocol, "an operation was sent to the wrong partition");
  }
}

}  // namespace tuplegrid::net
