#include "bench/peers/tarantool.h"

#include <fmt/core.h>

namespace tuplegrid::bench {
namespace {

// A line of input is a row as a JSON array, or Lua to run. Unless it is turned off, Tarantool's
// feedback reports to its makers.
constexpr const char* script = R"lua(
  box.cfg{feedback_enabled = false, wal_mode = 'none', checkpoint_interval = 0,
          memtx_memory = 2^30, log = 'tarantool.log'}
  box.execute([[CREATE TABLE people (id INTEGER PRIMARY KEY, name STRING, city STRING, age INTEGER,
                                     score NUMBER, seen INTEGER, note STRING)]])
  local decode = require('json').decode
  for line in io.lines() do
    if line:startswith('[') then
      box.space.PEOPLE:replace(decode(line))
    else
      io.write('result ', tostring(assert(loadstring(line))()), '\n')
      io.flush()
    end
  end
  os.exit()
)lua";

}  // namespace

TarantoolPeople::TarantoolPeople(const std::filesystem::path& program)
    : process_({program, "-e", script}),
      name_("Tarantool " + evaluate("return box.info.version:match('[%d.]+')")) {
  for (std::int64_t id = 0; id < population; ++id) put(person(id));
}

void TarantoolPeople::put(const Person& row) {
  process_.write(fmt::format("[{},\"{}\",\"{}\",{},{},{},\"{}\"]\n", row.id, row.name, row.city,
                             row.age, row.score, row.seen.time_since_epoch().count(), row.note));
}

std::uint64_t TarantoolPeople::count(const std::string& condition) {
  return std::stoull(evaluate(fmt::format(
      "return box.execute([[SELECT count(*) FROM people WHERE {}]]).rows[1][1]", condition)));
}

std::string TarantoolPeople::evaluate(const std::string& line) {
  process_.write(line + "\n");
  return process_.read_after("result ");
}

}  // namespace tuplegrid::bench
