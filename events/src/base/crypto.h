#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace paddock {

// The lower-case hex SHA-256 of `parts` joined by newlines.
std::string Sha256(std::initializer_list<std::string_view> parts);

// The same for bytes that come in pieces.
class Sha256Stream {
 public:
  Sha256Stream();
  ~Sha256Stream();

  void Add(std::string_view bytes);
  std::string Finish();  // Call it once.

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Stands for `text` in a set that must hold millions.
std::uint64_t Fingerprint(std::string_view text);

// With padding, and on one line.
std::string Base64(std::string_view bytes);
// The bytes for which Base64 gives `text`, if there are any.
std::optional<std::string> FromBase64(std::string_view text);

// `bytes` unpredictable bytes, in hex.
std::string RandomHex(std::size_t bytes);

}  // namespace paddock
