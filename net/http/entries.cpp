// Operations by key, in their callback forms, so that a wait for the disk or a lock holds no
// thread; and queries.

#include <algorithm>

#include "net/http/routes.h"

namespace tuplegrid::http {
namespace {

constexpr std::size_t part_bytes = std::size_t{64} << 10;

/// The space and the key that a path names.
struct Place {
  explicit Place(const Call& call) : space(call.space()), definition(space.definition()) {
    for (const std::string& name : definition.key) {
      key_fields.push_back(*std::ranges::find(definition.fields, name, &Field::name));
    }
    if (key_fields.empty()) key_fields.push_back({"_id", Type::integer});
    const std::vector<std::string_view> words = split(call.captures.back(), ',');
    if (words.size() != key_fields.size()) {
      refuse_argument("the key of {} is ({}), with commas between; a comma inside is written %2C",
                      definition.name, to_declaration({"", key_fields}));
    }
    for (const Field& field : key_fields) {
      const std::string word = percent_decode(words[key.size()]);
      const auto value = from_text(field.type, word);
      if (!value) {
        refuse_argument("{} is {}, and {:.60} is not", quote_name(field.name),
                        to_string(field.type), to_json(ValueView(word)));
      }
      key.push_back(*value);
    }
  }

  /// The body's tuple, which may leave out the key.
  Tuple read_tuple(std::string_view json) const {
    Tuple tuple = from_json(json, definition);
    for (std::size_t at = 0; at < key.size(); ++at) {
      const std::string& name = key_fields[at].name;
      if (tuple.contains(name) && tuple[name] != key[at].view()) {
        refuse_argument("{} is {:.60} in the path, but {:.60} in the body", quote_name(name),
                        to_json(key[at]), to_json(tuple[name]));
      }
      tuple.set(name, key[at]);
    }
    return tuple;
  }

  Space space;
  Definition definition;
  std::vector<Field> key_fields;
  Key key;
};

PutOptions read_put_options(const Options& options) {
  return {
      .ttl = options.milliseconds("ttl_ms"),
      .delay = options.milliseconds("delay_ms").value_or(no_wait),
      .at = options.value("at", Type::timestamp).value_or(Value()).as<std::optional<Timestamp>>()};
}

Refusal no_such_entry() { return {404, "no_such_entry", "no entry has that key"}; }
Refusal comparison_failed() {
  return {412, "comparison_failed", "the entry is not as expected, so nothing was changed"};
}

Tuple describe_put(const Result& result) {
  if (result.error) return {{"error", Json{Refusal(*result.error).json()}}};
  Tuple members{{"version", result.version}};
  if (result.id != 0) members.set("id", result.id);
  return members;
}

/// Runs a batch of one operation, and answers with the entry that it gave, or else its version.
void run_one(const Call& call, Batch& batch, Refusal (*if_nothing)()) {
  batch.run([call, if_nothing](const std::vector<Result>& results) {
    attempt(*call.exchange, [&] {
      const Result& result = results.front();
      if (result.error) throw Error(*result.error);
      if (!result.entry && result.version == 0) throw if_nothing();
      call.answer(result.entry ? describe_entry(*result.entry) : describe_put(result));
    });
  });
}

// A wait for a key can't be ended, so it goes in slices, lest it outlast its client by an hour.
void await_entry(const Call& call) {
  using Clock = std::chrono::steady_clock;
  constexpr Duration slice = std::chrono::seconds(1);
  const Place place(call);
  const auto deadline = Clock::now() + call.timeout();
  while (!call.exchange->departure().stop_requested()) {
    const Duration left = deadline - Clock::now();
    const auto entry = place.space.get(place.key, std::clamp(left, no_wait, slice));
    if (entry) return call.answer(describe_entry(*entry));
    if (left <= slice) throw no_such_entry();
  }
}

/// Sends a query's entries at the client's pace, and holds a thread only while it fills a part.
class QueryAnswer : public std::enable_shared_from_this<QueryAnswer> {
 public:
  QueryAnswer(Call call, Cursor cursor) : call_(std::move(call)), cursor_(std::move(cursor)) {}

  void start() {
    std::string part = R"({"entries":[)";
    if (!fill(part)) return call_.exchange->respond({200, std::move(part)});
    call_.exchange->begin(json_type);
    send(std::move(part), true);
  }

