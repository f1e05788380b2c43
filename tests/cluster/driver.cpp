// One session that a test steers. Each line of input is a call, and gets a line of JSON: the
// result, or {"error":CODE,"message":TEXT}. Spaces have "k INTEGER PRIMARY KEY, v INTEGER, note
// TEXT".

#include <tuplegrid/tuplegrid.h>

#include <iostream>
#include <map>
#include <sstream>

namespace {

using namespace tuplegrid;
using std::chrono::milliseconds;

std::int64_t value_of(const std::optional<Entry>& entry) {
  return entry ? entry->tuple().get<std::int64_t>("v") : 0;
}

class Driver {
 public:
  Driver(std::string_view addresses, Duration session_timeout)
      : grid_(Grid::connect(addresses, {.lock_wait = milliseconds(1000),
                                        .session_timeout = session_timeout,
                                        .poll = no_wait})) {}

  Value run(const std::string& line) {
    std::string verb, name, note;
    std::int64_t key = 0, number = 0;
    std::istringstream(line) >> verb >> name >> key >> number >> note;
    if (verb == "release") return std::exchange(lock_, std::nullopt).value().release(), true;
    const Space& space = open(name);
    if (verb == "put") return space.put({{"k", key}, {"v", number}}), true;
    if (verb == "get") return value_of(space.get(key));
    if (verb == "add") return value_of(space.update(key, {.add = {{"v", 1}}, .create = true}));
    if (verb == "append") return append(space, key);
    if (verb == "take") return take(space);
    if (verb == "lock") return lock(space, key, milliseconds(number));
    if (verb == "transfer") return transfer(space, key, number);
    if (verb == "audit") return audit(space, key);
    if (verb == "stamp") return stamp(space, key, note);
    throw std::invalid_argument(line);
  }

 private:
  const Space& open(const std::string& name) {
    if (!spaces_.contains(name)) spaces_.emplace(name, grid_.space(name));
    return spaces_.at(name);
  }

  /// Adds 1 by compare-and-put. NULL if another came between.
  static Value append(const Space& space, std::int64_t key) {
    const std::optional<Entry> entry = space.get(key);
    const Tuple next{{"k", key}, {"v", value_of(entry) + 1}};
    const auto version =
        entry ? space.compare_and_put(entry->version(), next) : space.put_if_absent(next);
    return version ? Value(value_of(entry) + 1) : Value();
  }

  static Value take(const Space& space) {
    const std::optional<Entry> entry = space.take_any({}, milliseconds(50));
    return entry ? Value(entry->tuple().get<std::int64_t>("k")) : Value();
  }

  Value lock(const Space& space, std::int64_t key, Duration timeout) {
    lock_ = space.lock(key, {.timeout = timeout});
    return lock_ ? Value(std::to_string(lock_->token())) : Value();
  }

  bool transfer(const Space& space, std::int64_t from, std::int64_t to) const {
    Transaction transaction = grid_.transaction({.pessimistic = from % 2 == 0 && from < to});
    for (const auto& [key, change] : {std::pair{from, -1}, {to, 1}}) {
      transaction.put(space, {{"k", key}, {"v", value_of(transaction.get(space, key)) + change}});
    }
    return transaction.commit(), true;
  }

  std::int64_t audit(const Space& space, std::int64_t keys) const {
    Transaction transaction = grid_.transaction();
    std::int64_t sum = 0;
    for (std::int64_t key = 0; key < keys; ++key) sum += value_of(transaction.get(space, key));
    return transaction.commit(), sum;
  }

  bool stamp(const Space& space, std::int64_t keys, const std::string& note) const {
    Transaction transaction = grid_.transaction();
    for (std::int64_t key = 0; key < keys; ++key) {
      transaction.put(space, {{"k", key}, {"v", 0}, {"note", note}});
    }
    return transaction.commit(), true;
  }

  Grid grid_;
  std::map<std::string, Space> spaces_;
  std::optional<Lock> lock_;
};

}  // namespace

int main(int /*count*/, char** arguments) {
  Driver driver(arguments[1], milliseconds(std::stoi(arguments[2])));
  std::cout << "true" << std::endl;
  for (std::string line; std::getline(std::cin, line);) {
    try {
      std::cout << driver.run(line) << std::endl;
    } catch (const Error& error) {
      std::cout << Tuple{{"error", to_string(error.code())}, {"message", error.what()}}
                << std::endl;
    }
  }
}
