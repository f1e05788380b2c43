#include "bench/peers/redis.h"

#include <algorithm>
#include <bit>
#include <charconv>

namespace tuplegrid::bench {
namespace {

std::vector<std::string> server_command(const std::filesystem::path& program, Endpoint endpoint,
                                        const std::vector<std::string>& flags,
                                        const std::optional<SecurityFolder>& security) {
  std::vector<std::string> command{program,
                                   "--bind",
                                   "127.0.0.1",
                                   "--save",
                                   "",
                                   security ? "--tls-port" : "--port",
                                   std::to_string(endpoint.port)};
  if (security) {
    command.insert(command.end(),
                   {"--port", "0", "--tls-auth-clients", "no", "--tls-cert-file",
                    security->certificate_file(), "--tls-key-file", security->key_file()});
  }
  command.insert(command.end(), flags.begin(), flags.end());
  return command;
}

/// The value of a line of INFO's reply, or nothing.
std::string info_field(std::string_view info, const std::string& name) {
  const std::size_t place = info.find("\n" + name + ":");
  if (place == std::string_view::npos) return {};
  info.remove_prefix(place + name.size() + 2);
  return std::string(info.substr(0, info.find(line_end)));
}

void require_keys(RedisConnection& connection, std::int64_t count) {
  connection.add({"DBSIZE"});
  connection.send();
  require(connection.read_integer() == count, "the peer lacks loaded keys");
}

template <class Add, class Read>
void fill_redis(Endpoint server, std::int64_t rows, Add add, Read read) {
  constexpr std::int64_t depth = 250;
  static_assert(population % depth == 0);
  RedisConnection connection(server, Waiting::poll);
  // One batch is written while the server works on the one before.
  for (std::int64_t first = 0; first <= rows; first += depth) {
    for (std::int64_t id = first; id < std::min(first + depth, rows); ++id) {
      add(connection, person(id));
    }
    connection.send();
    for (std::int64_t reply = 0; first > 0 && reply < depth; ++reply) read(connection);
  }
  require_keys(connection, rows);
}

}  // namespace

Decimal::Decimal(std::int64_t number) {
  const char* end = std::to_chars(digits_.data(), digits_.data() + digits_.size(), number).ptr;
  size_ = static_cast<std::size_t>(end - digits_.data());
}

void RedisConnection::add(std::initializer_list<std::string_view> arguments, std::size_t more) {
  add_header('*', arguments.size() + more);
  for (const std::string_view argument : arguments) add_argument(argument);
}

void RedisConnection::add_argument(std::string_view argument) {
  add_header('$', argument.size());
  socket_.output().append(argument).append(line_end);
}

std::string_view RedisConnection::read_bytes() {
  const std::int64_t announced = read_number('$');
  require(announced >= 0, "the peer lacks a key");
  const auto size = static_cast<std::size_t>(announced);
  return socket_.read(size + line_end.size()).substr(0, size);
}

void RedisConnection::subscribe(std::string_view channel) {
  add({"SUBSCRIBE", channel});
  send();
  skip_to_payload();
  read_integer();
}

void RedisConnection::skip_to_payload() {
  read_array();
  read_bytes();
  read_bytes();
}

void RedisConnection::add_header(char kind, std::size_t count) {
  socket_.output().push_back(kind);
  socket_.output().append(Decimal(static_cast<std::int64_t>(count))).append(line_end);
}

std::string_view RedisConnection::read_line(char kind) {
  const std::string_view line = socket_.read_line();
  if (!line.starts_with(kind)) throw std::runtime_error("the peer replied " + std::string(line));
  return line.substr(1);
}

std::int64_t RedisConnection::read_number(char kind) {
  const std::string_view digits = read_line(kind);
  std::int64_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

RedisServer::RedisServer(const std::filesystem::path& program,
                         const std::vector<std::string>& flags,
                         const std::optional<SecurityFolder>& security)
    : program_(program),
      endpoint_{free_port(), security.has_value()},
      process_(server_command(program, endpoint_, flags, security)) {
  // It prints this only once the port is its own, so no other server is ever written to.
  process_.read_after("Ready to accept connections");
  RedisConnection connection(endpoint_);
  connection.add({"INFO", "server"});
  connection.send();
  const std::string_view info = connection.read_bytes();
  const std::string valkey = info_field(info, "valkey_version");
  name_ = valkey.empty() ? "Redis " + info_field(info, "redis_version") : "Valkey " + valkey;
}

void RedisServer::load_strings() const {
  const auto add = [](RedisConnection& connection, const Person& row) {
    connection.add({"SET", Decimal(row.id), PackedPerson(row).bytes()});
  };
  fill_redis(endpoint_, population, add,
             [](RedisConnection& connection) { connection.read_status(); });
}

void RedisServer::load_hashes(std::int64_t rows) const {
  const auto add = [](RedisConnection& connection, const Person& row) {
    // In their smallest forms: the server packs decimal integers, but not decimal fractions.
    const auto score = std::bit_cast<std::array<char, 8>>(row.score);
    connection.add({"HSET", Decimal(row.id), "name", row.name, "city", row.city, "age",
                    Decimal(row.age), "score", std::string_view(score.data(), score.size()), "seen",
                    Decimal(row.seen.time_since_epoch().count()), "note", row.note});
  };
  fill_redis(endpoint_, rows, add, [](RedisConnection& connection) {
    require(connection.read_integer() == 6, "the peer lacks a field");
  });
}

void RedisServer::require_hashes(std::int64_t rows) const {
  RedisConnection connection(endpoint_);
  require_keys(connection, rows);
  RandomKeys keys(0, rows);
  for (int check = 0; check < spot_checks; ++check) {
    const Person row = person(keys.next());
    connection.add({"HMGET", Decimal(row.id), "name", "age", "note"});
    connection.send();
    connection.read_array();
    require(connection.read_bytes() == row.name &&
                connection.read_bytes() == std::string_view(Decimal(row.age)) &&
                connection.read_bytes() == row.note,
            "the peer's hash isn't what was set");
  }
}

std::vector<std::filesystem::path> find_redis_programs(Contest& contest) {
  std::vector<std::filesystem::path> programs;
  for (const char* name : {"valkey-server", "redis-server"}) {
    for (const auto& program : contest.find_peer(name)) {
      const auto same = [&](const auto& known) { return equivalent(known, program); };
      if (std::ranges::none_of(programs, same)) programs.push_back(program);
    }
  }
  return programs;
}

std::deque<RedisServer> start_redis_servers(Contest& contest, const std::vector<std::string>& flags,
                                            const std::optional<SecurityFolder>& security) {
  std::deque<RedisServer> servers;
  for (const auto& program : find_redis_programs(contest))
    servers.emplace_back(program, flags, security);
  return servers;
}

}  // namespace tuplegrid::bench
