// What most tests need.
#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <stdexcept>
#include <string>
#include <string_view>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "events/src/base/fail.h"
#include "events/src/base/paths.h"

namespace paddock {

// A directory of the test's own, removed with all that it holds. It is not under /tmp, which a
// confined command may write to and where a denial test would prove nothing.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const fs::path& path() const { return path_; }
  // Makes the subdirectory `name`.
  fs::path Make(const fs::path& name) const;

 private:
  fs::path path_;
};

// Writes a file, making its parents.
void Put(const fs::path& path, std::string_view bytes);
// The bytes of a file that must exist.
std::string Get(const fs::path& path);

// Whether `condition` came to hold within 30 seconds.
[[nodiscard]] bool Eventually(const std::function<bool()>& condition);

// The value of a result that the test depends on.
template <typename T>
T Must(Result<T> result) {
  if (!result) throw std::runtime_error(Cat(result.error().code, ": ", result.error().message));
  return TakeValue(result);
}

// Matches a Result that failed with `code` and whose message holds `words`.
MATCHER_P2(FailsWith, code, words, Cat("fails with ", code, ", saying \"", words, "\"")) {
  if (arg) return false;
  *result_listener << Name(arg.error().code) << ": " << arg.error().message;
  return arg.error().code == code && arg.error().message.find(words) != std::string::npos;
}

template <NamedEnum Enum>
void PrintTo(const Enum& value, std::ostream* out) {
  *out << Name(value);
}

}  // namespace paddock
