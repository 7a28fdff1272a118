#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include <paddock/result.h>

namespace paddock {

// Everything up to the end of the file. More than `max_bytes` is kLimitReached; a failed read is
// kIoError.
[[nodiscard]] Result<std::string> ReadAll(int fd, std::size_t max_bytes);

// The same for a path. A missing file is kNotFound. Never waits for a FIFO's writer to appear.
[[nodiscard]] Result<std::string> ReadFile(const std::filesystem::path& path,
                                           std::size_t max_bytes);

// Writes every byte to a blocking descriptor, or fails with kIoError.
[[nodiscard]] Status WriteAll(int fd, std::string_view bytes);

// Makes `path` and its missing parents, for their owner alone. Fails with kStorage.
[[nodiscard]] Status MakePrivateDirectories(const std::filesystem::path& path);

}  // namespace paddock
