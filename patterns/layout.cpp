#include "patterns/layout.h"

#include <array>
#include <numeric>

namespace tuplegrid::patterns {
namespace {

// In the order of Type, from `boolean` on.
constexpr std::array<std::string_view, 8> any_value_names{
    "boolean", "integer", "double", "text", "blob", "date", "timestamp", "json"};

}  // namespace

Definition define(std::string_view kind, std::string_view name, std::vector<Field> fields,
                  std::vector<std::string> key, SpaceOptions options) {
  std::string full_name(kind);
  if (name.empty()) throw Error(ErrorCode::invalid_argument, "a " + full_name + " needs a name");
  options.labels[pattern_label] = kind;
  full_name.append(":").append(name);
  return {std::move(full_name), std::move(fields), std::move(key), std::move(options)};
}

std::vector<Field> and_any_value(std::vector<Field> fields) {
  for (std::size_t at = 0; at < any_value_names.size(); ++at) {
    fields.push_back({std::string(any_value_names[at]), static_cast<Type>(at + 1)});
  }
  return fields;
}

FieldView as_any_value(ValueView value) {
  return {any_value_names[value.is_null() ? 0 : static_cast<std::size_t>(value.type()) - 1], value};
}

Value any_value_in(const Tuple& tuple) {
  for (std::size_t at = tuple.size() - any_value_names.size(); at < tuple.size(); ++at) {
    if (const ValueView value = tuple.field(at).value; !value.is_null()) return value;
  }
  return {};
}

std::optional<Value> any_value_in(const std::optional<Entry>& entry) {
  if (!entry) return std::nullopt;
  return any_value_in(entry->tuple());
}

// It follows from the name so that not all such spaces share one shard.
FieldView lane_of(const Space& space) {
  const auto add = [](int sum, unsigned char byte) { return sum + byte; };
  return {lane_field.name, std::accumulate(space.name().begin(), space.name().end(), 0, add)};
}

Tuple without_field(const Tuple& tuple, std::string_view name) {
  std::vector<FieldView> fields;
  fields.reserve(tuple.size());
  for (std::size_t at = 0; at < tuple.size(); ++at) {
    if (const FieldView field = tuple.field(at); field.name != name) fields.push_back(field);
  }
  return Tuple(TupleView(fields));
}

bool put_over(const Space& space, const std::optional<Entry>& seen, TupleView tuple,
              const PutOptions& options) {
  if (!seen) return space.put_if_absent(tuple, options).has_value();
  return space.compare_and_put(seen->version(), tuple, options).has_value();
}

std::vector<Result> run_all(Batch& batch) {
  std::vector<Result> results = batch.run();
  for (const Result& result : results) {
    if (result.error) throw Error(*result.error);
  }
  return results;
}

void transact(const Grid& grid, const std::function<void(Transaction&)>& work,
              const TransactionOptions& retries) {
  for (TransactionOptions options;; options = retries) {
    try {
      Transaction transaction = grid.transaction(options);
      work(transaction);
      return transaction.commit();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::conflict) throw;
    }
  }
}

}  // namespace tuplegrid::patterns
