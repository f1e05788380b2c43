#include "engine/filter/database.h"

#include <fmt/format.h>

#include <array>
#include <climits>
#include <new>

#include "engine/filter/functions.h"
#include "tuplegrid/error.h"

namespace tuplegrid::engine {
namespace {

// SQLite hands a bound pointer only to those who ask for it by its tag.
constexpr const char* matcher_tag = "tuplegrid matcher";
constexpr const char* part_tag = "tuplegrid part";

void call_function(sqlite3_context* context, int count, sqlite3_value** values);
void call_matcher(sqlite3_context* context, int count, sqlite3_value** values);
void call_part(sqlite3_context* context, int count, sqlite3_value** values);

}  // namespace

class Connection {
 public:
  explicit Connection(const Schema& schema) {
    sqlite3* opened = nullptr;
    const int status =
        sqlite3_open_v2(":memory:", &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    handle_.reset(opened);
    check(status);
    // Otherwise SQLite may plan a statement anew for the constants that are bound to it.
    check(sqlite3_db_config(handle(), SQLITE_DBCONFIG_ENABLE_QPSG, 1, nullptr));
    check(sqlite3_exec(handle(), "PRAGMA temp_store = MEMORY", nullptr, nullptr, nullptr));
    check(table_.attach(handle(), schema));
    for (const Function& function : functions()) {
      define(function.name, function.arity, SQLITE_DETERMINISTIC, &function, call_function);
    }
    define("test", 2, SQLITE_DETERMINISTIC, nullptr, call_matcher);
    define("part", 1, 0, nullptr, call_part);
  }

  sqlite3* handle() const { return handle_.get(); }
  VirtualTable& table() { return table_; }

  void limit_strings(std::size_t bytes) {
    sqlite3_limit(handle(), SQLITE_LIMIT_LENGTH, static_cast<int>(bytes));
  }

  void check(int status) const {
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
    if (status == SQLITE_NOMEM) throw std::bad_alloc();
    if (status != SQLITE_TOOBIG) throw Error(ErrorCode::filter_failed, sqlite3_errmsg(handle()));
    throw Error(ErrorCode::filter_failed,
                fmt::format("a string is longer than the {} bytes that this filter can handle",
                            sqlite3_limit(handle(), SQLITE_LIMIT_LENGTH, -1)));
  }

 private:
  void define(const char* name, int arity, int flags, const Function* function,
              void (*call)(sqlite3_context*, int, sqlite3_value**)) {
    check(sqlite3_create_function(handle(), name, arity, SQLITE_UTF8 | flags,
                                  const_cast<Function*>(function), call, nullptr, nullptr));
  }

  VirtualTable table_{};
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
};

class Statement {
 public:
  /// Resets the statement when it goes out of scope.
  using Run = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  Statement(std::shared_ptr<Connection> connection, const std::string& sql)
      : connection_(std::move(connection)) {
    connection_->limit_strings(INT_MAX);
    sqlite3_stmt* prepared = nullptr;
    connection_->check(
        sqlite3_prepare_v2(connection_->handle(), sql.c_str(), -1, &prepared, nullptr));
    handle_.reset(prepared);
  }

  Connection& connection() const { return *connection_; }

  /// Binds the arguments, which must outlive the run.
  Run start(const std::vector<Argument>& arguments) {
    int number = 0;
    for (const Argument& argument : arguments) {
      ++number;
      connection_->check(std::visit([&](const auto& one) { return bind(number, one); }, argument));
    }
    return {handle_.get(), sqlite3_reset};
  }

 private:
  int bind(int number, const Value& constant) {
    const ValueView value = constant;
    sqlite3_stmt* const statement = handle_.get();
    switch (value.type()) {
      case Type::integer:
        return sqlite3_bind_int64(statement, number, value.number());
      case Type::real:
        return sqlite3_bind_double(statement, number, value.real());
      case Type::text:
        return sqlite3_bind_text64(statement, number, value.bytes().data(), value.bytes().size(),
                                   SQLITE_STATIC, SQLITE_UTF8);
      case Type::blob:
        return sqlite3_bind_blob64(statement, number, value.bytes().data(), value.bytes().size(),
                                   SQLITE_STATIC);
      default:
        return sqlite3_bind_null(statement, number);
    }
  }

  int bind(int number, const std::shared_ptr<const Matcher>& matcher) {
    return sqlite3_bind_pointer(handle_.get(), number, const_cast<Matcher*>(matcher.get()),
                                matcher_tag, nullptr);
  }

  int bind(int number, const std::shared_ptr<Expression>& part) {
    return sqlite3_bind_pointer(handle_.get(), number, part.get(), part_tag, nullptr);
  }

