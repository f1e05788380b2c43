#include "bench/shapes/callers.h"

#include <fmt/format.h>

#include "bench/harness/socket.h"
#include "tuplegrid/text.h"

namespace tuplegrid::bench {
namespace {

std::string keys_from(std::int64_t id) {
  return fmt::format("id BETWEEN {} AND {}", id, id + rows_a_call - 1);
}

std::string json_rows(std::int64_t first, std::int64_t count, std::string_view separator) {
  std::string text;
  for (std::int64_t id = first; id < first + count; ++id) {
    const Person row = person(id);
    fmt::format_to(
        std::back_inserter(text),
        R"({}{{"id":{},"name":"{}","city":"{}","age":{},"score":{},"seen":"{}","note":"{}"}})",
        id == first ? "" : separator, id, row.name, row.city, row.age, row.score, to_text(row.seen),
        row.note);
  }
  return text;
}

/// Checks that the text has the word this often, and gives that number.
std::int64_t require_times(std::string_view text, std::string_view word, std::int64_t times) {
  std::int64_t count = 0;
  for (std::size_t place = 0; (place = text.find(word, place)) != std::string_view::npos; ++place)
    ++count;
  if (count != times) throw std::runtime_error(fmt::format("a wrong answer: {:.200}", text));
  return times;
}

std::int64_t require_rows(std::string_view text, std::int64_t rows) {
  return require_times(text, R"("note":)", rows);
}

class LibraryInterface : public Interface {
 public:
  explicit LibraryInterface(Space people) : people_(std::move(people)) {}

  std::int64_t put(std::int64_t id) override { return people_.put(person(id)), 1; }
  std::int64_t get(std::int64_t id) override { return get_person(people_, id), 1; }
  std::int64_t put_batch(std::int64_t id) override {
    return put_people(people_, {id, id + rows_a_call}), rows_a_call;
  }
  std::int64_t query(std::int64_t id) override {
    return read(people_.query({"id BETWEEN ? AND ?", id, id + rows_a_call - 1}), rows_a_call);
  }
  std::int64_t query_all(std::int64_t) override { return read(people_.query(), called_rows); }

  std::int64_t listen(std::int64_t id) override {
    if (!listener_) {
      listener_ = people_.listen({}, [this](const Event&) { delivered_.add(); },
                                 {.scope = TimeScope::new_entries});
    }
    put(id);
    delivered_.await(++expected_);
    return 1;
  }

 private:
  static std::int64_t read(Cursor cursor, std::int64_t rows) {
    std::int64_t count = 0;
    while (cursor.next()) ++count;
    require(count == rows, "a query came short");
    return rows;
  }

  Space people_;
  Tally delivered_;
  /// The first is `synced`.
  std::uint64_t expected_ = 1;
  std::optional<Listener> listener_;
};

/// Keeps its connection, and sleeps while it waits, as HTTP libraries do.
class HttpInterface : public Interface {
 public:
  explicit HttpInterface(Endpoint server) : calls_(server, Waiting::sleep), server_(server) {}

  std::int64_t put(std::int64_t id) override {
    return require_times(call("POST", "entries", json_rows(id, 1, "")), "version", 1);
  }
  std::int64_t get(std::int64_t id) override {
    return require_rows(call("GET", fmt::format("entries/{}", id)), 1);
  }
  std::int64_t put_batch(std::int64_t id) override {
    return require_times(call("POST", "entries", "[" + json_rows(id, rows_a_call, ",") + "]"),
                         "version", rows_a_call);
  }
  std::int64_t query(std::int64_t id) override {
    return require_rows(call("POST", "query", fmt::format(R"({{"filter":"{}"}})", keys_from(id))),
                        rows_a_call);
  }
  std::int64_t query_all(std::int64_t) override {
    return require_rows(call("GET", "entries"), called_rows);
  }

  std::int64_t listen(std::int64_t id) override {
    if (!events_) {
      ask(events_.emplace(server_, Waiting::sleep), "GET", "events?scope=new", "");
      await_event("synced");
    }
    put(id);
    await_event(fmt::format(R"("key":[{}])", id));
    return 1;
  }

