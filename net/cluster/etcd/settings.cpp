#include "net/cluster/etcd/settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <arpa/inet.h>
#include <curl/curl.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <system_error>

#include "tuplegrid/error.h"

namespace tuplegrid::net::etcd {
namespace {

[[noreturn]] void refuse(const std::string& cause) {
  throw Error(ErrorCode::invalid_argument, cause);
}

/// As libcurl reads it. Empty unless the URL is just a scheme, a host and perhaps a port.
std::optional<std::string> host_of_origin(const std::string& url) {
  if (!url.starts_with("http://") && !url.starts_with("https://")) return {};
  if (url.find_first_of("/?#", url.find("//") + 2) != url.npos) return {};
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  char* host = nullptr;
  if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK ||
      curl_url_get(parsed.get(), CURLUPART_HOST, &host, 0) != CURLUE_OK) {
    return {};
  }
  return std::unique_ptr<char, void (*)(void*)>(host, curl_free).get();
}

/// libcurl takes "localhost" for loopback without asking a name server.
bool is_loopback(const std::string& host) {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1)
    return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  return host == "[::1]" || absl::AsciiStrToLower(host) == "localhost";
}

/// Whether any is given.
bool check_tls_files(const EtcdOptions& options) {
  if (options.certificate_file.empty() != options.key_file.empty()) {
    refuse("a certificate for etcd and its key go together: give both files");
  }
  bool has_any = false;
  for (const auto& file : {options.ca_file, options.certificate_file, options.key_file}) {
    if (file.empty()) continue;
    if (access(file.c_str(), R_OK) != 0) {
      const std::string reason = std::generic_category().message(errno);
      refuse("cannot read " + file.string() + ", for TLS with etcd: " + reason);
    }
    has_any = true;
  }
  return has_any;
}

}  // namespace

std::vector<std::string> checked_urls(const EtcdOptions& options) {
  // Before any message that quotes a URL.
  if (options.urls.contains('@')) {
    refuse("a URL of etcd can't hold a user or a password; they have settings of their own");
  }
  if (options.user.empty() != options.password.empty()) {
    refuse("a user of etcd and its password go together: give both");
  }
  const bool expects_tls = check_tls_files(options);
  std::vector<std::string> urls = absl::StrSplit(options.urls, ',');
  for (std::string& url : urls) {
    absl::StripAsciiWhitespace(&url);
    if (url.ends_with('/')) url.pop_back();
    const std::optional<std::string> host = host_of_origin(url);
    if (!host) {
      refuse('"' + url + "\" is no URL of etcd, which reads http://HOST:PORT or https://HOST:PORT");
    }
    if (expects_tls && !url.starts_with("https")) {
      refuse(url + " would not use the files given for TLS: write https://");
    }
    if (!options.password.empty() && !url.starts_with("https") && !is_loopback(*host)) {
      refuse(url + " is not on loopback, and would be sent the password in clear: write https://");
    }
  }
  return urls;
}

}  // namespace tuplegrid::net::etcd
