#include "net/client/operations.h"

#include <fmt/format.h>

#include <numeric>

#include "engine/value/per_thread.h"
#include "net/client/held_lock.h"

namespace tuplegrid::net {
namespace {

// A shard does a request in one go, so this bounds how long others wait behind it.
constexpr std::size_t request_target_bytes = std::size_t{256} << 10;

// In place, since making a Request and copying it was a twentieth of an embedded put.
void make_operate(Request& request, const SpaceClient& space, RoutePointer route,
                  const engine::Buffer& body) {
  const engine::Schema& schema = *space.schema();
  request.verb = Verb::operate;
  request.number = request.parts_received = request.count = 0;
  request.space = schema.id();
  request.definition = schema.version();
  request.timeout = std::max(space.client().options().lock_wait, no_wait);
  request.body = body.view();
  request.grid = space.grid();
  request.route = std::move(route);
}

void fill(Result& result, const std::shared_ptr<SpaceClient>& space, OperationCode code,
          engine::PartitionId partition, const Outcome& outcome) {
  const SchemaPointer& schema = space->schema();
  if (outcome.error != ErrorCode{}) {
    result.error.emplace(outcome.error, std::string(outcome.message));
  } else if (code == OperationCode::lock || code == OperationCode::lock_entry) {
    if (outcome.version != 0) result.lock = HeldLock::grant(space, outcome);
  } else {
    result.version = outcome.version;
    if (outcome.entry.row) outcome.entry.to_entry(schema, result.entry);
    if (code <= OperationCode::put_if_absent && schema->is_bag()) {
      result.id = engine::bag_id(outcome.version, partition);
    }
  }
}

// Moves the answer's outcomes to `settled`, and gives the places of the gets that it had no room
// for. `places` has the place in the whole part of each get that was asked for.
std::vector<std::uint16_t> settle(const Answer& answer, std::span<const std::uint16_t> places,
                                  engine::Buffer& settled) {
  std::vector<std::uint16_t> rest;
  for (engine::Reader reader(answer.body.view()); !reader.empty();) {
    Outcome outcome = Outcome::read(reader);
    if (outcome.index >= places.size()) throw Error(ErrorCode::protocol, "a reply is malformed");
    outcome.index = places[outcome.index];
    outcome.error == ErrorCode::too_large ? rest.push_back(outcome.index)
                                          : outcome.append_to(settled);
  }
  if (rest.size() >= places.size()) throw Error(ErrorCode::protocol, "a reply is malformed");
  return rest;
}

// A shard answers gets in instalments, so that it serves others between them.
void fetch_the_rest(SpaceClient& space, Call& call) {
  constexpr std::size_t short_of_an_instalment = std::size_t{1} << 20;
  if (call.answer.error || call.answer.body.size() < short_of_an_instalment) return;
  std::vector<Operation> gets;
  for (engine::Reader reader(call.request.body); !reader.empty();)
    gets.push_back(Operation::read(reader));
  std::vector<std::uint16_t> places(gets.size());
  std::iota(places.begin(), places.end(), 0);
  engine::Buffer settled;
  engine::Buffer body;
  try {
    while (!(places = settle(call.answer, places, settled)).empty()) {
      space.absorb(call.answer);
      body.clear();
      for (const std::uint16_t place : places) gets[place].append_to(body);
      make_operate(call.request, space, call.request.route, body);
      call.request.count = 1;
      call.answer.clear();
      space.link().call({&call, 1});
      if (call.answer.error) break;
    }
  } catch (const Error& error) {
    call.answer.error = error;
  }
  call.answer.body = std::move(settled);
}

}  // namespace

Result run_one(const std::shared_ptr<SpaceClient>& space, const Intent& intent) {
  // No caller's code runs while these are in use, so one set serves a whole thread.
  auto& [body, call] = engine::per_thread<std::pair<engine::Buffer, Call>, Intent>();
  const Draft draft(*space, intent);
  body.clear();
  draft.append_to(body);
  make_operate(call.request, *space, space->route(), body);
  call.shard = call.request.route->shards[draft.partition()];
  call.answer.clear();
  space->call({&call, 1});
  throw_first_error({&call, 1});

  Result result;
  engine::Reader reader(call.answer.body.view());
  fill(result, space, intent.code, draft.partition(), Outcome::read(reader));
  if (result.error) throw Error(*result.error);
  return result;
}

OperationBatch::OperationBatch(std::shared_ptr<SpaceClient> space) : space_(std::move(space)) {}

OperationBatch::Part& OperationBatch::part_for(ShardId shard) {
  std::size_t& open = open_part_[shard];
  if (open == 0 || parts_[open - 1].items.size() == max_operations_a_request ||
      parts_[open - 1].body.size() >= request_target_bytes) {
    open = ++parts_used_;
    parts_.resize(std::max(parts_.size(), open));
    calls_.resize(parts_.size());
    calls_[open - 1].shard = shard;
  }
  return parts_[open - 1];
}

void OperationBatch::add(const Intent& intent) {
  if (parts_used_ == 0) open_part_.assign((route_ = space_->route())->size(), 0);
  try {
    const Draft draft(*space_, intent);
    Part& part = part_for(route_->shards[draft.partition()]);
    draft.append_to(part.body);
    may_park_ |= intent.has_timeout();
    part.items.push_back({static_cast<std::uint32_t>(size_++), draft.partition(), intent.code});
  } catch (const Error& error) {
    refuse(error);
  }
}

void OperationBatch::end_lock(Lock lock, Intent intent) {
  std::shared_ptr<HeldLock> held = HeldLock::take_from(lock);
  if (!held || held->ended) return refuse({ErrorCode::lock_lost, "the lock has ended"});
  const SpaceClient& own = *held->space;
  Key room;
  const KeyView view = held->key(room);
  intent.key = &view;
  intent.operand = held->token;
  HeldLock* const its = held.get();
  locks_.emplace_back(size_, its, Lock(std::move(held)));
  const bool same_space =
      own.grid() == space_->grid() && own.schema()->id() == space_->schema()->id();
  if (same_space && &own.client() == &space_->client()) return add(intent);
  refuse({ErrorCode::invalid_argument, "the lock is of another space or session"});
}

void OperationBatch::settle_locks(std::vector<Result>& results) {
  for (const EndingLock& lock : locks_) {
    std::optional<Error>& error = results[lock.position].error;
    if (error) error = as_lock_error(*error);
    lock.held->ended = !error || error->code() == ErrorCode::lock_lost;
  }
  locks_.clear();
}

void OperationBatch::prepare_calls() {
  for (std::size_t at = 0; at < parts_used_; ++at) {
    make_operate(calls_[at].request, *space_, route_, parts_[at].body);
  }
}

std::vector<Result> OperationBatch::collect() {
  std::vector<Result> results(std::exchange(size_, 0));
  for (auto& [position, error] : refused_) results[position].error = error;
  refused_.clear();
  may_park_ = false;
  for (std::size_t at = 0, used = std::exchange(parts_used_, 0); at < used; ++at) {
    Answer& answer = calls_[at].answer;
    std::vector<Item>& items = parts_[at].items;
    std::bitset<max_operations_a_request> answered;
    try {
      space_->absorb(answer);
      for (engine::Reader reader(answer.body.view()); !reader.empty();) {
        const Outcome outcome = Outcome::read(reader);
        if (outcome.index >= items.size()) throw Error(ErrorCode::protocol, "a reply is malformed");
        const Item& item = items[outcome.index];
        fill(results[item.position], space_, item.code, item.partition, outcome);
        answered[outcome.index] = true;
      }
    } catch (const Error& error) {
      answer.error = error;
    }
    for (std::size_t index = 0; answer.error && index < items.size(); ++index) {
      if (!answered[index]) results[items[index].position].error = answer.error;
    }
    answer.clear();
    items.clear();
    parts_[at].body.clear();
  }
  settle_locks(results);
  return results;
}

std::vector<Result> OperationBatch::run() {
  prepare_calls();
  const std::span<Call> calls = std::span(calls_).first(parts_used_);
  // What is asked for again comes out of order, which only a write or a wait could tell.
  const bool only_reads =
      !may_park_ && std::ranges::all_of(std::span(parts_).first(parts_used_), [](const Part& part) {
        return std::ranges::all_of(
            part.items, [](const Item& item) { return item.code == OperationCode::get; });
      });
  for (Call& call : calls) call.request.count = only_reads ? 1 : 0;
  space_->link().call(calls);
  if (only_reads) {
    for (Call& call : calls) fetch_the_rest(*space_, call);
  }
  return collect();
}

// Reply handlers only borrow it: it ends on the callback thread, where a caller's code may run.
struct OperationBatch::Flight {
  OperationBatch batch;
  std::function<void(std::vector<Result>)> done;
  std::atomic<std::size_t> unanswered;
  std::size_t bytes;

