// Making and passing on errors.
#pragma once

#include <cerrno>
#include <system_error>
#include <type_traits>
#include <utility>

#include <paddock/result.h>

#include "events/src/base/strings.h"

namespace paddock {

// A failed Result of any type, whose message is Cat(parts...).
template <typename... Parts>
tl::unexpected<Error> Fail(Code code, const Parts&... parts) {
  return tl::unexpected(Error{code, Cat(parts...)});
}

inline std::string ErrnoText(int number) { return std::generic_category().message(number); }

// Like Fail, followed by ": " and the meaning of errno.
template <typename... Parts>
tl::unexpected<Error> FailErrno(Code code, const Parts&... parts) {
  const int number = errno;
  return Fail(code, parts..., ": ", ErrnoText(number));
}

template <typename T>
T TakeValue(Result<T>& result) {
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

}  // namespace paddock

// Yields the value of a Result, or returns its error from the enclosing function. Use it as a
// statement or as a whole initializer: g++ leaks the finished members of a half-built aggregate.
#define TRY(...)                                                           \
  __extension__({                                                          \
    auto try_result = (__VA_ARGS__);                                       \
    if (!try_result) return tl::unexpected(std::move(try_result.error())); \
    ::paddock::TakeValue(try_result);                                      \
  })
