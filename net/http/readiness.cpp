#include "net/http/readiness.h"

#include "net/http/routes.h"

namespace tuplegrid::http {

void Readiness::report(const std::shared_ptr<Exchange>& exchange) {
  if (Clock::now() < good_until_) return answer(*exchange);
  if (!is_looking_) {
    workers_.post([this] { transport_.post([this, seen = find_obstacle()] { note(seen); }); });
    is_looking_ = true;
  }
  std::erase_if(waiting_, [](const auto& other) { return other->departure().stop_requested(); });
  waiting_.push_back(exchange);
}

std::optional<Refusal> Readiness::find_obstacle() const {
  try {
    const auto failure = server_.statistics({.ages = false}).disk_failure;
    if (failure) throw Error(ErrorCode::disk_failed, *failure);
    require_every_partition(grid_.status());
    return std::nullopt;
  } catch (const std::exception&) {
    if (!server_.options().security) return Refusal::current();
    // The reason has the names of files and groups.
    return Refusal({ErrorCode::unavailable, "the server is not ready"});
  }
}

void Readiness::note(const std::optional<Refusal>& obstacle) {
  obstacle_ = obstacle;
  good_until_ = Clock::now() + std::chrono::seconds(1);
  is_looking_ = false;
  for (const auto& exchange : std::exchange(waiting_, {})) answer(*exchange);
}

void Readiness::answer(Exchange& exchange) const {
  exchange.respond(obstacle_ ? obstacle_->response(exchange.request)
                             : Response{200, to_json(Tuple{{"status", "ok"}}) + '\n'});
}

}  // namespace tuplegrid::http
