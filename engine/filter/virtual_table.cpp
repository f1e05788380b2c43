#include "engine/filter/virtual_table.h"

#include <cstdlib>
#include <new>
#include <optional>

#include "engine/value/calendar.h"

namespace tuplegrid::engine {
namespace {

using Sign = Comparison::Sign;

VirtualTable& table_of(sqlite3_vtab_cursor* cursor) {
  return *static_cast<VirtualTable*>(cursor->pVtab);
}

std::optional<Sign> sign_of(int operation) {
  switch (operation) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
      return Sign::equal;
    case SQLITE_INDEX_CONSTRAINT_NE:
      return Sign::unequal;
    case SQLITE_INDEX_CONSTRAINT_LT:
      return Sign::less;
    case SQLITE_INDEX_CONSTRAINT_LE:
      return Sign::less_or_equal;
    case SQLITE_INDEX_CONSTRAINT_GT:
      return Sign::greater;
    case SQLITE_INDEX_CONSTRAINT_GE:
      return Sign::greater_or_equal;
    case SQLITE_INDEX_CONSTRAINT_IS:
      return Sign::is;
    case SQLITE_INDEX_CONSTRAINT_LIKE:
      return Sign::like;
    default:
      return std::nullopt;
  }
}

int connect(sqlite3* connection, void* data, int /*count*/, const char* const* /*arguments*/,
            sqlite3_vtab** result, char** /*message*/) {
  auto* const table = static_cast<VirtualTable*>(data);
  // The columns have no declared type, so SQLite converts nothing that it compares with them.
  sqlite3_str* const declaration = sqlite3_str_new(connection);
  sqlite3_str_appendall(declaration, "CREATE TABLE t(c0");
  for (int column = 1; column < std::ssize(table->types); ++column) {
    sqlite3_str_appendf(declaration, ", c%d", column);
  }
  sqlite3_str_appendall(declaration, ")");
  char* const sql = sqlite3_str_finish(declaration);
  const int status = sql == nullptr ? SQLITE_NOMEM : sqlite3_declare_vtab(connection, sql);
  sqlite3_free(sql);
  *result = table;
  return status;
}

// The plan is text: for each comparison its column, its sign and whether it has a list.
int best_index(sqlite3_vtab* /*table*/, sqlite3_index_info* info) {
  sqlite3_str* const plan = sqlite3_str_new(nullptr);
  int accepted = 0;
  for (int at = 0; at < info->nConstraint; ++at) {
    const auto& constraint = info->aConstraint[at];
    const auto sign = sign_of(constraint.op);
    if (constraint.usable == 0 || !sign) continue;
    info->aConstraintUsage[at] = {.argvIndex = ++accepted, .omit = 1};
    sqlite3_str_appendf(plan, "%d %d %d ", constraint.iColumn, static_cast<int>(*sign),
                        sqlite3_vtab_in(info, at, 1));
  }
  const int status = sqlite3_str_errcode(plan);
  info->idxStr = sqlite3_str_finish(plan);
  info->needToFreeIdxStr = 1;
  info->estimatedCost = accepted > 0 ? 1 : 1e9;
  return status;
}

int read_list(sqlite3_value* list, std::vector<Value>& values) {
  sqlite3_value* value = nullptr;
  int status = sqlite3_vtab_in_first(list, &value);
  for (; status == SQLITE_OK; status = sqlite3_vtab_in_next(list, &value)) {
    values.emplace_back(view_of(value));
  }
  return status == SQLITE_DONE ? SQLITE_OK : status;
}

int filter(sqlite3_vtab_cursor* cursor, int /*number*/, const char* plan, int count,
           sqlite3_value** arguments) try {
  const auto next_number = [&plan] {
    char* rest = nullptr;
    const auto number = std::strtol(plan, &rest, 10);
    plan = rest;
    return number;
  };
  for (int at = 0; at < count; ++at) {
    Comparison& comparison = table_of(cursor).probe->comparisons.emplace_back();
    comparison.column = static_cast<Column>(next_number());
    comparison.sign = static_cast<Sign>(next_number());
    if (next_number() == 0) {
      comparison.values.emplace_back(view_of(arguments[at]));
    } else if (const int status = read_list(arguments[at], comparison.values)) {
      return status;
    }
  }
  return SQLITE_OK;
} catch (const std::bad_alloc&) {
  return SQLITE_NOMEM;
}

int next(sqlite3_vtab_cursor* cursor) {
  VirtualTable& table = table_of(cursor);
  prefetch_ahead(table.rows, ++table.at, table.end);
  return SQLITE_OK;
}

int at_end(sqlite3_vtab_cursor* cursor) {
  const VirtualTable& table = table_of(cursor);
  return table.at == table.end ? 1 : 0;
}

[[gnu::flatten]] int read_column(sqlite3_vtab_cursor* cursor, sqlite3_context* context,
                                 int column) {
  const VirtualTable& table = table_of(cursor);
  if (table.probe != nullptr) [[unlikely]] {
    table.probe->outcome = Probe::Outcome::partial;
    return SQLITE_ABORT;
  }
  const Type type = table.types[static_cast<std::size_t>(column)];
  const ValueView value = table.rows[*table.at].value(static_cast<std::size_t>(column), type);
  if (value.is_null()) return SQLITE_OK;
  if (type == Type::real) {
    sqlite3_result_double(context, value.real());
  } else if (!has_bytes(type)) {
    sqlite3_result_int64(context, value.number() * (type == Type::date ? microseconds_a_day : 1));
  } else if (!table.allowance->try_spend(value.bytes().size() / 8)) {
    // That is for comparing it, which SQLite does by itself.
    return SQLITE_ABORT;
  } else if (type == Type::json) {
    // Only if SQLite finds the zero byte itself does it parse the text without copying it.
    sqlite3_result_text(context, value.bytes().data(), -1, SQLITE_STATIC);
  } else {
    set_result(context, value, SQLITE_STATIC);
  }
  return SQLITE_OK;
}

void keep(sqlite3_context* context, int /*count*/, sqlite3_value** /*arguments*/) {
  auto* const table = static_cast<VirtualTable*>(sqlite3_user_data(context));
  *table->kept++ = *table->at;
}

sqlite3_module make_module() {
  sqlite3_module module{};
  module.xConnect = connect;
  module.xBestIndex = best_index;
  module.xDisconnect = [](sqlite3_vtab*) { return SQLITE_OK; };
  module.xOpen = [](sqlite3_vtab* table, sqlite3_vtab_cursor** cursor) {
    *cursor = &static_cast<VirtualTable*>(table)->cursor;
    return SQLITE_OK;
  };
  module.xClose = [](sqlite3_vtab_cursor*) { return SQLITE_OK; };
  module.xFilter = filter;
  module.xNext = next;
  module.xEof = at_end;
  module.xColumn = read_column;
  module.xRowid = [](sqlite3_vtab_cursor*, sqlite3_int64*) { return SQLITE_MISUSE; };
  return module;
}

}  // namespace

