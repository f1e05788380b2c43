#include "engine/filter/database.h"

#include <fmt/format.h>

#include <array>
#include <deque>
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
void concatenate(sqlite3_context* context, int count, sqlite3_value** values);

/// What SQLite hands to a function as its user data.
struct Callee {
  const VirtualTable* table;
  const Function* function;
};

// SQLite compares each constant with all that came before it, to compute equal ones once, which
// takes quadratic time. It passes over those that call a function, and this one costs nothing.
std::string with_constants_apart(std::string_view sql) {
  constexpr std::size_t most_compared = 32;
  std::string apart;
  std::size_t constants = 0;
  for (const char byte : sql) {
    // A bound pointer is a NULL to SQL, and would be lost.
    const bool is_constant = byte == '?' && !apart.ends_with("test(") && !apart.ends_with("part(");
    if (is_constant && ++constants > most_compared) {
      apart += "ifnull(?,NULL)";
    } else {
      apart += byte;
    }
  }
  return apart;
}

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
      define(function.name, function.arity, function.folds ? SQLITE_DETERMINISTIC : 0, &function,
             call_function);
    }
    define("test", 2, SQLITE_DETERMINISTIC, nullptr, call_matcher);
    define("concatenate", -1, SQLITE_DETERMINISTIC, nullptr, concatenate);
    define("part", 1, 0, nullptr, call_part);
  }

  sqlite3* handle() const { return handle_.get(); }
  VirtualTable& table() { return table_; }

  void check(int status) const {
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
    if (status == SQLITE_NOMEM) throw std::bad_alloc();
    throw Error(ErrorCode::filter_failed, sqlite3_errmsg(handle()));
  }

  /// For the status of a step.
  void check_step(int status) const {
    if (table_.allowance->is_overdrawn()) Allowance::fail();
    check(status);
  }

 private:
  void define(const char* name, int arity, int flags, const Function* function,
              void (*call)(sqlite3_context*, int, sqlite3_value**)) {
    check(sqlite3_create_function(handle(), name, arity, SQLITE_UTF8 | flags,
                                  &callees_.emplace_back(Callee{&table_, function}), call, nullptr,
                                  nullptr));
  }

  VirtualTable table_{};
  std::deque<Callee> callees_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
};

class Statement {
 public:
  /// Resets the statement when it goes out of scope.
  using Run = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  Statement(std::shared_ptr<Connection> connection, const std::string& sql)
      : connection_(std::move(connection)), sql_bytes_(sql.size()) {
    sqlite3_stmt* prepared = nullptr;
    connection_->check(sqlite3_prepare_v2(connection_->handle(), with_constants_apart(sql).c_str(),
                                          -1, &prepared, nullptr));
    handle_.reset(prepared);
  }

  Connection& connection() const { return *connection_; }

  std::size_t sql_bytes() const { return sql_bytes_; }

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
  std::size_t sql_bytes_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_{nullptr, sqlite3_finalize};
};

