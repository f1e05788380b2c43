#include "net/shard/space/key_requests.h"

#include <fmt/format.h>

#include "net/shard/space/operation_check.h"

namespace tuplegrid::net {
namespace {

using Progress = KeyExecutor::Progress;

// About as many cache misses as a core can have under way, a few times over.
constexpr std::size_t prefetch_group = 32;

// A short request can ask for any amount. No more than this is kept for a client that reconnects.
constexpr std::size_t most_result_bytes = std::size_t{256} << 20;
// For a client that sets the request's count, and so will ask again for the rest.
constexpr std::size_t instalment_bytes = std::size_t{2} << 20;

bool is_lock(OperationCode code) {
  return code == OperationCode::lock || code == OperationCode::lock_entry;
}

Duration patience(const Operation& operation, Progress progress, Duration lock_wait) {
  const Duration timeout(std::min<std::uint64_t>(operation.operand, INT64_MAX));
  if (progress == Progress::awaits_commit) {
    // A transaction is decided in a moment, or in the time of a failover.
    return std::max<Duration>(patience(operation, Progress::awaits_unlock, lock_wait),
                              std::chrono::seconds(10));
  }
  if (progress == Progress::awaits_entry || is_lock(operation.code)) return timeout;
  return operation.code == OperationCode::take || operation.code == OperationCode::get
             ? std::max(timeout, lock_wait)
             : lock_wait;
}

KeyedOperation decode(const engine::Buffer& encoded, const engine::Schema& schema) {
  engine::Reader reader(encoded.view());
  return {Operation::read(reader), schema};
}

}  // namespace

void KeyRequests::run(Caller& caller, const Request& request, bool trusted) {
  operations_.clear();
  for (engine::Reader reader(request.body); !reader.empty();) {
    if (operations_.size() == max_operations_a_request) {
      throw Error(ErrorCode::protocol, "a request has too many operations");
    }
    const KeyedOperation& operation = operations_.emplace_back(reader, space_.schema());
    space_.table().prefetch_slot(operation.key);
    if (!trusted) check_operation(space_.store(), space_.schema(), operation);
  }

  std::shared_ptr<ParkedRequest> waits;
  Ticket needed = 0;
  outcomes_.clear();
  Reply reply;
  const bool is_replicated = space_.replicator() != nullptr;
  const auto writes = [](const Operation& operation) {
    return operation.code != OperationCode::get;
  };
  const bool keeps_results = is_replicated && std::ranges::any_of(operations_, writes);
  const std::size_t room = request.count != 0 ? instalment_bytes : most_result_bytes;
  std::size_t result_bytes = 0;
  for (std::uint16_t index = 0; index < operations_.size(); ++index) {
    if (index % prefetch_group == 0) prefetch(std::span(operations_).subspan(index));
    const KeyedOperation& operation = operations_[index];
    if (is_replicated && is_settled(caller, request, index, reply)) {
      needed = space_.last_ticket();
      space_.reply_if_long(caller, outcomes_);
      continue;
    }
    if (result_bytes > room) {
      Outcome{.index = index,
              .error = ErrorCode::too_large,
              .message = "the batch's results are past 256 MiB; send the rest in another"}
          .append_to(outcomes_);
      needed = space_.last_ticket();
      continue;
    }
    const std::size_t start = outcomes_.size();
    const Progress progress = executor_.execute(operation, caller.origin, index, outcomes_);
    result_bytes += outcomes_.size() - start;
    if (progress != Progress::done) {
      // The request counts as one more waiter, so no parked operation's reply is the last.
      if (!waits) waits = std::make_shared<ParkedRequest>(ParkedRequest{caller, 1, keeps_results});
      park(operation, {waits, index, {}, progress, request.timeout, {}});
    } else if (operation.code != OperationCode::get) {
      wake(operation.key);
    }
    if (keeps_results && outcomes_.size() > start)
      space_.keep_result(operation.partition, caller.origin, index, outcomes_.view().substr(start));
    // A put into a bag has no key until it is written, and a part that is sent early must not be
    // overtaken by the rest.
    const bool by_key = operation.code == OperationCode::get && !waits && !keeps_results &&
                        outcomes_.size() < ServedSpace::long_reply_bytes;
    needed = std::max(needed, by_key ? space_.ticket_of(operation.key) : space_.last_ticket());
    space_.reply_if_long(caller, outcomes_);
  }
  reply.last = !waits || --waits->waiting == 0;
  reply.body = outcomes_.view();
  // A cluster's client holds its commits back until it hears that its writes have arrived.
  if (reply.last || !outcomes_.empty() || is_replicated) space_.send(caller, reply, needed);
}

// In a cluster: whether the operation is not to be run, since it is another shard's or was done.
bool KeyRequests::is_settled(const Caller& caller, const Request& request, std::uint16_t index,
                             Reply& reply) {
  const engine::PartitionId partition = operations_[index].partition;
  if (!request.partitions.empty() && !request.partition_set()[partition]) return true;
  if (!space_.replicator()->serves(partition, caller.epoch)) {
    Outcome{.index = index, .version = caller.epoch, .error = ErrorCode::moved}.append_to(
        outcomes_);
    reply.count = 1;
    return true;
  }
  const auto result =
      request.is_repeated ? space_.replicator()->result(caller.origin, index) : std::nullopt;
  if (result) outcomes_.append(*result);
  return result.has_value();
}

void KeyRequests::prefetch(std::span<const KeyedOperation> operations) {
  for (const KeyedOperation& operation :
       operations.first(std::min(operations.size(), prefetch_group))) {
    if (operation.code <= OperationCode::put_if_equal) space_.followers().prefetch(operation.row);
    space_.table().prefetch_row(operation.key);
  }
}

void KeyRequests::park(const KeyedOperation& operation, Parked parked) {
  const Duration wait = patience(operation, parked.progress, parked.lock_wait);
  operation.append_to(parked.encoded);
  if (wait == no_wait) return give_up(operation, parked, outcomes_);
  ++parked.request->waiting;
  const std::string key = operation.key.bytes();
  Queue& queue = parked_[key];
  const auto place = queue.insert(queue.end(), std::move(parked));
  place->timeout = std::make_unique<Job>([this, key, place] { time_out(key, place); });
  space_.scheduler().after(*place->timeout, wait);
}

void KeyRequests::give_up(const Operation& operation, const Parked& parked,
                          engine::Buffer& out) const {
  if (parked.progress == Progress::awaits_entry || is_lock(operation.code)) {
    return Outcome{parked.index}.append_to(out);
  }
  const engine::Schema& schema = space_.schema();
  const std::string message = fmt::format(
      "the key {} of {} is locked", describe(operation.key_in(schema), schema), schema.name());
  Outcome{.index = parked.index, .error = ErrorCode::locked, .message = message}.append_to(out);
}

void KeyRequests::answer(const Parked& parked, engine::PartitionId partition,
                         const engine::Buffer& outcome) {
  ParkedRequest& request = *parked.request;
  if (request.keeps_results)
    space_.keep_result(partition, request.caller.origin, parked.index, outcome.view());
  space_.reply(request.caller, {.last = --request.waiting == 0, .body = outcome.view()});
}

void KeyRequests::time_out(const std::string& key, Queue::iterator parked) {
  engine::Buffer outcome;
  const KeyedOperation operation = decode(parked->encoded, space_.schema());
  give_up(operation, *parked, outcome);
  answer(*parked, operation.partition, outcome);
  Queue& queue = parked_.at(key);
  queue.erase(parked);
  if (queue.empty()) parked_.erase(key);
}

void KeyRequests::wake(const std::string& key) {
  const auto found = parked_.find(key);
  if (found == parked_.end()) return;
  Queue& queue = found->second;
  engine::Buffer outcome;
  for (auto parked = queue.begin(); parked != queue.end();) {
    if (!parked->request->caller.is_present()) {
      ++parked;
      continue;
    }
    const KeyedOperation operation = decode(parked->encoded, space_.schema());
    outcome.clear();
    const Progress before = std::exchange(
        parked->progress,
        executor_.execute(operation, parked->request->caller.origin, parked->index, outcome));
    if (parked->progress != Progress::done) {
      if (before == Progress::awaits_commit && parked->progress != before) {
        space_.scheduler().after(*parked->timeout,
                                 patience(operation, parked->progress, parked->lock_wait));
      }
      ++parked;
      continue;
    }
    answer(*parked, operation.partition, outcome);
    const bool may_have_put =
        operation.code <= OperationCode::put_if_equal || operation.code == OperationCode::upsert;
    parked = queue.erase(parked);
    // Earlier operations may have been waiting for just this entry.
    if (may_have_put) parked = queue.begin();
  }
  if (queue.empty()) parked_.erase(found);
}

void KeyRequests::resume(const ReplySink& sink) {
  std::vector<std::string> keys;
  const auto is_its = [&](const Parked& parked) { return parked.request->caller.sink == &sink; };
  for (const auto& [key, queue] : parked_) {
    if (std::ranges::any_of(queue, is_its)) keys.push_back(key);
  }
  std::ranges::sort(keys);
  for (const std::string& key : keys) wake(key);
}

void KeyRequests::give_up(const engine::PartitionSet& lost) {
  std::erase_if(parked_, [&](auto& item) {
    if (!lost[decode(item.second.front().encoded, space_.schema()).partition]) return false;
    for (const Parked& parked : item.second) {
      Caller& caller = parked.request->caller;
      engine::Buffer outcome;
      Outcome{.index = parked.index, .version = caller.epoch, .error = ErrorCode::moved}.append_to(
          outcome);
      space_.reply(caller,
                   {.last = --parked.request->waiting == 0, .count = 1, .body = outcome.view()});
    }
    return true;
  });
}

void KeyRequests::abort(const CallerTest& test, const Error& why) {
  for (auto queue = parked_.begin(); queue != parked_.end();) {
    queue->second.remove_if([&](const Parked& parked) {
      ParkedRequest& request = *parked.request;
      if (!test(request.caller)) return false;
      if (--request.waiting == 0) space_.reply(request.caller, Reply::of(why));
      return true;
    });
    queue = queue->second.empty() ? parked_.erase(queue) : std::next(queue);
  }
}

}  // namespace tuplegrid::net
