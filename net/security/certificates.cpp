#include "net/security/certificates.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <algorithm>

#include "net/security/openssl.h"
#include "net/security/secrets.h"
#include "tuplegrid/error.h"

namespace tuplegrid::net {
namespace {

using Certificate = Owned<X509, X509_free>;
using PrivateKey = Owned<EVP_PKEY, EVP_PKEY_free>;

constexpr int authority_days = 20 * 365;
// The most that Apple's systems accept.
constexpr int certificate_days = 825;

void require_made(bool succeeded) {
  if (!succeeded)
    throw Error(ErrorCode::invalid_argument, "can't make a certificate: " + openssl_trouble());
}

std::string to_pem(const auto& write) {
  const Owned<BIO, BIO_free> out(BIO_new(BIO_s_mem()));
  require_made(write(out.get()) == 1);
  char* bytes = nullptr;
  const std::size_t size = BIO_get_mem_data(out.get(), &bytes);
  return {bytes, size};
}

auto* from_pem(const std::string& pem, const auto& read) {
  const Owned<BIO, BIO_free> source(BIO_new_mem_buf(pem.c_str(), -1));
  auto* const object = read(source.get(), nullptr, nullptr, nullptr);
  require_made(object != nullptr);
  return object;
}

std::string subject_name_of(const std::string& host) {
  const Owned<ASN1_OCTET_STRING, ASN1_OCTET_STRING_free> address(a2i_IPADDRESS(host.c_str()));
  if (address) return "IP:" + host;
  const auto is_plain = [](char byte) {
    return absl::ascii_isalnum(byte) || std::string_view("-._*").find(byte) != std::string::npos;
  };
  if (!host.empty() && std::ranges::all_of(host, is_plain)) return "DNS:" + host;
  throw Error(
      ErrorCode::invalid_argument,
      fmt::format("{:?} is neither a host name nor an address (give it without a port)", host));
}

/// A certificate with a new key, which isn't signed yet.
class Application {
 public:
  Application(const std::string& name, int days) {
    require_made(certificate_ && key_);
    X509* const own = certificate_.get();
    require_made(
        X509_set_version(own, X509_VERSION_3) == 1 &&
        ASN1_INTEGER_set_uint64(X509_get_serialNumber(own), session_of(new_secret())) == 1 &&
        // A day back, for clocks that are behind.
        X509_time_adj_ex(X509_getm_notBefore(own), -1, 0, nullptr) != nullptr &&
        X509_time_adj_ex(X509_getm_notAfter(own), days - 1, 0, nullptr) != nullptr &&
        X509_set_pubkey(own, key_.get()) == 1 &&
        X509_NAME_add_entry_by_NID(X509_get_subject_name(own), NID_commonName, MBSTRING_ASC,
                                   reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1,
                                   0) == 1);
  }

  using Extensions = std::vector<std::pair<int, std::string>>;

  KeyPair sign_itself(const Extensions& extensions) {
    return sign(certificate_.get(), key_.get(), extensions);
  }

  KeyPair sign(X509* issuer, EVP_PKEY* issuer_key, const Extensions& extensions) {
    X509* const own = certificate_.get();
    require_made(X509_set_issuer_name(own, X509_get_subject_name(issuer)) == 1);
    X509V3_CTX context{};
    X509V3_set_ctx(&context, issuer, own, nullptr, nullptr, 0);
    for (const auto& [id, value] : extensions) {
      const Owned<X509_EXTENSION, X509_EXTENSION_free> extension(
          X509V3_EXT_nconf_nid(nullptr, &context, id, value.c_str()));
      require_made(extension && X509_add_ext(own, extension.get(), -1) == 1);
    }
    require_made(X509_check_private_key(issuer, issuer_key) == 1 &&
                 X509_sign(own, issuer_key, EVP_sha256()) > 0);
    return {to_pem([&](BIO* out) { return PEM_write_bio_X509(out, own); }), to_pem([&](BIO* out) {
              return PEM_write_bio_PrivateKey(out, key_.get(), nullptr, nullptr, 0, nullptr,
                                              nullptr);
            })};
  }

 private:
  Certificate certificate_{X509_new()};
  PrivateKey key_{EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256")};
};

}  // namespace

KeyPair make_authority() {
  // Browsers and systems tell authorities apart by name.
  return Application("Tuplegrid authority " + new_secret().substr(0, 8), authority_days)
      .sign_itself({{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                    {NID_key_usage, "critical,keyCertSign"},
                    {NID_subject_key_identifier, "hash"}});
}

KeyPair make_certificate(const KeyPair& authority, const std::vector<std::string>& hosts) {
  if (hosts.empty()) throw Error(ErrorCode::invalid_argument, "a certificate needs a host");
  std::vector<std::string> names;
  std::ranges::transform(hosts, std::back_inserter(names), subject_name_of);
  const Certificate issuer(from_pem(authority.certificate, PEM_read_bio_X509));
  const PrivateKey issuer_key(from_pem(authority.key, PEM_read_bio_PrivateKey));
  return Application("Tuplegrid", certificate_days)
      .sign(issuer.get(), issuer_key.get(),
            {{NID_basic_constraints, "critical,CA:FALSE"},
             {NID_key_usage, "critical,digitalSignature"},
             {NID_ext_key_usage, "serverAuth"},
             {NID_subject_key_identifier, "hash"},
             {NID_authority_key_identifier, "keyid"},
             {NID_subject_alt_name, fmt::format("{}", fmt::join(names, ","))}});
}

}  // namespace tuplegrid::net
