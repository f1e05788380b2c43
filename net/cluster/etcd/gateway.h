#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "net/cluster/etcd/answer.h"
#include "net/cluster/etcd/http_client.h"

namespace tuplegrid::net::etcd {

/// etcd's JSON gateway, over all its URLs. It stays with a member until that fails, and logs in
/// when it has to. Except for `run_after`, it is called on its own thread, which is where its
/// callbacks run.
class Gateway {
 public:
  struct Request {
    /// What follows "/v3/".
    std::string path;
    std::string json;
    /// Whether it may be sent again when a member may have acted on it.
    bool may_repeat = true;
    /// For each member.
    std::chrono::milliseconds timeout = std::chrono::seconds(2);
  };

  /// There is a failure whenever the answer is no success. It names each member that was tried.
  using Done = std::function<void(Answer, const Registry::Failure&)>;

  explicit Gateway(const EtcdOptions& options);

  void run_after(Clock::duration delay, std::function<void()> task) {
    http_.run_after(delay, std::move(task));
  }

  void call(Request request, Done done);

  /// Hands over the lines of the reply, from the member and with the token of the latest call. It
  /// ends if `on_line` gives false, and when calls move on to another member.
  void stream(const Request& request, std::function<bool(std::string_view)> on_line,
              std::function<void()> on_end);

 private:
  struct Call;
  using CallPointer = std::shared_ptr<Call>;

  HttpRequest to_http(const Request& request, std::size_t member) const;
  void ask(const Request& request, std::size_t member, std::function<void(Answer)> done);
  void attempt(const CallPointer& call);
  void log_in(const CallPointer& call);
  void conclude(const CallPointer& call, Answer answer);

  const std::vector<std::string> urls_;
  /// Empty without a user.
  const std::string login_json_;
  std::size_t current_ = 0;
  std::string token_;
  /// Last, so that its thread ends before the rest does.
  HttpClient http_;
};

}  // namespace tuplegrid::net::etcd