 private:
  /// Reads the answer's head, and gives the size of its body unless that comes in chunks.
  static std::optional<std::size_t> ask(Socket& socket, std::string_view method,
                                        std::string_view path, std::string_view body) {
    fmt::format_to(
        std::back_inserter(socket.output()),
        "{} /v1/spaces/people/{} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{}",
        method, path, body.size(), body);
    socket.send();
    require_times(socket.read_line(), "HTTP/1.1 20", 1);
    constexpr std::string_view length = "Content-Length:";
    std::optional<std::size_t> size;
    for (std::string_view line; !(line = socket.read_line()).empty();) {
      if (line.starts_with(length)) size = std::stoul(std::string(line.substr(length.size())));
    }
    return size;
  }

  static std::string_view read_chunk(Socket& socket) {
    const std::size_t size = std::stoul(std::string(socket.read_line()), nullptr, 16);
    return socket.read(size + line_end.size()).substr(0, size);
  }

  std::string call(std::string_view method, std::string_view path, std::string_view body = {}) {
    if (const auto size = ask(calls_, method, path, body)) return std::string(calls_.read(*size));
    std::string answer;
    for (std::string_view chunk; !(chunk = read_chunk(calls_)).empty();) answer += chunk;
    return answer;
  }

  void await_event(std::string_view word) {
    while (read_chunk(*events_).find(word) == std::string_view::npos) {
    }
  }

  Socket calls_;
  Endpoint server_;
  std::optional<Socket> events_;
};

/// A shell that starts the program for each call. To listen, `put` and `watch` keep running.
class CommandLineInterface : public Interface {
 public:
  explicit CommandLineInterface(const std::string& address) : address_(address) {
    shell_.write(
        fmt::format("program='{}'; export TUPLEGRID_SERVER={}\n", grid_program(), address));
  }

  std::int64_t put(std::int64_t id) override {
    return run(fmt::format("put people '{}'", json_rows(id, 1, "")), 0), 1;
  }
  std::int64_t get(std::int64_t id) override { return run(fmt::format("get people {}", id), 1); }
  std::int64_t put_batch(std::int64_t id) override {
    return run("put people", 0, json_rows(id, rows_a_call, "\n") + "\n"), rows_a_call;
  }
  std::int64_t query(std::int64_t id) override {
    return run(fmt::format("query people '{}'", keys_from(id)), rows_a_call);
  }
  std::int64_t query_all(std::int64_t) override { return run("query people", called_rows); }

  std::int64_t listen(std::int64_t id) override {
    if (!watch_) {
      using Words = std::vector<std::string>;
      put_.emplace(Words{grid_program(), "put", "people", "--server", address_}, Cores::client);
      watch_.emplace(
          Words{grid_program(), "watch", "people", "--scope", "new", "--server", address_},
          Cores::client);
      watch_->read_after("synced");
    }
    put_->write(json_rows(id, 1, "") + "\n");
    put_->flush();
    watch_->read_after(fmt::format(R"("key":[{}])", id));
    return 1;
  }

 private:
  /// A command that fails prints a line too many.
  std::int64_t run(const std::string& command, std::int64_t lines, const std::string& input = {}) {
    shell_.write(fmt::format(
        "echo lines $({{ \"$program\" {} || echo failed; }} <<'END' | wc -l\n{}END\n)\n", command,
        input));
    require(std::stol(shell_.read_after("lines ")) == lines, "a command failed");
    return lines;
  }

  std::string address_;
  Process shell_{{"/bin/sh"}, Cores::client};
  std::optional<Process> put_;
  std::optional<Process> watch_;
};

}  // namespace

std::unique_ptr<Interface> library_interface(const Space& people) {
  return std::make_unique<LibraryInterface>(people);
}

std::unique_ptr<Interface> http_interface(GridServer& server) {
  const int port = std::stoi(server.process().read_after("console on http://127.0.0.1:"));
  return std::make_unique<HttpInterface>(Endpoint{static_cast<std::uint16_t>(port)});
}

std::unique_ptr<Interface> command_line_interface(const GridServer& server) {
  return std::make_unique<CommandLineInterface>(server.address());
}

}  // namespace tuplegrid::bench
