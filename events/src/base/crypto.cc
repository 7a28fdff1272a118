#include "events/src/base/crypto.h"

#include <array>
#include <charconv>
#include <random>

// The EVP interface loads its configuration and providers first, which costs milliseconds.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/evp.h>
#include <openssl/sha.h>

#include "events/src/base/strings.h"

namespace paddock {

struct Sha256Stream::State : SHA256_CTX {};

Sha256Stream::Sha256Stream() : state_(std::make_unique<State>()) { SHA256_Init(state_.get()); }
Sha256Stream::~Sha256Stream() = default;

void Sha256Stream::Add(std::string_view bytes) {
  SHA256_Update(state_.get(), bytes.data(), bytes.size());
}

std::string Sha256Stream::Finish() {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256_Final(digest.data(), state_.get());
  return Hex({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

std::string Sha256(std::initializer_list<std::string_view> parts) {
  Sha256Stream hash;
  for (const std::string_view& part : parts) {
    if (&part != parts.begin()) hash.Add("\n");
    hash.Add(part);
  }
  return hash.Finish();
}

std::uint64_t Fingerprint(std::string_view text) {
  const std::string hash = Sha256({text});
  std::uint64_t start = 0;
  std::from_chars(hash.data(), hash.data() + (2 * sizeof start), start, 16);
  return start;
}

std::string Base64(std::string_view bytes) {
  std::string text(((bytes.size() + 2) / 3 * 4) + 1, '\0');  // It also writes a NUL.
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                              reinterpret_cast<const unsigned char*>(bytes.data()),
                              static_cast<int>(bytes.size())));
  return text;
}

std::optional<std::string> FromBase64(std::string_view text) {
  if (text.size() % 4 != 0) return std::nullopt;
  std::string bytes(text.size() / 4 * 3, '\0');
  EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                  reinterpret_cast<const unsigned char*>(text.data()),
                  static_cast<int>(text.size()));
  if (text.ends_with('=')) bytes.resize(bytes.size() - (text.ends_with("==") ? 2 : 1));
  // OpenSSL lets blanks and stray padding pass.
  if (Base64(bytes) != text) return std::nullopt;
  return bytes;
}

std::string RandomHex(size_t bytes) {
  std::random_device source("getentropy");
  std::string random(bytes, '\0');
  for (char& byte : random) byte = static_cast<char>(source());
  return Hex(random);
}

}  // namespace paddock
