#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "bench/harness/person.h"

struct sqlite3;
struct sqlite3_stmt;

namespace tuplegrid::bench {

/// The whole population in an SQLite table in memory, at its fastest: large pages, no journal, no
/// mutex, and one transaction that never ends.
class SqlitePeople {
 public:
  SqlitePeople();

  static std::string name();

  void put(const Person& row);

  /// Selects the whole row and checks one field of it.
  void get(std::int64_t id);

  bool holds(const Person& row);
  std::uint64_t count(const std::string& condition);

  /// Runs any statement, which is prepared only once, and gives its number of rows.
  std::uint64_t run(const std::string& text, const std::vector<Value>& parameters = {});

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  Statement prepare(const std::string& text);
  void expect(int expected, int status);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
  Statement put_;
  Statement get_;
  std::map<std::string, Statement> prepared_;
};

}  // namespace tuplegrid::bench
