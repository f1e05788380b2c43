#include <sqlite3.h>

#include <algorithm>
#include <mutex>

#include "patterns/packing.h"
#include "tuplegrid/patterns/backing_store.h"
#include "tuplegrid/text.h"

namespace tuplegrid::patterns {
namespace {

constexpr int busy_milliseconds = 5000;

template <class Handle>
using Owned = std::unique_ptr<Handle, int (*)(Handle*)>;

std::string_view column_type(Type type) {
  if (type == Type::boolean || type == Type::integer) return "INTEGER";
  if (type == Type::real) return "REAL";
  return type == Type::blob ? "BLOB" : "TEXT";
}

/// In `form`, {0} is a field's name and {1} its column's type.
std::string listed(const std::vector<Field>& fields, std::string_view form,
                   std::string_view separator = ", ") {
  std::string list;
  for (const Field& field : fields) {
    if (!list.empty()) list += separator;
    list += fmt::format(fmt::runtime(form), quote_name(field.name), column_type(field.type));
  }
  return list;
}

int bind_value(sqlite3_stmt* statement, int parameter, ValueView value) {
  if (value.is_null()) return sqlite3_bind_null(statement, parameter);
  if (value.type() == Type::real) return sqlite3_bind_double(statement, parameter, value.real());
  if (column_type(value.type()) == "INTEGER") {
    return sqlite3_bind_int64(statement, parameter, value.number());
  }
  const std::string bytes = has_bytes(value.type()) ? std::string(value.bytes()) : to_text(value);
  if (value.type() == Type::blob) {
    return sqlite3_bind_blob64(statement, parameter, bytes.data(), bytes.size(), SQLITE_TRANSIENT);
  }
  return sqlite3_bind_text64(statement, parameter, bytes.data(), bytes.size(), SQLITE_TRANSIENT,
                             SQLITE_UTF8);
}

/// Empty if the column holds what the type can't.
std::optional<Value> column_value(sqlite3_stmt* row, int column, Type type) {
  const int stored = sqlite3_column_type(row, column);
  if (stored == SQLITE_NULL) return Value();
  if (type == Type::boolean && stored == SQLITE_INTEGER) {
    return sqlite3_column_int64(row, column) != 0;
  }
  if (type == Type::real && stored == SQLITE_FLOAT) return sqlite3_column_double(row, column);
  const auto* data = static_cast<const char*>(sqlite3_column_blob(row, column));
  const std::string_view bytes(data, sqlite3_column_bytes(row, column));
  if (type == Type::blob) return ValueView::of_bytes(type, bytes);
  return from_text(type, bytes);
}

class SqliteStore final : public BackingStore {
 public:
  SqliteStore(const std::filesystem::path& file, std::string_view table_name,
              const Definition& definition)
      : file_(file), fields_(require_key(definition, "a backing store").fields) {
    sqlite3* opened = nullptr;
    const int status = sqlite3_open(file.c_str(), &opened);
    database_.reset(opened);
    check_status(status);
    sqlite3_busy_timeout(opened, busy_milliseconds);
    // Or the quoted name of a column that the table lacks would be taken for text.
    sqlite3_db_config(opened, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);

    const std::string table = quote_name(table_name);
    const std::vector<Field> key = KeyShape(definition).fields();
    const std::string columns = listed(fields_, "{0}");
    const std::string has_key = listed(key, "{0} = ?", " AND ");
    std::vector<Field> others = fields_;
    std::erase_if(others, [&](const Field& field) { return std::ranges::contains(key, field); });
    execute(fmt::format("CREATE TABLE IF NOT EXISTS {} ({}, PRIMARY KEY ({}))", table,
                        listed(fields_, "{0} {1}"), listed(key, "{0}")));
    select_ = prepare(fmt::format("SELECT {} FROM {} WHERE {}", columns, table, has_key));
    delete_ = prepare(fmt::format("DELETE FROM {} WHERE {}", table, has_key));
    upsert_ = prepare(fmt::format(
        "INSERT INTO {} ({}) VALUES ({}) ON CONFLICT ({}) DO {}", table, columns,
        listed(fields_, "?"), listed(key, "{0}"),
        others.empty() ? "NOTHING" : "UPDATE SET " + listed(others, "{0} = excluded.{0}")));
  }

