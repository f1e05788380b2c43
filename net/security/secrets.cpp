#include "net/security/secrets.h"

#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <array>

#include "engine/value/buffer.h"
#include "net/security/openssl.h"
#include "tuplegrid/error.h"

namespace tuplegrid::net {
namespace {

std::array<unsigned char, SHA256_DIGEST_LENGTH> digest_of(std::string_view text) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data()) ==
      nullptr)
    throw Error(ErrorCode::unavailable, "can't hash a secret: " + openssl_trouble());
  return digest;
}

}  // namespace

std::string new_secret() {
  std::array<unsigned char, 24> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1)
    throw Error(ErrorCode::unavailable, "can't make a secret: " + openssl_trouble());
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::string hash_of(std::string_view secret) {
  return fmt::format("{:02x}", fmt::join(digest_of(secret), ""));
}

bool is_same_hash(std::string_view left, std::string_view right) {
  return left.size() == right.size() && CRYPTO_memcmp(left.data(), right.data(), left.size()) == 0;
}

engine::SessionId session_of(std::string_view key) {
  // The ids 0 and 1 have meanings of their own.
  return engine::load<engine::SessionId>(reinterpret_cast<const char*>(digest_of(key).data())) | 2;
}

}  // namespace tuplegrid::net
