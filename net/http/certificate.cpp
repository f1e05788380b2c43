#include "net/http/certificate.h"

#include <openssl/x509v3.h>

#include "net/security/tls.h"

namespace tuplegrid::http {
namespace {

// Our own clients all speak TLS 1.3, but not all of HTTP's do.
SSL_CTX* new_http_context(const SecurityFolder& folder) {
  const net::TlsContext context = net::server_context(folder);
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_cipher_list(context.get(), "ECDHE+AESGCM:ECDHE+CHACHA20");
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_up_ref(context.get());
  return context.get();
}

}  // namespace

Certificate::Certificate(const SecurityFolder& folder) : context_(new_http_context(folder)) {}

bool Certificate::names(const std::string& host) {
  X509* const own = SSL_CTX_get0_certificate(context_.native_handle());
  // OpenSSL reads a leading dot as "any name under this one".
  if (host.empty() || host.starts_with('.')) return false;
  return X509_check_ip_asc(own, host.c_str(), 0) == 1 ||
         X509_check_host(own, host.data(), host.size(), X509_CHECK_FLAG_NEVER_CHECK_SUBJECT,
                         nullptr) == 1;
}

}  // namespace tuplegrid::http