  std::optional<Tuple> load(const Key& key) override {
    const std::lock_guard lock(mutex_);
    const Owned<sqlite3_stmt> row = run(select_.get(), key);
    if (sqlite3_data_count(row.get()) == 0) return std::nullopt;
    Tuple tuple;
    for (const Field& field : fields_) {
      const auto value = column_value(row.get(), static_cast<int>(tuple.size()), field.type);
      if (!value) {
        throw Error(ErrorCode::invalid_tuple,
                    fmt::format("in {}, the {} of {} is no {}", file_, quote_name(field.name),
                                to_json(key), to_string(field.type)));
      }
      tuple.set(field.name, *value);
    }
    return tuple;
  }

  void save(const Collect& collect) override {
    const std::lock_guard lock(mutex_);
    execute("BEGIN IMMEDIATE");
    try {
      for (const StoreWrite& write : collect()) {
        write.tuple ? run(upsert_.get(), row_of(*write.tuple)) : run(delete_.get(), write.key);
      }
      execute("COMMIT");
    } catch (...) {
      sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
      throw;
    }
  }

 private:
  Values row_of(const Tuple& tuple) const {
    Values row;
    // A write may be older than a field.
    for (const Field& field : fields_)
      row.emplace_back(tuple.contains(field.name) ? tuple[field.name] : nullptr);
    std::size_t given = 0;
    for (std::size_t at = 0; at < tuple.size(); ++at)
      given += tuple.field(at).value.is_null() ? 0 : 1;
    if (given > row.size() - std::ranges::count_if(row, &Value::is_null)) {
      throw Error(ErrorCode::invalid_tuple,
                  fmt::format("{}: the store's definition lacks a field of {:.200}", file_,
                              to_json(tuple)));
    }
    return row;
  }

  void check_status(int status) const {
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
    ErrorCode code = ErrorCode::disk_failed;
    if (status == SQLITE_ERROR) code = ErrorCode::invalid_definition;
    if (status == SQLITE_BUSY) code = ErrorCode::unavailable;
    if (status == SQLITE_CONSTRAINT) code = ErrorCode::invalid_tuple;
    throw Error(code, fmt::format("{}: {}", file_, sqlite3_errmsg(database_.get())));
  }

  void execute(const std::string& sql) const {
    check_status(sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr));
  }

  Owned<sqlite3_stmt> prepare(const std::string& sql) const {
    sqlite3_stmt* statement = nullptr;
    check_status(sqlite3_prepare_v2(database_.get(), sql.c_str(), -1, &statement, nullptr));
    return {statement, sqlite3_finalize};
  }

  /// Steps once. The statement is reset when what this gives ends.
  Owned<sqlite3_stmt> run(sqlite3_stmt* statement, const Values& parameters) const {
    Owned<sqlite3_stmt> running(statement, sqlite3_reset);
    int parameter = 0;
    for (const Value& value : parameters) check_status(bind_value(statement, ++parameter, value));
    check_status(sqlite3_step(statement));
    return running;
  }

  const std::string file_;
  const std::vector<Field> fields_;
  std::mutex mutex_;
  Owned<sqlite3> database_{nullptr, sqlite3_close};
  Owned<sqlite3_stmt> select_{nullptr, sqlite3_finalize};
  Owned<sqlite3_stmt> delete_{nullptr, sqlite3_finalize};
  Owned<sqlite3_stmt> upsert_{nullptr, sqlite3_finalize};
};

}  // namespace

std::shared_ptr<BackingStore> sqlite_store(const std::filesystem::path& file,
                                           std::string_view table, const Definition& definition) {
  if (file.empty()) throw Error(ErrorCode::invalid_argument, "an SQLite store needs a file");
  // To SQLite, a relative name such as ":memory:" may mean a database that keeps nothing.
  return std::make_shared<SqliteStore>(absolute(file), table, definition);
}

}  // namespace tuplegrid::patterns
