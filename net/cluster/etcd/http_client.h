#pragma once

#include <curl/curl.h>

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "tuplegrid/cluster.h"

namespace tuplegrid::net::etcd {

using Clock = std::chrono::steady_clock;

struct HttpRequest {
  std::string url;
  std::string body;
  std::vector<std::string> headers;
  std::chrono::milliseconds timeout;
  /// libcurl sends a request again if a connection that it had kept closes before the reply.
  bool may_repeat = true;
  /// If set, it gets the body line by line.
  std::function<void(std::string_view line)> on_line{};
  /// If set, the request ends soon after this gives false.
  std::function<bool()> is_wanted{};
};

struct HttpReply {
  CURLcode result = CURLE_OK;
  /// What libcurl says of a result that isn't OK.
  std::string detail{};
  /// If not, the server can't have acted on the request.
  bool was_sent = false;
  long status = 0;
  std::string body{};
};

/// Makes POST requests side by side, on a thread of its own that runs all callbacks. Those that
/// haven't run when it ends never do. It must not be ended by one of them.
class HttpClient {
 public:
  /// Of the options it uses the files for TLS.
  explicit HttpClient(EtcdOptions options);
  ~HttpClient();

  /// Any thread.
  void run_after(Clock::duration delay, std::function<void()> task);

  /// On its own thread.
  void post(HttpRequest request, std::function<void(const HttpReply&)> done);

 private:
  class Transfer;

  void run(const std::stop_token& stop);
  void run_due_tasks();
  void finish_transfers();
  int milliseconds_to_next_task();

  const EtcdOptions options_;
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi_;
  std::map<CURL*, std::unique_ptr<Transfer>> transfers_;
  std::mutex mutex_;
  std::multimap<Clock::time_point, std::function<void()>> tasks_;
  std::jthread thread_;
};

}  // namespace tuplegrid::net::etcd
