#include "net/http/wire.h"

#include <fcntl.h>
#include <netinet/tcp.h>

namespace tuplegrid::http {
namespace {

constexpr std::size_t max_handshake_bytes = std::size_t{16} << 10;

// OpenSSL calls this around each use of its input, and by itself would take a far longer greeting.
long bound_handshake(BIO* input, int operation, const char*, std::size_t, int, long, int result,
                     std::size_t*) {
  return operation == BIO_CB_READ && BIO_number_read(input) > max_handshake_bytes ? -1 : result;
}

}  // namespace

Wire::Wire(asio::ip::tcp::socket socket, asio::ssl::context* tls) : socket_(std::move(socket)) {
  const int descriptor = socket_.native_handle();
  const auto set = [descriptor](int level, int name, int value) {
    setsockopt(descriptor, level, name, &value, sizeof value);
  };
  fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  // A client that vanishes is noticed within a minute, whether or not it is being sent anything.
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 20);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set(IPPROTO_TCP, TCP_USER_TIMEOUT, 60'000);
  if (tls != nullptr) tls_.emplace(socket_, *tls);
}

void Wire::shake_hands(Done done) {
  if (!tls_) return done({}, 0);
  BIO* const input = SSL_get_rbio(tls_->native_handle());
  BIO_set_callback_ex(input, bound_handshake);
  tls_->async_handshake(asio::ssl::stream_base::server,
                        [input, done = std::move(done)](std::error_code error) {
                          BIO_set_callback_ex(input, nullptr);
                          done(error, 0);
                        });
}

void Wire::read_some(asio::mutable_buffer buffer, Done done) {
  tls_ ? tls_->async_read_some(buffer, std::move(done))
       : socket_.async_read_some(buffer, std::move(done));
}

void Wire::write_some(const Pieces& pieces, Done done) {
  tls_ ? tls_->async_write_some(pieces, std::move(done))
       : socket_.async_write_some(pieces, std::move(done));
}

// These two fail only if the client has gone already.
void Wire::stop_sending() {
  std::error_code ignored;
  std::ignore = socket_.shutdown(asio::socket_base::shutdown_send, ignored);
}

void Wire::close() {
  std::error_code ignored;
  std::ignore = socket_.close(ignored);
}

}  // namespace tuplegrid::http