 private:
  /// True if there is more to come.
  bool fill(std::string& part) {
    while (part.size() < part_bytes) {
      const std::optional<Entry> entry = cursor_.next();
      if (!entry) return part += "]}\n", false;
      if (std::exchange(has_entries_, true)) part += ',';
      append_json(part, describe_entry(*entry));
    }
    return true;
  }

  void send(std::string part, bool has_more) {
    std::function<void()> on_sent = [self = shared_from_this()] { self->schedule_next(); };
    call_.exchange->write(std::make_shared<const std::string>(std::move(part)),
                          has_more ? std::move(on_sent) : nullptr);
    if (!has_more) call_.exchange->end();
  }

  void schedule_next() {
    try {
      call_.services.workers.post([self = shared_from_this()] { self->send_next(); });
    } catch (const std::exception&) {
      end_with_error({});
    }
  }

  void send_next() {
    std::string part;
    try {
      const bool has_more = fill(part);
      send(std::move(part), has_more);
    } catch (const std::exception&) {
      end_with_error(part);
    }
  }

  // The status has been sent, so only the body can tell that the entries aren't all.
  void end_with_error(std::string_view part) {
    send(fmt::format("{}],\"error\":{}}}\n", part, Refusal::current().json()), false);
  }

  Call call_;
  Cursor cursor_;
  bool has_entries_ = false;
};

}  // namespace

void put_entries(const Call& call) {
  const Space space = call.space();
  const Definition definition = space.definition();
  const PutOptions options = read_put_options(call.options);
  Batch batch = space.batch();
  const std::size_t start = call.body().find_first_not_of(" \t\r\n");
  if (start == std::string::npos || call.body()[start] != '[') {
    return run_one(call, batch.put(from_json(call.body(), definition), options), no_such_entry);
  }
  for (const std::string_view json : json_elements(call.body(), "the body")) {
    try {
      const Tuple tuple = from_json(json, definition);
      space.check(tuple);
      batch.put(tuple, options);
    } catch (const Error& error) {
      throw Error(error.code(), fmt::format("in tuple {}: {}", batch.size() + 1, error.what()));
    }
  }
  batch.run([call](const std::vector<Result>& results) {
    const bool has_errors =
        std::ranges::any_of(results, [](const Result& one) { return one.error.has_value(); });
    const Tuple members{{"results", json_array(results, describe_put)}};
    call.exchange->respond({std::uint16_t(has_errors ? 207 : 200), to_json(members) + '\n'});
  });
}

void get_entry(const Call& call) {
  if (call.timeout() != no_wait) return call.run_where_it_may_wait(await_entry);
  const Place place(call);
  run_one(call, place.space.batch().get(place.key), no_such_entry);
}

void put_entry(const Call& call) {
  const Place place(call);
  const Tuple tuple = place.read_tuple(call.body());
  const PutOptions options = read_put_options(call.options);
  Batch batch = place.space.batch();
  if (const auto version = call.options.count("if_version", 1)) {
    if (call.options.flag("if_absent")) refuse_argument("give if_absent or if_version, not both");
    batch.compare_and_put(*version, tuple, options);
  } else if (place.definition.key.empty()) {
    refuse_argument("a bag chooses its own keys: POST to its entries, or give if_version");
  } else {
    call.options.flag("if_absent") ? batch.put_if_absent(tuple, options)
                                   : batch.put(tuple, options);
  }
  run_one(call, batch, comparison_failed);
}

void update_entry(const Call& call) {
  const Place place(call);
  const auto read_fields = [&](std::string_view name) {
    const auto json = call.options.value(name, Type::json);
    return json ? from_json(json->view().bytes(), place.definition) : Tuple();
  };
  const Update update{read_fields("set"), read_fields("add"), call.options.flag("create")};
  run_one(call, place.space.batch().update(place.key, update), no_such_entry);
}

void take_entry(const Call& call) {
  const Place place(call);
  Batch batch = place.space.batch();
  if (const auto version = call.options.count("if_version", 1)) {
    return run_one(call, batch.compare_and_take(place.key, *version), comparison_failed);
  }
  run_one(call, batch.take(place.key), no_such_entry);
}

void query_entries(const Call& call) {
  const QueryOptions options{call.options.text("order_by"), call.options.count("limit")};
  std::make_shared<QueryAnswer>(call, call.space().query(call.options.filter(), options))->start();
}

void count_entries(const Call& call) {
  call.answer({{"count", call.space().count(call.options.filter())}});
}

}  // namespace tuplegrid::http
