#include "net/client/intent.h"

#include <utf8proc.h>

#include "engine/key.h"

namespace tuplegrid::net {

namespace {

Terms terms_of(const Intent& intent) {
  const PutOptions* const options = intent.options;
  Terms terms{.delay = std::max(options != nullptr ? options->delay : intent.delay, no_wait)};
  if (const auto life = options != nullptr ? options->ttl : intent.life)
    terms.life = positive(*life);
  if (options == nullptr) return terms;
  terms.ephemeral = options->ephemeral ? 1 : 0;
  if (options->at) {
    constexpr auto latest = std::chrono::floor<Timestamp::duration>(engine::never);
    terms.due = std::clamp(options->at->time_since_epoch(), Timestamp::duration(), latest);
  }
  return terms;
}

/// A reason is often a program's output, and must not be refused for a stray byte or its length.
std::string storable(std::string_view reason) {
  constexpr std::size_t most_bytes = 8192;
  std::string text;
  while (!reason.empty()) {
    utf8proc_int32_t ignored = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(reason.data()),
                                       std::ssize(reason), &ignored);
    const std::string_view character = size > 0 ? reason.substr(0, size) : "\uFFFD";
    if (text.size() + character.size() > most_bytes) break;
    text += character;
    reason.remove_prefix(size > 0 ? size : 1);
  }
  return text;
}

}  // namespace

Duration positive(Duration life) {
  if (life > no_wait) return life;
  throw Error(ErrorCode::invalid_argument, "a time to live or a lease must be longer than zero");
}

Draft::Draft(SpaceClient& space, const Intent& intent)
    : code_(intent.code),
      operand_(intent.operand),
      max_tuple_bytes_(space.link().max_tuple_bytes()),
      terms_(terms_of(intent)) {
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
  if (code_ == OperationCode::fail) other_ = {text_ = storable(intent.reason)};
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
  } else if (schema.is_scattered()) {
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
  text_.assign(other_.size(), static_cast<char>(UpdateMode::keep));
  for (std::size_t column = 0; column < other_.size(); ++column) {
    if (set[column]) text_[column] = static_cast<char>(UpdateMode::set);
    if (!added[column]) continue;
    if (set[column]) refuse_field(schema, column, "is both set and added to");
    if (addends[column].type() != Type::integer && addends[column].type() != Type::real) {
      refuse_field(schema, column, "can be added to only if it and what is added are numbers");
    }
    text_[column] = static_cast<char>(UpdateMode::add);
    other_[column] = addends[column];
  }
  other_.insert(other_.begin(), ValueView::of_bytes(Type::blob, text_));
}

void Draft::append_within_limit(engine::Buffer& out, const engine::Values& values) const {
  const std::size_t start = out.size();
  append_row(out, values);
  if (out.size() - start > max_tuple_bytes_)
    throw tuple_too_large(out.size() - start, max_tuple_bytes_);
}

void Draft::append_to(engine::Buffer& out) const {
  const std::size_t start = out.size();
  try {
    const char* const terms = terms_ != Terms() ? reinterpret_cast<const char*>(&terms_) : nullptr;
    Operation{code_, partition_, operand_, {}, {}, terms}.append_header(out, !other_.empty());
    append_within_limit(out, row_);
    if (!other_.empty()) append_within_limit(out, other_);
  } catch (const Error&) {
    out.truncate(start);
    throw;
  }
}

}  // namespace tuplegrid::net