  std::shared_ptr<Connection> connection_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_{nullptr, sqlite3_finalize};
};

namespace {

// No exception may pass through SQLite's frames.
template <class Evaluate>
void give_result(sqlite3_context* context, Evaluate evaluate) {
  try {
    const int limit = sqlite3_limit(sqlite3_context_db_handle(context), SQLITE_LIMIT_LENGTH, -1);
    set_result(context, evaluate(static_cast<std::size_t>(limit)), SQLITE_TRANSIENT);
  } catch (const std::bad_alloc&) {
    sqlite3_result_error_nomem(context);
  } catch (const std::exception& error) {
    sqlite3_result_error(context, error.what(), -1);
  }
}

void call_function(sqlite3_context* context, int count, sqlite3_value** values) {
  std::array<ValueView, max_arity> room;
  const auto arguments = std::span(room).first(static_cast<std::size_t>(count));
  for (ValueView& argument : arguments) {
    argument = view_of(*values++);
    if (argument.is_null()) return;
  }
  const auto* const function = static_cast<const Function*>(sqlite3_user_data(context));
  give_result(context,
              [&](std::size_t max_bytes) { return function->evaluate({arguments, max_bytes}); });
}

void call_matcher(sqlite3_context* context, int /*count*/, sqlite3_value** values) {
  const auto* const matcher = static_cast<Matcher*>(sqlite3_value_pointer(values[0], matcher_tag));
  give_result(context,
              [&](std::size_t max_bytes) { return matcher->test(view_of(values[1]), max_bytes); });
}

void call_part(sqlite3_context* context, int /*count*/, sqlite3_value** values) {
  const auto* const part = static_cast<Expression*>(sqlite3_value_pointer(values[0], part_tag));
  give_result(context, [&](std::size_t /*max_bytes*/) {
    const Statement::Run run = part->statement->start(part->arguments);
    part->statement->connection().check(sqlite3_step(run.get()));
    return Value(view_of(sqlite3_column_value(run.get(), 0)));
  });
}

}  // namespace

Database::Database(const Schema& schema) : connection_(std::make_shared<Connection>(schema)) {}

Probe Database::probe(const Expression& condition, std::size_t max_string_bytes) {
  prepare_parts(condition);
  const auto statement = statement_for(fmt::format("SELECT 1 FROM t WHERE {}", condition.sql));
  Probe probe;
  connection_->table().start_probe(probe);
  // A constant that is only compared may be of any length, so the limit is set after binding.
  connection_->limit_strings(INT_MAX);
  const Statement::Run run = statement->start(condition.arguments);
  connection_->limit_strings(max_string_bytes);
  const int status = sqlite3_step(run.get());
  if (probe.outcome == Probe::Outcome::partial) return probe;
  connection_->check(status);
  if (status == SQLITE_ROW) probe.outcome = Probe::Outcome::exact;
  return probe;
}

// IS TRUE hides the condition from the planner, which would leave parts of it to the table, and
// unlike a CASE it costs no instruction. One step runs the whole batch, since keep() gives NULL.
void Database::prepare(Expression& condition) {
  prepare_parts(condition);
  condition.statement =
      statement_for(fmt::format("SELECT 1 FROM t WHERE ({} AND keep()) IS TRUE", condition.sql));
  std::string().swap(condition.sql);
}

// A part may lie inside another of the same SQL, so parts share no statements.
void Database::prepare_parts(const Expression& expression) {
  for (const Argument& argument : expression.arguments) {
    const auto* const part = std::get_if<std::shared_ptr<Expression>>(&argument);
    if (part == nullptr || (*part)->statement) continue;
    (*part)->statement =
        std::make_shared<Statement>(connection_, fmt::format("SELECT {} FROM t", (*part)->sql));
    prepare_parts(**part);
  }
}

std::shared_ptr<Statement> Database::statement_for(std::string sql) {
  constexpr std::size_t most_statements = 128;
  constexpr std::size_t longest_kept_sql = 512;
  if (const auto found = recent_.find(sql); found != recent_.end()) return found->second;
  auto statement = std::make_shared<Statement>(connection_, sql);
  if (recent_.size() == most_statements) recent_.clear();
  if (sql.size() <= longest_kept_sql) recent_.emplace(std::move(sql), statement);
  return statement;
}

Positions keep_matching(const Expression& condition, std::size_t max_string_bytes, const Row* rows,
                        Positions positions) {
  Connection& connection = condition.statement->connection();
  connection.table().start_scan(rows, positions);
  connection.limit_strings(max_string_bytes);
  const Statement::Run run = condition.statement->start(condition.arguments);
  connection.check(sqlite3_step(run.get()));
  return {positions.data(), connection.table().kept};
}

}  // namespace tuplegrid::engine
