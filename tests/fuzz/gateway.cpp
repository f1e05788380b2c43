// Text as each thing that the gateway reads: a tuple, an array, a body of options, a query, and
// a connection's requests, which are the same however their bytes are cut.

#include <cassert>

#include "engine/value/validity.h"
#include "net/http/input.h"
#include "net/http/request_reader.h"
#include "tests/fuzz/samples.h"
#include "tests/fuzz/target.h"
#include "tuplegrid/text.h"

namespace tuplegrid::fuzz::gateway {

constexpr std::string_view known = "filter parameters limit ttl_ms at create set";

void read_tuple(std::string_view json, const Definition& definition) {
  Tuple tuple;
  if (!is_accepted([&] { tuple = from_json(json, definition); })) return;
  for (std::size_t at = 0; at < tuple.size(); ++at) {
    const FieldView field = tuple.field(at);
    assert(engine::is_utf8(field.name) && engine::flaw_in(field.value) == nullptr);
  }
  check_round_trips(tuple, definition);
}

void read_options(const http::Options& options) {
  is_accepted([&] { options.filter(); });
  is_accepted([&] { options.flag("create"); });
  is_accepted([&] { options.value("at", Type::timestamp); });
  is_accepted([&] { options.value("set", Type::json); });
  is_accepted([&] { assert(options.count("limit", 1, 1000).value_or(1) <= 1000); });
  is_accepted([&] { assert(options.milliseconds("ttl_ms").value_or(no_wait) >= no_wait); });
}

/// Spells out each whole request before the first refusal.
std::vector<std::string> requests_in(std::string_view stream, std::size_t piece_bytes) {
  using enum http::RequestReader::Found;
  http::RequestReader reader;
  std::vector<std::string> requests;
  std::string spelt;
  const auto read_from = [&](std::string_view piece) {
    for (auto found = reader.read(piece); found != nothing || !piece.empty();
         found = reader.read(piece)) {
      if (found == body_part) spelt += reader.body_part();
      if (found == end) requests.push_back(spelt);
      if (found != head) continue;
      const http::Request request = reader.take_head().request;
      spelt = fmt::format("{} {} {}\n", request.method, request.path, request.query);
      for (const auto& [name, value] : request.headers) spelt += name + ": " + value + '\n';
    }
  };
  is_accepted<http::Refusal>([&] {
    for (std::size_t at = 0; at < stream.size(); at += piece_bytes)
      read_from(stream.substr(at, piece_bytes));
  });
  return requests;
}

void run(std::string_view input) {
  const Definition& items = items_schema()->definition();
  read_tuple(input, items);
  read_tuple(input, {});
  is_accepted([&] { read_options(http::Options::of_json(input, known)); });
  is_accepted([&] { read_options(http::Options::of_query(input, known)); });
  is_accepted([&] { http::json_values(input, "the body"); });
  std::vector<std::string_view> elements;
  is_accepted([&] { elements = http::json_elements(input, "the body"); });
  for (const std::string_view element : elements) read_tuple(element, items);
  assert(requests_in(input, input.size()) == requests_in(input, 3));
}

Inputs seeds() {
  Inputs inputs{
      R"({"filter": "r < ?", "parameters": [1.5, "\u00e9", null, [1]], "limit": 10})",
      R"({"set": {"s": "a"}, "create": true, "ttl_ms": 9223372036854})",
      "filter=s+%3D+%3F&parameters=[%22a%22]&at=2024-02-29T01:02:03.5%2B01:00&limit=3",
      "PUT /v1/a?b=1 HTTP/1.1\r\nA: b \r\na:\r\nContent-Length: 2\r\n\r\n{}GET / HTTP/1.0\r\n\r\n",
      "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2;x\r\n[]\r\n0\r\nA: b\r\n\r\n"};
  for (const std::string& row : item_rows()) {
    const std::string json = to_json(Tuple(items_schema(), row));
    inputs.insert(inputs.end(), {json, fmt::format("[{0},\n {0} ]", json)});
  }
  return inputs;
}

const Target target(
    "http", run, seeds,
    R"(true false null 1e999 -0 1E-400 9007199254740993 \u0000 \ud83d \ude00 \" [] )"
    R"({} "": "j": "r": "t": %00 %C3 &ttl_ms= &create= &set= CONNECT Connection: close Upgrade: 😀)");

}  // namespace tuplegrid::fuzz::gateway
