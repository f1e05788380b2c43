#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "bench/harness/contest.h"
#include "bench/harness/person.h"
#include "bench/harness/process.h"
#include "bench/harness/socket.h"
#include "tuplegrid/security.h"

namespace tuplegrid::bench {

/// A number as an argument of a command.
class Decimal {
 public:
  explicit Decimal(std::int64_t number);
  operator std::string_view() const { return {digits_.data(), size_}; }

 private:
  std::array<char, 20> digits_;
  std::size_t size_;
};

/// A pipelining client. Each `read` throws if the reply is of another kind, or an error.
class RedisConnection {
 public:
  explicit RedisConnection(Endpoint server, Waiting waiting = Waiting::sleep)
      : socket_(server, waiting) {}

  /// Queues a command, whose last `more` arguments follow through `add_argument`.
  void add(std::initializer_list<std::string_view> arguments, std::size_t more = 0);
  void add_argument(std::string_view argument);
  void send() { socket_.send(); }

  void read_status() { read_line('+'); }
  std::int64_t read_integer() { return read_number(':'); }
  /// Gives the number of elements, which are read next.
  std::int64_t read_array() { return read_number('*'); }
  /// The view lasts until the next read.
  std::string_view read_bytes();

  void subscribe(std::string_view channel);
  /// Reads a message of that channel up to its payload, which `read_bytes` then gives.
  void skip_to_payload();

 private:
  void add_header(char kind, std::size_t count);
  std::string_view read_line(char kind);
  std::int64_t read_number(char kind);

  Socket socket_;
};

/// Valkey or Redis on a free loopback port, with no persistence unless `flags` ask for it. With
/// `security` it speaks only TLS, with that certificate.
class RedisServer {
 public:
  explicit RedisServer(const std::filesystem::path& program,
                       const std::vector<std::string>& flags = {},
                       const std::optional<SecurityFolder>& security = {});

  /// Such as "Valkey 9.1.0".
  const std::string& name() const { return name_; }
  const std::filesystem::path& program() const { return program_; }
  const Process& process() const { return process_; }
  pid_t id() const { return process_.id(); }
  Endpoint endpoint() const { return endpoint_; }

  /// For a replica: waits until it has its primary's data.
  void await_primary() { process_.read_after("Finished with success"); }

  /// Stores the whole population: each row as a packed string, or as a hash of its fields.
  void load_strings() const;
  void load_hashes(std::int64_t rows = population) const;

  /// Checks the number of keys, and some of the hashes.
  void require_hashes(std::int64_t rows) const;

 private:
  std::filesystem::path program_;
  Endpoint endpoint_;
  Process process_;
  std::string name_;
};

/// Each `valkey-server` and `redis-server` on PATH. Tells the contest of a name that has none.
std::vector<std::filesystem::path> find_redis_programs(Contest& contest);

/// Starts each of those.
std::deque<RedisServer> start_redis_servers(Contest& contest,
                                            const std::vector<std::string>& flags = {},
                                            const std::optional<SecurityFolder>& security = {});

}  // namespace tuplegrid::bench
