#include "bench/peers/sqlite.h"

#include <sqlite3.h>

#include "bench/harness/measure.h"

namespace tuplegrid::bench {
namespace {

sqlite3* open_with_table() {
  sqlite3* database = nullptr;
  sqlite3_open_v2(":memory:", &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  const int status = sqlite3_exec(database, R"(
      PRAGMA page_size = 16384;
      PRAGMA journal_mode = OFF;
      PRAGMA case_sensitive_like = ON;
      PRAGMA locking_mode = EXCLUSIVE;
      CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT, city TEXT, age INTEGER, score REAL,
                           seen INTEGER, note TEXT);
      BEGIN)",
                                  nullptr, nullptr, nullptr);
  require(status == SQLITE_OK, sqlite3_errmsg(database));
  return database;
}

void bind_person(sqlite3_stmt* statement, const Person& row) {
  const auto bind_text = [&](int index, std::string_view text) {
    sqlite3_bind_text(statement, index, text.data(), static_cast<int>(text.size()), SQLITE_STATIC);
  };
  sqlite3_bind_int64(statement, 1, row.id);
  bind_text(2, row.name);
  bind_text(3, row.city);
  sqlite3_bind_int64(statement, 4, row.age);
  sqlite3_bind_double(statement, 5, row.score);
  sqlite3_bind_int64(statement, 6, row.seen.time_since_epoch().count());
  bind_text(7, row.note);
}

void bind_value(sqlite3_stmt* statement, int index, ValueView value) {
  if (has_bytes(value.type())) {
    sqlite3_bind_text(statement, index, value.bytes().data(),
                      static_cast<int>(value.bytes().size()), SQLITE_STATIC);
  } else if (value.type() == Type::real) {
    sqlite3_bind_double(statement, index, value.real());
  } else {
    sqlite3_bind_int64(statement, index, value.number());
  }
}

}  // namespace

SqlitePeople::SqlitePeople()
    : database_(open_with_table(), sqlite3_close),
      put_(prepare("REPLACE INTO people VALUES (?, ?, ?, ?, ?, ?, ?)")),
      get_(prepare("SELECT * FROM people WHERE id = ?")) {
  for (std::int64_t id = 0; id < population; ++id) put(person(id));
}

std::string SqlitePeople::name() { return std::string("SQLite ") + sqlite3_libversion(); }

void SqlitePeople::put(const Person& row) {
  bind_person(put_.get(), row);
  expect(SQLITE_DONE, sqlite3_step(put_.get()));
  sqlite3_reset(put_.get());
}

void SqlitePeople::get(std::int64_t id) {
  sqlite3_bind_int64(get_.get(), 1, id);
  expect(SQLITE_ROW, sqlite3_step(get_.get()));
  require(sqlite3_column_int64(get_.get(), 0) == id, "SQLite selected another row");
  sqlite3_reset(get_.get());
}

bool SqlitePeople::holds(const Person& row) {
  const Statement select = prepare(
      "SELECT 1 FROM people WHERE (id, name, city, age, score, seen, note) = (?, ?, ?, ?, ?, ?, "
      "?)");
  bind_person(select.get(), row);
  return sqlite3_step(select.get()) == SQLITE_ROW;
}

std::uint64_t SqlitePeople::count(const std::string& condition) {
  const Statement select = prepare("SELECT count(*) FROM people WHERE " + condition);
  expect(SQLITE_ROW, sqlite3_step(select.get()));
  return static_cast<std::uint64_t>(sqlite3_column_int64(select.get(), 0));
}

std::uint64_t SqlitePeople::run(const std::string& text, const std::vector<Value>& parameters) {
  auto known = prepared_.find(text);
  if (known == prepared_.end()) known = prepared_.emplace(text, prepare(text)).first;
  sqlite3_stmt* const statement = known->second.get();
  for (int index = 0; const Value& value : parameters) bind_value(statement, ++index, value);
  std::uint64_t rows = 0;
  while (sqlite3_step(statement) == SQLITE_ROW) ++rows;
  expect(SQLITE_OK, sqlite3_reset(statement));
  return rows;
}

SqlitePeople::Statement SqlitePeople::prepare(const std::string& text) {
  sqlite3_stmt* statement = nullptr;
  expect(SQLITE_OK, sqlite3_prepare_v2(database_.get(), text.c_str(), -1, &statement, nullptr));
  return {statement, sqlite3_finalize};
}

void SqlitePeople::expect(int expected, int status) {
  if (status != expected) throw std::runtime_error(sqlite3_errmsg(database_.get()));
}

}  // namespace tuplegrid::bench
