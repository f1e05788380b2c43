#include "net/client/intent.h"

#include "engine/key.h"

namespace tuplegrid::net {

Draft::Draft(SpaceClient& space, const Intent& intent)
    : code_(intent.code), operand_(intent.operand) {
  const engine::Schema& known = *space.schema();
  try {
    prepare(space, known, intent);
  } catch (const engine::UnknownField&) {
    space.refresh();
    prepare(space, *space.schema(), intent);
  }
}

void Draft::prepare(SpaceClient& space, const engine::Schema& schema, const Intent& intent) {
  if (intent.key == nullptr) return prepare_row(space, schema, intent);
  conform_key(schema, *intent.key, row_);
  partition_ = partition_of_key(schema, [&](std::size_t part) { return row_[part]; });
  if (intent.update != nullptr) prepare_update(schema, *intent.update);
  if (intent.tuple != nullptr) prepare_other(schema, *intent.tuple);
}

void Draft::prepare_row(SpaceClient& space, const engine::Schema& schema, const Intent& intent) {
  conform_fields(schema, *intent.tuple, row_);
  require_fields(schema, row_);
  if (intent.expected != nullptr) prepare_other(schema, *intent.expected);
  const bool adds_to_bag = schema.is_bag() && code_ <= OperationCode::put_if_absent;
  if (schema.is_bag() && row_[0].is_null() != adds_to_bag) {
    refuse_field(schema, 0, adds_to_bag ? "is given by the grid" : "must say which entry is meant");
  }
  if (schema.is_bag() && !adds_to_bag) {
    partition_ = partition_of_key(schema, [&](std::size_t) { return row_[0]; });
  } else if (schema.distribution().empty()) {
    partition_ = space.next_partition();
  } else {
    partition_ = distribute(schema, [&](std::size_t column) { return row_[column]; });
  }
}

void Draft::prepare_other(const engine::Schema& schema, const TupleView& tuple) {
  conform_fields(schema, tuple, other_);
  if (schema.is_bag() && other_[0].is_null()) other_[0] = row_[0];
  require_fields(schema, other_);
}

void Draft::prepare_update(const engine::Schema& schema, const Update& update) {
  if (update.create && schema.is_bag()) {
    throw Error(ErrorCode::invalid_argument, "an update can't create an entry in a bag");
  }
  engine::Values addends;
  const engine::ColumnSet set = conform_fields(schema, update.set, other_);
  const engine::ColumnSet added = conform_fields(schema, update.add, addends);
  modes_.assign(other_.size(), static_cast<char>(UpdateMode::keep));
  for (std::size_t column = 0; column < other_.size(); ++column) {
    if (set[column]) modes_[column] = static_cast<char>(UpdateMode::set);
    if (!added[column]) continue;
    if (set[column]) refuse_field(schema, column, "is both set and added to");
    if (addends[column].type() != Type::integer && addends[column].type() != Type::real) {
      refuse_field(schema, column, "can be added to only if it and what is added are numbers");
    }
    modes_[column] = static_cast<char>(UpdateMode::add);
    other_[column] = addends[column];
  }
  other_.insert(other_.begin(), ValueView::of_bytes(Type::blob, modes_));
}

void Draft::append_to(engine::Buffer& out) const {
  const std::size_t start = out.size();
  try {
    Operation::append_header(out, code_, partition_, operand_, !other_.empty());
    append_row(out, row_);
    if (!other_.empty()) append_row(out, other_);
  } catch (const Error&) {
    out.truncate(start);
    throw;
  }
}

}  // namespace tuplegrid::net
