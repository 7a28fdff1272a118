// Ed25519 signatures, with keys in PEM as `openssl` writes them. Any fault of a key is
// kInvalidArguments, and nothing ever asks for a passphrase.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <paddock/result.h>

struct evp_pkey_st;

namespace paddock {

class Ed25519Key {
 public:
  [[nodiscard]] static Result<Ed25519Key> Private(std::string_view pem);
  [[nodiscard]] static Result<Ed25519Key> Public(std::string_view pem);

  // 64 bytes. It takes a private key.
  [[nodiscard]] Result<std::string> Sign(std::string_view message) const;
  bool HasSigned(std::string_view message, std::string_view signature) const;

 private:
  explicit Ed25519Key(std::shared_ptr<evp_pkey_st> key) : key_(std::move(key)) {}
  static Result<Ed25519Key> Read(std::string_view pem, bool secret);

  std::shared_ptr<evp_pkey_st> key_;
};

}  // namespace paddock
