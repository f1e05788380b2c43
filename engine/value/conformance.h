#pragma once

#include <absl/container/inlined_vector.h>

#include <bitset>
#include <span>

#include "engine/value/row.h"
#include "engine/value/schema.h"
#include "tuplegrid/error.h"
#include "tuplegrid/tuple.h"

// Whether values fit a space. A client converts what its caller gives, and a shard checks what
// arrives. Everything here throws `invalid_tuple`.

namespace tuplegrid::engine {

using Values = absl::InlinedVector<ValueView, 16>;
using ColumnSet = std::bitset<max_fields + 1>;

/// The one refusal that a later version of the definition might not make.
struct UnknownField : Error {
  explicit UnknownField(const std::string& message) : Error(ErrorCode::invalid_tuple, message) {}
};

/// `why` goes on from "the field F of S".
[[noreturn]] void refuse_field(const Schema& schema, std::size_t column, std::string_view why);

/// The value in the column's own type.
ValueView conform(const Schema& schema, Column column, ValueView value);

/// Sets `values` to a value for each column, NULL where the tuple gives none, and tells which it
/// gave. It doesn't look for missing fields.
ColumnSet conform_fields(const Schema& schema, TupleView tuple, Values& values);

/// Refuses NULL in a required column.
void require_fields(const Schema& schema, std::span<const ValueView> values);

void conform_key(const Schema& schema, KeyView key, Values& parts);

/// Checks stored bytes that came from outside this process. NULL passes.
void check_raw(const Schema& schema, Column column, std::string_view raw);

/// The same for a whole row, and for a key that is a row of its own.
void check_row(const Schema& schema, Row row);
void check_key(const Schema& schema, Row key);

}  // namespace tuplegrid::engine
