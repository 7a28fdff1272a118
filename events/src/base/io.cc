#include "events/src/base/io.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>

#include "events/src/base/fail.h"
#include "events/src/base/fd.h"

namespace paddock {

Result<std::string> ReadAll(int fd, size_t max_bytes) {
  std::string bytes;
  std::array<char, 16384> buffer{};
  while (true) {
    const ssize_t count = ::read(fd, buffer.data(), buffer.size());
    if (count == 0) return bytes;
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return FailErrno(Code::kIoError, "cannot read");
    bytes.append(buffer.data(), count);
    if (bytes.size() > max_bytes) {
      return Fail(Code::kLimitReached, "larger than ", max_bytes, " bytes");
    }
  }
}

Result<std::string> ReadFile(const std::filesystem::path& path, size_t max_bytes) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
  if (!file) {
    return FailErrno(errno == ENOENT ? Code::kNotFound : Code::kIoError, "cannot open ", path);
  }
  ::fcntl(file.get(), F_SETFL, 0);
  auto bytes = ReadAll(file.get(), max_bytes);
  if (!bytes) return Fail(bytes.error().code, path, ": ", bytes.error().message);
  return bytes;
}

Status WriteAll(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return FailErrno(Code::kIoError, "cannot write");
    bytes.remove_prefix(count);
  }
  return {};
}

Status MakePrivateDirectories(const std::filesystem::path& path) {
  const auto make = [&] { return ::mkdir(path.c_str(), 0700) == 0 || errno == EEXIST; };
  if (make()) return {};
  if (errno == ENOENT && path.has_parent_path()) {
    TRY(MakePrivateDirectories(path.parent_path()));
    if (make()) return {};
  }
  return FailErrno(Code::kStorage, "cannot create the directory ", path);
}

}  // namespace paddock
