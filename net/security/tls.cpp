#include "net/security/tls.h"

#include <fmt/format.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <new>

#include "net/security/openssl.h"

namespace tuplegrid::net {
namespace {

// Enough to fill a socket with one write, and little to keep for each connection.
constexpr std::size_t encrypted_at_once = std::size_t{128} << 10;

TlsContext new_context(const SSL_METHOD* (*method)()) {
  // A grid in a static variable still uses its connections while the program ends.
  OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr);
  TlsContext context(SSL_CTX_new(method()), SSL_CTX_free);
  if (!context) throw Error(ErrorCode::unavailable, "can't set up TLS: " + openssl_trouble());
  SSL_CTX_set_min_proto_version(context.get(), TLS1_3_VERSION);
  SSL_CTX_set_ciphersuites(context.get(), "TLS_AES_128_GCM_SHA256:TLS_CHACHA20_POLY1305_SHA256");
  // A stranger could otherwise ask for a Diffie-Hellman group that takes very long.
  SSL_CTX_set1_groups_list(context.get(), "X25519:P-256:P-384");
  SSL_CTX_set_mode(context.get(), SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_num_tickets(context.get(), 0);
  return context;
}

void require_usable(int result, const std::filesystem::path& file) {
  if (result == 1) return;
  throw Error(ErrorCode::invalid_argument,
              fmt::format("can't use {}: {}", file.string(), openssl_trouble()));
}

std::size_t trust(SSL_CTX* context, std::string_view pem) {
  const Owned<BIO, BIO_free> source(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
  std::size_t count = 0;
  while (const Owned<X509, X509_free> certificate{
      PEM_read_bio_X509(source.get(), nullptr, nullptr, nullptr)})
    count += X509_STORE_add_cert(SSL_CTX_get_cert_store(context), certificate.get());
  ERR_clear_error();
  return count;
}

}  // namespace

TlsContext server_context(const SecurityFolder& folder) {
  TlsContext context = new_context(TLS_server_method);
  // A key with a passphrase would otherwise make OpenSSL ask for it on the terminal.
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return -1; });
  const std::filesystem::path certificate = folder.certificate_file();
  const std::filesystem::path key = folder.key_file();
  require_usable(SSL_CTX_use_certificate_chain_file(context.get(), certificate.c_str()),
                 certificate);
  require_usable(SSL_CTX_use_PrivateKey_file(context.get(), key.c_str(), SSL_FILETYPE_PEM), key);
  require_usable(SSL_CTX_check_private_key(context.get()), key);
  return context;
}

TlsContext client_context(std::string_view authority) {
  TlsContext context = new_context(TLS_client_method);
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  if (authority.empty()) {
    SSL_CTX_set_default_verify_paths(context.get());
  } else if (trust(context.get(), authority) == 0) {
    throw Error(ErrorCode::invalid_argument, "the authority is not a certificate in PEM");
  }
  return context;
}

Tls::Tls(const TlsContext& context)
    : ssl_(SSL_new(context.get()), SSL_free),
      incoming_(BIO_new(BIO_s_mem())),
      outgoing_(BIO_new(BIO_s_mem())) {
  if (!ssl_ || incoming_ == nullptr || outgoing_ == nullptr) throw std::bad_alloc();
  SSL_set_bio(ssl_.get(), incoming_, outgoing_);
  SSL_set_accept_state(ssl_.get());
}

Tls::Tls(const TlsContext& context, const std::string& host) : Tls(context) {
  SSL_set_connect_state(ssl_.get());
  SSL_set_hostflags(ssl_.get(),
                    X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS | X509_CHECK_FLAG_NEVER_CHECK_SUBJECT);
  // An empty name would turn the check off. An address is checked as one.
  if (host.empty() || SSL_set1_host(ssl_.get(), host.c_str()) != 1) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{:?} is no host name: {}", host, openssl_trouble()));
  }
  ERR_clear_error();
  require_more_bytes(SSL_do_handshake(ssl_.get()));
}

void Tls::require_more_bytes(int result) const {
  if (SSL_get_error(ssl_.get(), result) == SSL_ERROR_WANT_READ) return;
  const int reason = ERR_GET_REASON(ERR_peek_error());
  const std::string trouble = openssl_trouble();
  if (const auto verdict = SSL_get_verify_result(ssl_.get()); verdict != X509_V_OK) {
    throw Error(ErrorCode::unauthenticated, fmt::format("its certificate can't be trusted: {}",
                                                        X509_verify_cert_error_string(verdict)));
  }
  if (reason == SSL_R_WRONG_VERSION_NUMBER && SSL_is_server(ssl_.get()) == 0)
    throw Error(ErrorCode::unauthenticated, "it doesn't speak TLS, which credentials call for");
  throw Error(ErrorCode::protocol, "TLS failed: " + trouble);
}

bool Tls::is_established() const { return SSL_is_init_finished(ssl_.get()) == 1; }

void Tls::receive(std::string_view bytes, FrameReader& reader) {
  std::size_t count = 0;
  if (BIO_write_ex(incoming_, bytes.data(), bytes.size(), &count) != 1) throw std::bad_alloc();
  ERR_clear_error();
  while (BIO_ctrl_pending(incoming_) > 0 || SSL_pending(ssl_.get()) > 0) {
    const std::span<char> room = reader.room();
    if (SSL_read_ex(ssl_.get(), room.data(), room.size(), &count) != 1)
      return require_more_bytes(0);
    reader.mark_received(count);
  }
}

std::string_view Tls::unsent(FrameWriter& writer) {
  if (sent_ < encrypted_.size()) return encrypted_.view().substr(sent_);
  encrypted_.clear();
  sent_ = 0;
  std::size_t count = 0;
  const std::string_view plain = writer.unsent().substr(0, encrypted_at_once);
  if (!plain.empty() && is_established()) {
    if (SSL_write_ex(ssl_.get(), plain.data(), plain.size(), &count) != 1)
      throw Error(ErrorCode::protocol, "TLS failed: " + openssl_trouble());
    writer.mark_sent(count);
  }
  if (const std::size_t size = BIO_ctrl_pending(outgoing_); size > 0)
    BIO_read_ex(outgoing_, encrypted_.extend(size), size, &count);
  return encrypted_.view();
}

}  // namespace tuplegrid::net
