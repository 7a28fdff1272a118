#include "sandbox/src/backends/npm_cache.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <set>
#include <tuple>

#include <openssl/evp.h>

#include "events/src/base/io.h"
#include "events/src/base/strings.h"
#include "sandbox/src/policy/access.h"
#include "sandbox/src/policy/location.h"

namespace paddock {
namespace {

constexpr size_t kMaxLockFileBytes = 32 << 20;
constexpr size_t kMaxLentPackages = 10000;
constexpr size_t kMaxWordsTried = 64;
constexpr std::string_view kNpmContent = "_cacache/content-v2/sha512";

std::set<std::string_view> WordsOf(const std::vector<std::string>& argv) {
  std::set<std::string_view> words;
  for (std::string_view rest : argv) {
    while (!rest.empty()) {
      const std::string_view word = rest.substr(0, rest.find_first_of(" \t\n;&|()=\"'"));
      words.insert(word);
      rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    }
  }
  return words;
}

// Adds, in hex, the digests that the lock file in `directory` has as "sha512-BASE64".
void AddLockedDigests(const fs::path& directory, const Confinement& confinement,
                      std::set<std::string>& digests) {
  const Location place = Locate(directory / "package-lock.json", LastLink::kFollow);
  if (!place.status || !S_ISREG(place.status->st_mode) ||
      AccessAt(confinement, place.path) == Access::kHidden) {
    return;
  }
  const std::string text = ReadAll(Reopen(place, O_RDONLY).get(), kMaxLockFileBytes).value_or("");
  constexpr std::string_view kPrefix = "\"sha512-";
  constexpr size_t kDigestBytes = 64;
  constexpr size_t kEncodedBytes = 88;
  for (size_t at = text.find(kPrefix); at != std::string::npos; at = text.find(kPrefix, at)) {
    at += kPrefix.size();
    if (at + kEncodedBytes > text.size() || digests.size() == kMaxLentPackages) return;
    std::array<char, kEncodedBytes> digest{};
    if (EVP_DecodeBlock(reinterpret_cast<unsigned char*>(digest.data()),
                        reinterpret_cast<const unsigned char*>(&text[at]), kEncodedBytes) > 0) {
      digests.insert(Hex({digest.data(), kDigestBytes}));
    }
  }
}

// Follows no link, since commands write to the scratch directory and this code is not confined.
Fd MakeBeneath(const Fd& directory, const fs::path& relative) {
  Fd here(::fcntl(directory.get(), F_DUPFD_CLOEXEC, 0));
  for (const fs::path& name : relative) {
    ::mkdirat(here.get(), name.c_str(), 0700);
    here = Fd(::openat(here.get(), name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  }
  return here;
}

}  // namespace

void LendNpmPackages(const std::vector<std::string>& argv, const fs::path& workdir,
                     const Confinement& confinement, const Environment& passed) {
  const auto mentions_npm = [](const std::string& text) { return text.find("npm") != text.npos; };
  if (confinement.scratch.empty() || confinement.isolated ||
      std::ranges::none_of(argv, mentions_npm))
    return;
  fs::path cache = ValueOf(passed, "npm_config_cache");
  if (cache.empty()) cache = fs::path(ValueOf(passed, "HOME")) / ".npm";
  const fs::path theirs = Resolved(cache / kNpmContent);
  if (!cache.is_absolute() || ::access(theirs.c_str(), X_OK) != 0 ||
      AccessAt(confinement, theirs) == Access::kHidden) {
    return;
  }

  std::set<std::string> digests;
  std::set<fs::path> directories{confinement.workspace, workdir};
  for (const std::string_view word : WordsOf(argv)) {
    if (!word.empty() && directories.size() < kMaxWordsTried) directories.insert(workdir / word);
  }
  for (const fs::path& directory : directories) AddLockedDigests(directory, confinement, digests);
  if (digests.empty()) return;

  const Fd scratch(::open(confinement.scratch.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  const Fd ours = MakeBeneath(scratch, fs::path(kNpmCache) / kNpmContent);
  for (const std::string& digest : digests) {
    const fs::path shard = Cat(digest.substr(0, 2), "/", digest.substr(2, 2));
    const std::string name = digest.substr(4);
    const fs::path package = theirs / shard / name;
    if (::access(package.c_str(), R_OK) != 0) continue;
    // It may be there already.
    std::ignore = ::symlinkat(package.c_str(), MakeBeneath(ours, shard).get(), name.c_str());
  }
}

}  // namespace paddock
