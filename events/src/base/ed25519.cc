#include "events/src/base/ed25519.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

#include "events/src/base/fail.h"
#include "events/src/base/shared_library.h"

namespace paddock {
namespace {

// Linking these would bring in all of OpenSSL's providers, whose 17,000 relocations every start of
// the program would pay for. So the shared library is loaded on first use.
struct SigningLibrary {
  SigningLibrary() {
    library.Bind(new_buffer, "BIO_new_mem_buf");
    library.Bind(free_buffer, "BIO_free");
    library.Bind(read_private, "PEM_read_bio_PrivateKey");
    library.Bind(read_public, "PEM_read_bio_PUBKEY");
    library.Bind(free_key, "EVP_PKEY_free");
    library.Bind(key_is, "EVP_PKEY_is_a");
    library.Bind(new_context, "EVP_MD_CTX_new");
    library.Bind(free_context, "EVP_MD_CTX_free");
    library.Bind(begin_signing, "EVP_DigestSignInit");
    library.Bind(sign, "EVP_DigestSign");
    library.Bind(begin_checking, "EVP_DigestVerifyInit");
    library.Bind(check, "EVP_DigestVerify");
    library.Bind(clear_errors, "ERR_clear_error");
  }

  SharedLibrary library{"libcrypto.so.3"};
  decltype(&BIO_new_mem_buf) new_buffer = nullptr;
  decltype(&BIO_free) free_buffer = nullptr;
  decltype(&PEM_read_bio_PrivateKey) read_private = nullptr;
  decltype(&PEM_read_bio_PUBKEY) read_public = nullptr;
  decltype(&EVP_PKEY_free) free_key = nullptr;
  decltype(&EVP_PKEY_is_a) key_is = nullptr;
  decltype(&EVP_MD_CTX_new) new_context = nullptr;
  decltype(&EVP_MD_CTX_free) free_context = nullptr;
  decltype(&EVP_DigestSignInit) begin_signing = nullptr;
  decltype(&EVP_DigestSign) sign = nullptr;
  decltype(&EVP_DigestVerifyInit) begin_checking = nullptr;
  decltype(&EVP_DigestVerify) check = nullptr;
  decltype(&ERR_clear_error) clear_errors = nullptr;
};

const SigningLibrary& Signing() {
  static const SigningLibrary kLibrary;
  return kLibrary;
}

const unsigned char* Unsigned(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

// What is wrong with a key that could not be read.
std::string_view WhyNoKey(std::string_view pem, bool secret) {
  const auto has = [&](std::string_view text) { return pem.find(text) != std::string_view::npos; };
  if (!secret && has("PRIVATE KEY")) return "is a private key";
  if (secret && has("PUBLIC KEY")) return "is a public key";
  if (has("ENCRYPTED")) return "is encrypted (`openssl pkey -in KEY` prints it decrypted)";
  if (has("OPENSSH") || pem.starts_with("ssh-")) return "is in OpenSSH's format";
  return "cannot be read as PEM";
}

}  // namespace

Result<Ed25519Key> Ed25519Key::Private(std::string_view pem) { return Read(pem, true); }
Result<Ed25519Key> Ed25519Key::Public(std::string_view pem) { return Read(pem, false); }

Result<Ed25519Key> Ed25519Key::Read(std::string_view pem, bool secret) {
  const SigningLibrary& ssl = Signing();
  if (!ssl.library.fault().empty()) {
    return Fail(Code::kIoError, "signatures need OpenSSL 3's libcrypto.so.3 (", ssl.library.fault(),
                "); install it, on Debian as the package libssl3");
  }
  constexpr size_t kLongestKey = 65536;
  pem = pem.substr(0, kLongestKey);
  const std::shared_ptr<BIO> buffer(ssl.new_buffer(pem.data(), static_cast<int>(pem.size())),
                                    ssl.free_buffer);
  const auto no_passphrase = [](char*, int, int, void*) { return -1; };
  const auto read = secret ? ssl.read_private : ssl.read_public;
  std::shared_ptr<EVP_PKEY> key(
      buffer ? read(buffer.get(), nullptr, no_passphrase, nullptr) : nullptr, ssl.free_key);
  ssl.clear_errors();
  if (key && ssl.key_is(key.get(), "ED25519") == 1) return Ed25519Key(std::move(key));
  return Fail(Code::kInvalidArguments, "the key ",
              key ? std::string_view("is not an Ed25519 key") : WhyNoKey(pem, secret),
              secret ? "; give a private key like that of `openssl genpkey -algorithm ed25519`"
                     : "; give a public key like that of `openssl pkey -in KEY -pubout`");
}

Result<std::string> Ed25519Key::Sign(std::string_view message) const {
  const SigningLibrary& ssl = Signing();
  const std::shared_ptr<EVP_MD_CTX> context(ssl.new_context(), ssl.free_context);
  std::string signature(64, '\0');
  size_t size = signature.size();
  if (ssl.begin_signing(context.get(), nullptr, nullptr, nullptr, key_.get()) == 1 &&
      ssl.sign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
               Unsigned(message), message.size()) == 1) {
    return signature;
  }
  ssl.clear_errors();
  return Fail(Code::kIoError, "OpenSSL would not sign; its configuration may not allow Ed25519");
}

bool Ed25519Key::HasSigned(std::string_view message, std::string_view signature) const {
  const SigningLibrary& ssl = Signing();
  const std::shared_ptr<EVP_MD_CTX> context(ssl.new_context(), ssl.free_context);
  const bool valid =
      ssl.begin_checking(context.get(), nullptr, nullptr, nullptr, key_.get()) == 1 &&
      ssl.check(context.get(), Unsigned(signature), signature.size(), Unsigned(message),
                message.size()) == 1;
  ssl.clear_errors();
  return valid;
}

}  // namespace paddock
