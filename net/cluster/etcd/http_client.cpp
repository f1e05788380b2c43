#include "net/cluster/etcd/http_client.h"

#include <sys/socket.h>

#include <algorithm>
#include <new>
#include <utility>

namespace tuplegrid::net::etcd {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds longest_sleep = 1min;

template <class T>
T* allocated(T* pointer) {
  if (pointer == nullptr) throw std::bad_alloc();
  return pointer;
}

/// libcurl's own would be inherited by each program that the application starts.
curl_socket_t open_socket(void*, curlsocktype, curl_sockaddr* address) {
  return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

CURLM* open_multi() {
  [[maybe_unused]] static const CURLcode once = curl_global_init(CURL_GLOBAL_DEFAULT);
  return allocated(curl_multi_init());
}

}  // namespace

class HttpClient::Transfer {
 public:
  Transfer(const HttpClient& client, HttpRequest request,
           std::function<void(const HttpReply&)> done)
      : multi_(client.multi_.get()), request_(std::move(request)), done_(std::move(done)) {
    for (const std::string& header : request_.headers) {
      headers_ = allocated(curl_slist_append(headers_, header.c_str()));
    }
    set(CURLOPT_URL, request_.url.c_str());
    set(CURLOPT_HTTPHEADER, headers_);
    set(CURLOPT_POSTFIELDS, request_.body.c_str());
    set(CURLOPT_TIMEOUT_MS, static_cast<long>(request_.timeout.count()));
    set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    // Signals and the environment's proxy belong to the application that we live in.
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_PROXY, "");
    // Or a timeout would stop this thread, and every lease, for as long as a name server is silent.
    set(CURLOPT_QUICK_EXIT, 1L);
    set(CURLOPT_OPENSOCKETFUNCTION, open_socket);
    set(CURLOPT_ERRORBUFFER, detail_);
    set_callback(CURLOPT_PREREQFUNCTION, CURLOPT_PREREQDATA, before_sending);
    set_callback(CURLOPT_WRITEFUNCTION, CURLOPT_WRITEDATA, receive);
    set_callback(CURLOPT_XFERINFOFUNCTION, CURLOPT_XFERINFODATA, check_interest);
    set(CURLOPT_NOPROGRESS, request_.is_wanted ? 0L : 1L);
    set_up_tls(client.options_);
    curl_multi_add_handle(multi_, easy_);
  }

  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  ~Transfer() {
    curl_multi_remove_handle(multi_, easy_);
    curl_easy_cleanup(easy_);
    curl_slist_free_all(headers_);
  }

  CURL* handle() const { return easy_; }

  void finish(CURLcode result) {
    reply_.result = result;
    reply_.detail = detail_[0] != '\0' ? detail_ : curl_easy_strerror(result);
    curl_easy_getinfo(easy_, CURLINFO_RESPONSE_CODE, &reply_.status);
    done_(reply_);
  }

 private:
  void set(CURLoption option, auto value) { curl_easy_setopt(easy_, option, value); }

  void set_callback(CURLoption function_option, CURLoption data_option, auto* function) {
    set(function_option, function);
    set(data_option, this);
  }

  void set_up_tls(const EtcdOptions& options) {
    if (!options.ca_file.empty()) {
      set(CURLOPT_CAINFO, options.ca_file.c_str());
      // Or whoever the system trusts would be trusted as well.
      set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
    }
    if (!options.certificate_file.empty()) {
      set(CURLOPT_SSLCERT, options.certificate_file.c_str());
      set(CURLOPT_SSLKEY, options.key_file.c_str());
      // Or an encrypted key would have OpenSSL ask on the terminal.
      set(CURLOPT_KEYPASSWD, "");
    }
  }

  static int before_sending(void* transfer, char*, char*, int, int) {
    Transfer& self = *static_cast<Transfer*>(transfer);
    const bool is_repeat = std::exchange(self.reply_.was_sent, true);
    return is_repeat && !self.request_.may_repeat ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
  }

  static std::size_t receive(char* bytes, std::size_t, std::size_t size, void* transfer) {
    Transfer& self = *static_cast<Transfer*>(transfer);
    std::string& body = self.reply_.body;
    std::string_view rest(bytes, size);
    for (std::size_t end = 0; self.request_.on_line && (end = rest.find('\n')) != rest.npos;) {
      self.request_.on_line(body += rest.substr(0, end));
      body.clear();
      rest.remove_prefix(end + 1);
    }
    body += rest;
    return size;
  }

  static int check_interest(void* transfer, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    return static_cast<Transfer*>(transfer)->request_.is_wanted() ? 0 : 1;
  }

  CURLM* multi_;
  HttpRequest request_;
  std::function<void(const HttpReply&)> done_;
  CURL* easy_ = allocated(curl_easy_init());
  curl_slist* headers_ = nullptr;
  char detail_[CURL_ERROR_SIZE] = {};
  HttpReply reply_;
};

HttpClient::HttpClient(EtcdOptions options)
    : options_(std::move(options)),
      multi_(open_multi(), curl_multi_cleanup),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

HttpClient::~HttpClient() {
  thread_.request_stop();
  curl_multi_wakeup(multi_.get());
  thread_.join();
}

void HttpClient::run_after(Clock::duration delay, std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  tasks_.emplace(Clock::now() + delay, std::move(task));
  curl_multi_wakeup(multi_.get());
}

void HttpClient::post(HttpRequest request, std::function<void(const HttpReply&)> done) {
  auto transfer = std::make_unique<Transfer>(*this, std::move(request), std::move(done));
  CURL* const handle = transfer->handle();
  transfers_.emplace(handle, std::move(transfer));
}

void HttpClient::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    run_due_tasks();
    int running = 0;
    curl_multi_perform(multi_.get(), &running);
    finish_transfers();
    curl_multi_poll(multi_.get(), nullptr, 0, milliseconds_to_next_task(), nullptr);
  }
}

void HttpClient::run_due_tasks() {
  const Clock::time_point now = Clock::now();
  for (std::unique_lock lock(mutex_); !tasks_.empty() && tasks_.begin()->first <= now;) {
    auto task = tasks_.extract(tasks_.begin());
    lock.unlock();
    std::exchange(task.mapped(), nullptr)();
    lock.lock();
  }
}

void HttpClient::finish_transfers() {
  int left = 0;
  while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &left)) {
    transfers_.extract(message->easy_handle).mapped()->finish(message->data.result);
  }
}

int HttpClient::milliseconds_to_next_task() {
  const std::lock_guard lock(mutex_);
  const auto left =
      tasks_.empty()
          ? longest_sleep
          : std::chrono::ceil<std::chrono::milliseconds>(tasks_.begin()->first - Clock::now());
  return static_cast<int>(std::clamp(left, 0ms, longest_sleep).count());
}

}  // namespace tuplegrid::net::etcd
