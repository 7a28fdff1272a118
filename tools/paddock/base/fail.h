// Building messages and passing on errors. The program is a host like any other, so the library's
// private helpers are out of its reach.
#pragma once

#include <concepts>
#include <filesystem>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <paddock/result.h>

namespace paddock::cli {

// Joins strings, characters, integers, paths and named enums.
template <typename... Parts>
std::string Cat(const Parts&... parts) {
  std::string text;
  const auto append = [&text]<typename Part>(const Part& part) {
    if constexpr (NamedEnum<Part>) {
      text += Name(part);
    } else if constexpr (std::integral<Part> && !std::same_as<Part, char>) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  };
  (append(parts), ...);
  return text;
}

template <typename Range>
std::string Join(const Range& items, std::string_view separator = ", ") {
  std::string text;
  std::string_view before;
  for (const auto& item : items) text += cli::Cat(std::exchange(before, separator), item);
  return text;
}

// A failed Result of any type, whose message is Cat(parts...).
template <typename... Parts>
tl::unexpected<Error> Fail(Code code, const Parts&... parts) {
  return tl::unexpected(Error{code, cli::Cat(parts...)});
}

template <typename T>
T Unwrap(Result<T>& result) {
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

}  // namespace paddock::cli

// Yields the value of a Result, or returns its error from the enclosing function. Use it as a
// statement or as a whole initializer: g++ leaks the finished members of a half-built aggregate.
#define TRY(...)                                                           \
  __extension__({                                                          \
    auto try_result = (__VA_ARGS__);                                       \
    if (!try_result) return tl::unexpected(std::move(try_result.error())); \
    ::paddock::cli::Unwrap(try_result);                                    \
  })
