#include "bench/redis.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <charconv>
#include <cstring>

namespace tuplegrid::bench {
namespace {

constexpr std::string_view line_end = "\r\n";

int open_socket() {
  return static_cast<int>(checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
}

sockaddr_in loopback(std::uint16_t port) {
  return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
}

std::vector<std::string> server_command(const std::filesystem::path& program, std::uint16_t port,
                                        const std::vector<std::string>& flags) {
  std::vector<std::string> command{program,  "--bind", "127.0.0.1", "--port", std::to_string(port),
                                   "--save", ""};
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
void fill_redis(std::uint16_t port, std::int64_t rows, Add add, Read read) {
  constexpr std::int64_t depth = 250;
  static_assert(population % depth == 0);
  RedisConnection connection(port, Waiting::poll);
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

std::uint16_t free_port() {
  const int probe = open_socket();
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  checked(bind(probe, reinterpret_cast<sockaddr*>(&address), size), "bind");
  checked(getsockname(probe, reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
  close(probe);
  return ntohs(address.sin_port);
}

Decimal::Decimal(std::int64_t number) {
  const char* end = std::to_chars(digits_.data(), digits_.data() + digits_.size(), number).ptr;
  size_ = static_cast<std::size_t>(end - digits_.data());
}

RedisConnection::RedisConnection(std::uint16_t port, Waiting waiting)
    : socket_(open_socket()), waiting_(waiting), input_(1 << 16) {
  const sockaddr_in address = loopback(port);
  checked(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address), "connect");
  const int on = 1;
  checked(setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "setsockopt");
}

RedisConnection::~RedisConnection() { close(socket_); }

void RedisConnection::add(std::initializer_list<std::string_view> arguments, std::size_t more) {
  add_header('*', arguments.size() + more);
  for (const std::string_view argument : arguments) add_argument(argument);
}

void RedisConnection::add_argument(std::string_view argument) {
  add_header('$', argument.size());
  output_.append(argument).append(line_end);
}

void RedisConnection::send() {
  for (std::string_view rest = output_; !rest.empty();) {
    rest.remove_prefix(
        static_cast<std::size_t>(checked(::send(socket_, rest.data(), rest.size(), 0), "send")));
  }
  output_.clear();
}

std::string_view RedisConnection::read_bytes() {
  const std::int64_t announced = read_number('$');
  require(announced >= 0, "the peer lacks a key");
  const auto size = static_cast<std::size_t>(announced);
  while (unread_.size() < size + line_end.size()) receive();
  const std::string_view bytes = unread_.substr(0, size);
  unread_.remove_prefix(size + line_end.size());
  return bytes;
}

void RedisConnection::add_header(char kind, std::size_t count) {
  output_.push_back(kind);
  output_.append(Decimal(static_cast<std::int64_t>(count))).append(line_end);
}

std::string_view RedisConnection::read_line(char kind) {
  std::size_t size = 0;
  while ((size = unread_.find(line_end)) == std::string_view::npos) receive();
  const std::string_view line = unread_.substr(0, size);
  if (!line.starts_with(kind)) throw std::runtime_error("the peer replied " + std::string(line));
  unread_.remove_prefix(size + line_end.size());
  return line.substr(1);
}

std::int64_t RedisConnection::read_number(char kind) {
  const std::string_view digits = read_line(kind);
  std::int64_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

void RedisConnection::receive() {
  const std::size_t kept = unread_.size();
  if (kept > 0) std::memmove(input_.data(), unread_.data(), kept);
  const int flags = waiting_ == Waiting::poll ? MSG_DONTWAIT : 0;
  ssize_t count = 0;
  do {
    count = recv(socket_, input_.data() + kept, input_.size() - kept, flags);
  } while (count < 0 && errno == EAGAIN);
  require(checked(count, "recv") > 0, "the peer closed the connection");
  unread_ = {input_.data(), kept + static_cast<std::size_t>(count)};
}

RedisServer::RedisServer(const std::filesystem::path& program,
                         const std::vector<std::string>& flags)
    : program_(program), port_(free_port()), process_(server_command(program, port_, flags)) {
  // It prints this only once the port is its own, so no other server is ever written to.
  process_.read_after("Ready to accept connections");
  RedisConnection connection(port_);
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
  fill_redis(port_, population, add, [](RedisConnection& connection) { connection.read_status(); });
}

void RedisServer::load_hashes(std::int64_t rows) const {
  const auto add = [](RedisConnection& connection, const Person& row) {
    // In their smallest forms: the server packs decimal integers, but not decimal fractions.
    const auto score = std::bit_cast<std::array<char, 8>>(row.score);
    connection.add({"HSET", Decimal(row.id), "name", row.name, "city", row.city, "age",
                    Decimal(row.age), "score", std::string_view(score.data(), score.size()), "seen",
                    Decimal(row.seen.time_since_epoch().count()), "note", row.note});
  };
  fill_redis(port_, rows, add, [](RedisConnection& connection) {
    require(connection.read_integer() == 6, "the peer lacks a field");
  });
}

void RedisServer::require_hashes(std::int64_t rows) const {
  RedisConnection connection(port_);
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
    const std::vector<std::filesystem::path> found = find_programs(name);
    if (found.empty()) contest.add_missing(name);
    for (const auto& program : found) {
      const auto same = [&](const auto& known) { return equivalent(known, program); };
      if (std::ranges::none_of(programs, same)) programs.push_back(program);
    }
  }
  return programs;
}

std::deque<RedisServer> start_redis_servers(Contest& contest,
                                            const std::vector<std::string>& flags) {
  std::deque<RedisServer> servers;
  for (const auto& program : find_redis_programs(contest)) servers.emplace_back(program, flags);
  return servers;
}

}  // namespace tuplegrid::bench
