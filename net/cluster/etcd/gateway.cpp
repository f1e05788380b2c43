#include "net/cluster/etcd/gateway.h"

#include <fmt/format.h>

#include "net/cluster/etcd/settings.h"
#include "tuplegrid/text.h"

namespace tuplegrid::net::etcd {
namespace {

using namespace std::chrono_literals;
using enum Answer::Kind;

/// After this long, a call tries no further member.
constexpr Clock::duration time_for_attempts = 3s;

std::string login_json(const EtcdOptions& options) {
  if (options.user.empty()) return {};
  return fmt::format(R"({{"name":{},"password":{}}})", ValueView(options.user),
                     ValueView(options.password));
}

}  // namespace

struct Gateway::Call {
  Request request;
  Done done;
  std::size_t member;
  Clock::time_point deadline = Clock::now() + time_for_attempts;
  bool has_logged_in = false;
  /// One for each member that has failed.
  std::vector<std::string> causes{};
};

Gateway::Gateway(const EtcdOptions& options)
    : urls_(checked_urls(options)), login_json_(login_json(options)), http_(options) {}

void Gateway::call(Request request, Done done) {
  attempt(std::make_shared<Call>(Call{std::move(request), std::move(done), current_}));
}

void Gateway::stream(const Request& request, std::function<bool(std::string_view)> on_line,
                     std::function<void()> on_end) {
  const auto goes_on = std::make_shared<bool>(true);
  HttpRequest http = to_http(request, current_);
  http.on_line = [goes_on, on_line = std::move(on_line)](std::string_view line) {
    *goes_on = *goes_on && on_line(line);
  };
  http.is_wanted = [this, goes_on, member = current_] { return *goes_on && member == current_; };
  http_.post(std::move(http), [on_end = std::move(on_end)](const HttpReply&) { on_end(); });
}

HttpRequest Gateway::to_http(const Request& request, std::size_t member) const {
  // Without the second, a member that is cut off from the others would just be silent.
  std::vector<std::string> headers = {"Content-Type: application/json",
                                      "Grpc-Metadata-Hasleader: true", "Expect:"};
  if (!token_.empty()) headers.push_back("Authorization: " + token_);
  return {fmt::format("{}/v3/{}", urls_[member], request.path), request.json, std::move(headers),
          request.timeout, request.may_repeat};
}

void Gateway::ask(const Request& request, std::size_t member, std::function<void(Answer)> done) {
  http_.post(to_http(request, member),
             [is_tls = urls_[member].starts_with("https"), done = std::move(done)](
                 const HttpReply& reply) { done(read_answer(reply, is_tls)); });
}

void Gateway::attempt(const CallPointer& call) {
  ask(call->request, call->member, [this, call](Answer answer) {
    if (answer.kind == needs_login && !login_json_.empty() && !call->has_logged_in) {
      return log_in(call);
    }
    conclude(call, std::move(answer));
  });
}

void Gateway::log_in(const CallPointer& call) {
  call->has_logged_in = true;
  token_.clear();
  ask({"auth/authenticate", login_json_}, call->member, [this, call](Answer answer) {
    if (answer.kind == success || answer.kind == auth_is_off) {
      token_ = std::move(answer.token);
      return attempt(call);
    }
    // Whatever became of the login, the request itself has had no effect.
    if (answer.kind == undecided) answer.kind = turned_away;
    conclude(call, std::move(answer));
  });
}

void Gateway::conclude(const CallPointer& call, Answer answer) {
  if (answer.kind == success) return call->done(std::move(answer), {});
  call->causes.push_back(fmt::format("etcd at {} {}", urls_[call->member], answer.cause));
  if (answer.kind == turned_away || answer.kind == undecided) {
    const std::size_t next = (call->member + 1) % urls_.size();
    // Calls that fail side by side move on by one member, not by one each.
    if (current_ == call->member) current_ = next;
    if ((answer.kind == turned_away || call->request.may_repeat) &&
        call->causes.size() < urls_.size() && Clock::now() < call->deadline) {
      call->member = next;
      call->has_logged_in = false;
      return attempt(call);
    }
  }
  call->done(std::move(answer),
             Error(ErrorCode::unavailable, fmt::to_string(fmt::join(call->causes, "; "))));
}

}  // namespace tuplegrid::net::etcd
