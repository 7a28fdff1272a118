#include "engine/src/files/version.h"

#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "engine/src/files/text.h"
#include "events/src/base/crypto.h"

namespace paddock {
namespace {

constexpr size_t kDigestBlockBytes = size_t{1} << 16U;

}  // namespace

std::string DigestOfContent(std::string_view bytes) {
  std::string digest;
  for (size_t at = 0; at < bytes.size(); at += kDigestBlockBytes) {
    digest = Sha256({digest, bytes.substr(at, kDigestBlockBytes)});
  }
  return digest;
}

std::optional<std::string> DigestOfFile(const Fd& file) {
  struct stat status{};
  if (::fstat(file.get(), &status) != 0 || std::cmp_greater(status.st_size, kMaxEditedBytes)) {
    return std::nullopt;
  }
  std::string digest;
  std::string block(kDigestBlockBytes, '\0');
  for (off_t at = 0; at < status.st_size; at += std::ssize(block)) {
    const ssize_t count = ::pread(file.get(), block.data(), block.size(), at);
    if (count < 0) return std::nullopt;
    digest = Sha256({digest, std::string_view(block).substr(0, count)});
  }
  return digest;
}

}  // namespace paddock