  void count_down() {
    if (--unanswered > 0) return;
    batch.space_->client().callbacks().post([this] { std::unique_ptr<Flight>(this)->finish(); });
  }

  ~Flight() { batch.space_->client().window().give_back(bytes); }

  void finish() {
    try {
      std::vector<Result> results = batch.collect();
      if (done) done(std::move(results));
    } catch (const std::exception& error) {
      write_log(batch.space_->client().options().log,
                fmt::format("the callback of a batch threw: {}", error.what()));
    }
  }
};

void OperationBatch::start(std::function<void(std::vector<Result>)> done) {
  prepare_calls();
  const std::size_t parts = parts_used_;
  std::size_t bytes = sizeof(Flight) + size_ * sizeof(Result);
  for (const Part& part : std::span(parts_).first(parts)) bytes += part.body.size();
  // What waits for an entry or a lock may need a later batch to end its wait.
  if (may_park_) bytes = 0;
  space_->client().window().take(bytes, !CallbackThread::is_current());
  auto* flight =
      new Flight{std::exchange(*this, OperationBatch(space_)), std::move(done), parts + 1, bytes};
  for (Call& call : std::span(flight->batch.calls_).first(parts)) {
    space_->link().start(call.shard, call.request, [flight, &call](const Reply& reply) {
      call.answer.add(reply);
      if (reply.last) flight->count_down();
    });
  }
  flight->count_down();
}

}  // namespace tuplegrid::net
