#include "sandbox/launcher/witness/noise.h"

#include "sandbox/launcher/system.h"

namespace paddock::launcher {
namespace {

// Cargo locks and logs its use of the registry on every run, and carries on if it cannot.
constexpr auto kCargoBookkeeping =
    std::to_array<std::string_view>({".package-cache", ".package-cache-mutate", ".global-cache"});

constexpr auto kGitReaders = std::to_array<std::string_view>({"status", "diff", "describe"});
constexpr auto kGitOptionsWithValue =
    std::to_array<std::string_view>({"-C", "-c", "--git-dir", "--work-tree", "--namespace"});

// git takes the same lock to refresh the index in passing as to change it.
bool IsReadingGit(const Caller& caller) {
  const std::string text = ReadText(caller.Proc("cmdline"));
  std::string_view rest = text;
  const auto next = [&rest] {
    const std::string_view word = rest.substr(0, rest.find('\0'));
    rest.remove_prefix(std::min(rest.size(), word.size() + 1));
    return word;
  };
  if (NameOf(next()) != "git") return false;
  std::string_view word = next();
  for (; word.starts_with('-'); word = next()) {
    if (Contains(kGitOptionsWithValue, word)) next();
  }
  return Contains(kGitReaders, word);
}

}  // namespace

bool IsNoise(const Caller& caller, Op op, std::string_view path) {
  const std::string_view name = NameOf(path);
  // A process tuning itself: its name, its core dump filter.
  if (path.starts_with("/proc/") && LeadingNumber(path.substr(6)) > 0) return true;
  if (path.starts_with("/tmp/hsperfdata_")) return true;  // The JVM's counters.
  if (op != Op::kCreate && op != Op::kWrite) return false;
  if (name == "__pycache__" || path.find("/__pycache__/") != std::string_view::npos) return true;
  return Contains(kCargoBookkeeping, name) || (name == "index.lock" && IsReadingGit(caller));
}

}  // namespace paddock::launcher