namespace {

std::size_t length_of(ValueView value) {
  return has_bytes(value.type()) ? value.bytes().size() : 0;
}

const Callee& callee_of(sqlite3_context* context) {
  return *static_cast<const Callee*>(sqlite3_user_data(context));
}

// No exception may pass through SQLite's frames.
template <class Evaluate>
void give_result(sqlite3_context* context, Evaluate evaluate) {
  try {
    constexpr std::size_t steps_a_call = 40;
    Allowance& allowance = *callee_of(context).table->allowance;
    const Value result = evaluate(allowance);
    allowance.spend(steps_a_call + length_of(result));
    set_result(context, result, SQLITE_TRANSIENT);
  } catch (const std::bad_alloc&) {
    sqlite3_result_error_nomem(context);
  } catch (const std::exception& error) {
    sqlite3_result_error(context, error.what(), -1);
  }
}

void call_function(sqlite3_context* context, int count, sqlite3_value** values) {
  std::array<ValueView, max_arity> room;
  const auto arguments = std::span(room).first(static_cast<std::size_t>(count));
  std::size_t bytes = 0;
  for (ValueView& argument : arguments) {
    argument = view_of(*values++);
    if (argument.is_null()) return;
    bytes += length_of(argument);
  }
  const Function& function = *callee_of(context).function;
  give_result(context, [&](Allowance& allowance) {
    allowance.spend(function.steps_a_byte * bytes);
    return function.evaluate({arguments, allowance});
  });
}

// SQLite's || would copy a chain's start again for each piece, and count nothing.
void concatenate(sqlite3_context* context, int count, sqlite3_value** values) {
  give_result(context, [&](Allowance& allowance) -> Value {
    std::string joined;
    for (sqlite3_value* const value : std::span(values, static_cast<std::size_t>(count))) {
      if (sqlite3_value_type(value) == SQLITE_NULL) return {};
      // This spells a number.
      const auto* const piece = static_cast<const char*>(sqlite3_value_blob(value));
      const auto size = static_cast<std::size_t>(sqlite3_value_bytes(value));
      allowance.spend(size);
      joined.append(piece, size);
    }
    return joined;
  });
}

void call_matcher(sqlite3_context* context, int /*count*/, sqlite3_value** values) {
  const auto* const matcher = static_cast<Matcher*>(sqlite3_value_pointer(values[0], matcher_tag));
  give_result(context,
              [&](Allowance& allowance) { return matcher->test(view_of(values[1]), allowance); });
}

// For the row at which the table stands.
Value first_value(const Expression& expression) {
  const Statement::Run run = expression.statement->start(expression.arguments);
  expression.statement->connection().check_step(sqlite3_step(run.get()));
  return view_of(sqlite3_column_value(run.get(), 0));
}

void call_part(sqlite3_context* context, int /*count*/, sqlite3_value** values) {
  const auto* const part = static_cast<Expression*>(sqlite3_value_pointer(values[0], part_tag));
  give_result(context, [&](Allowance& /*allowance*/) { return first_value(*part); });
}

}  // namespace

Database::Database(const Schema& schema) : connection_(std::make_shared<Connection>(schema)) {}

Probe Database::probe(const Expression& condition, Allowance& allowance) {
  prepare_parts(condition);
  const auto statement = statement_for(fmt::format("SELECT 1 FROM t WHERE {}", condition.sql));
  Probe probe;
  connection_->table().start_probe(probe, allowance);
  const Statement::Run run = statement->start(condition.arguments);
  const int status = sqlite3_step(run.get());
  if (probe.outcome == Probe::Outcome::partial) return probe;
  connection_->check_step(status);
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

void Database::prepare_value(Expression& expression) {
  expression.statement =
      statement_for(fmt::format("SELECT {} FROM t", std::exchange(expression.sql, {})));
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

Positions keep_matching(const Expression& condition, const Row* rows, Positions positions,
                        Allowance& allowance) {
  Connection& connection = condition.statement->connection();
  connection.table().start_scan(rows, positions, allowance);
  const Statement::Run run = condition.statement->start(condition.arguments);
  connection.check_step(sqlite3_step(run.get()));
  return {positions.data(), connection.table().kept};
}

Value value_for(const Expression& expression, Row row, Allowance& allowance) {
  std::uint32_t position = 0;
  expression.statement->connection().table().start_scan(&row, {&position, 1}, allowance);
  return first_value(expression);
}

std::size_t steps_to_run(const Expression& expression) {
  std::size_t steps = 2 * expression.statement->sql_bytes();
  for (const Argument& argument : expression.arguments) {
    if (const auto* part = std::get_if<std::shared_ptr<Expression>>(&argument)) {
      steps += steps_to_run(**part);
    } else if (const auto* constant = std::get_if<Value>(&argument)) {
      steps += 10 + length_of(*constant) / 8;
    }
  }
  return steps;
}

}  // namespace tuplegrid::engine
