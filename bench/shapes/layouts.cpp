// Other rows and other keys than the usual ones.

#include <fmt/format.h>

#include "bench/harness/stage.h"
#include "bench/peers/redis.h"
#include "bench/shapes/shapes.h"

namespace tuplegrid::bench {
namespace {

enum class Keying { integer, text, composite };

struct Layout {
  std::int64_t rows = population;
  Keying keying = Keying::integer;
  bool is_skewed = false;
  /// Besides a Person's seven, integers and short texts in turn.
  std::size_t more_fields = 0;
};

/// A loaded space of one layout, in a grid of its own.
class LaidOutSpace {
 public:
  explicit LaidOutSpace(const Layout& layout)
      : layout_(layout), keys_(0, layout.rows), fields_(7), space_(create()) {
    for (std::int64_t id = 0; id < layout.rows; ++id) {
      space_.put(row(id));
      if (person(id).age > 90) ++old_people_;
    }
  }

  void put(std::int64_t turn) { space_.put(row(choose(turn))); }

  void get(std::int64_t turn) {
    const std::int64_t id = choose(turn);
    const std::optional<Entry> entry =
        layout_.keying == Keying::integer ? space_.get(id)
        : layout_.keying == Keying::text
            ? space_.get(path(id))
            : space_.get({city_name(static_cast<std::size_t>(id % 100)), id % 80, id});
    require(entry && entry->tuple().field(0).value.number() == id, "a get missed its entry");
  }

  void scan(std::int64_t) { require(space_.count("age > 90") == old_people_, "a scan miscounted"); }

 private:
  Space create() {
    std::string declaration = person_fields;
    if (layout_.keying == Keying::text) declaration += ", path TEXT";
    if (layout_.keying == Keying::composite) declaration += ", region TEXT, shop INTEGER";
    fields_.resize(7 + static_cast<std::size_t>(layout_.keying));
    for (std::size_t number = 0; number < layout_.more_fields; ++number) {
      const bool is_text = number % 2 == 1;
      const std::string& name = names_.emplace_back(fmt::format("field_{}", number));
      declaration += fmt::format(", {} {}", name, is_text ? "TEXT" : "INTEGER");
      fields_.push_back({name, is_text ? ValueView(city_name(number)) : ValueView(number)});
    }
    constexpr const char* keys[]{"id", "path", "region, shop, id"};
    return grid_.create("people", fmt::format("{}, PRIMARY KEY ({})", declaration,
                                              keys[static_cast<int>(layout_.keying)]));
  }

  std::int64_t choose(std::int64_t turn) {
    return layout_.is_skewed ? skewed_key(turn) : keys_.next();
  }

  /// These share a long start, as real ones do.
  std::string_view path(std::int64_t id) {
    path_.replace(path_.rfind('/') + 1, std::string::npos, Decimal(id));
    return path_;
  }

  const std::vector<FieldView>& row(std::int64_t id) {
    const Person source = person(id);
    auto field = fields_.begin();
    tuplegrid_fields(
        &source, [&](std::string_view name, auto member) { *field++ = {name, source.*member}; });
    if (layout_.keying == Keying::text) *field = {"path", path(id)};
    if (layout_.keying == Keying::composite) {
      field[0] = {"region", city_name(static_cast<std::size_t>(id % 100))};
      field[1] = {"shop", id % 80};
    }
    return fields_;
  }

  Layout layout_;
  RandomKeys keys_;
  std::string path_ = "customers/europe/retail/accounts/";
  std::deque<std::string> names_;
  std::vector<FieldView> fields_;
  std::uint64_t old_people_ = 0;
  Grid grid_ = Grid::in_memory();
  Space space_;
};

void compare_layouts(Contest& contest, const Layout& layout, const Layout& plain_layout) {
  LaidOutSpace shaped(layout);
  LaidOutSpace plain(plain_layout);
  for (const auto& [part, call] : {std::pair("put", &LaidOutSpace::put),
                                   {"get", &LaidOutSpace::get},
                                   {"scan", &LaidOutSpace::scan}}) {
    contest.add_ours("This shape", timing_of(contest.length(), {}, std::bind_front(call, &shaped)));
    contest.add_peer(fmt::format("{} usual rows", plain_layout.rows),
                     timing_of(contest.length(), {}, std::bind_front(call, &plain)));
    contest.run();
    contest.report_part(part, fmt::format("{}: {}", contest.heading().work, part));
  }
}

void compare_blobs(Contest& contest) {
  constexpr std::int64_t count = 200;
  const std::string bytes(1 << 20, 'x');
  const Stage stage(Place::served);
  const Space blobs = stage.grid().create("blobs", "id INTEGER PRIMARY KEY, bytes BLOB");
  const Step put = [&](std::int64_t turn) {
    blobs.put({{"id", turn % count}, {"bytes", ValueView::of_bytes(Type::blob, bytes)}});
  };
  const Step get = [&](std::int64_t turn) {
    require(blobs.get(turn % count).value().tuple()["bytes"].bytes().size() == bytes.size(),
            "a blob came short");
  };
  const auto peer_put = [&](RedisConnection* connection, std::int64_t turn) {
    connection->add({"SET", Decimal(turn % count), bytes});
    connection->send();
    connection->read_status();
  };
  const auto peer_get = [&](RedisConnection* connection, std::int64_t turn) {
    connection->add({"GET", Decimal(turn % count)});
    connection->send();
    require(connection->read_bytes().size() == bytes.size(), "the peer's blob came short");
  };

  const std::deque<RedisServer> peers = start_redis_servers(contest);
  std::deque<RedisConnection> connections;
  for (const RedisServer& peer : peers) connections.emplace_back(peer.endpoint());
  for (std::int64_t id = 0; id < count; ++id) {
    put(id);
    for (RedisConnection& connection : connections) peer_put(&connection, id);
  }
  const auto compare = [&](const std::string& part, const Step& ours, const auto& theirs) {
    contest.add_ours("Tuplegrid", stage.timing(contest.length(), ours));
    for (std::size_t at = 0; at < peers.size(); ++at) {
      contest.add_peer(peers[at].name(), timing_of(contest.length(), peers[at].id(),
                                                   std::bind_front(theirs, &connections[at])));
    }
    contest.run();
    contest.report_part(part, "Blobs of 1 MiB, served: " + part);
  };
  compare("put", put, peer_put);
  compare("get", get, peer_get);
}

Benchmark layout_row(const char* id, const char* work, Layout layout, Layout plain = {}) {
  return {{id, work, units::operations, {}}, with(compare_layouts, layout, plain)};
}

}  // namespace

std::vector<Benchmark> layout_shapes() {
  return {
      layout_row("tiny", "100 rows", {.rows = 100}),
      layout_row("huge", "10M rows", {.rows = 10 * population}),
      layout_row("text-key", "Text keys of 39 bytes", {.keying = Keying::text}),
      layout_row("composite-key", "Keys of three fields", {.keying = Keying::composite}),
      layout_row("skewed", "Skewed keys", {.is_skewed = true}),
      layout_row("wide", "200 fields", {.rows = 100'000, .more_fields = 193}, {.rows = 100'000}),
      {{"blobs", "Blobs of 1 MiB, served", units::operations, {}}, compare_blobs}};
}

}  // namespace tuplegrid::bench