int VirtualTable::attach(sqlite3* connection, const Schema& schema) {
  static const sqlite3_module module = make_module();
  for (const Field& field : schema.columns()) types.push_back(field.type);
  if (const int status = sqlite3_create_module(connection, "t", &module, this)) return status;
  return sqlite3_create_function(connection, "keep", 0, SQLITE_UTF8, this, keep, nullptr, nullptr);
}

void VirtualTable::start_scan(const Row* batch, Positions positions, Allowance& given) {
  allowance = &given;
  rows = batch;
  at = kept = positions.data();
  end = at + positions.size();
  probe = nullptr;
}

void VirtualTable::start_probe(Probe& result, Allowance& given) {
  static constexpr std::uint32_t only_position = 0;
  allowance = &given;
  at = &only_position;
  end = at + 1;
  probe = &result;
}

ValueView view_of(sqlite3_value* value) {
  const int type = sqlite3_value_type(value);
  if (type == SQLITE_NULL) return {};
  if (type == SQLITE_INTEGER) return sqlite3_value_int64(value);
  if (type == SQLITE_FLOAT) return sqlite3_value_double(value);
  // Unlike sqlite3_value_text, this makes no copy to put a zero byte after.
  const auto* const bytes = static_cast<const char*>(sqlite3_value_blob(value));
  const auto size = static_cast<std::size_t>(sqlite3_value_bytes(value));
  return ValueView::of_bytes(type == SQLITE_TEXT ? Type::text : Type::blob,
                             {size == 0 ? "" : bytes, size});
}

void set_result(sqlite3_context* context, const ValueView& shown,
                sqlite3_destructor_type lifetime) {
  if (shown.type() == Type::integer) {
    sqlite3_result_int64(context, shown.number());
  } else if (shown.type() == Type::real) {
    sqlite3_result_double(context, shown.real());
  } else if (shown.type() == Type::text) {
    sqlite3_result_text64(context, shown.bytes().data(), shown.bytes().size(), lifetime,
                          SQLITE_UTF8);
  } else if (shown.type() == Type::blob) {
    sqlite3_result_blob64(context, shown.bytes().data(), shown.bytes().size(), lifetime);
  }
}

}  // namespace tuplegrid::engine
