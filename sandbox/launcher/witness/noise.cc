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

constexpr auto kGoPrograms = std::to_array<std::string_view>({"go", "gofmt", "gopls"});

class CommandWords {
 public:
  explicit CommandWords(const Caller& caller) : text_(ReadText(caller.Proc("cmdline"))) {}

  // Empty after the last.
  std::string_view Next() {
    const std::string_view rest = std::string_view(text_).substr(std::min(at_, text_.size()));
    const std::string_view word = rest.substr(0, rest.find('\0'));
    at_ += word.size() + 1;
    return word;
  }

 private:
  std::string text_;
  size_t at_ = 0;
};

// git takes the same lock to refresh the index in passing as to change it.
bool IsReadingGit(const Caller& caller) {
  CommandWords words(caller);
  if (NameOf(words.Next()) != "git") return false;
  std::string_view word = words.Next();
  for (; word.starts_with('-'); word = words.Next()) {
    if (Contains(kGitOptionsWithValue, word)) words.Next();
  }
  return Contains(kGitReaders, word);
}

// Every program of Go's toolchain counts its runs in ~/.config/go/telemetry, and no variable stops
// that. Only `go env` and `go telemetry` write anything else there.
bool IsGoTelemetry(const Caller& caller, std::string_view path) {
  const bool on_the_way = path.ends_with("/.config") || path.ends_with("/.config/go");
  if (!on_the_way && path.find("/go/telemetry") == std::string_view::npos) return false;
  CommandWords words(caller);
  const std::string_view program = words.Next();
  if (program.find("/pkg/tool/") != std::string_view::npos) return true;
  const std::string_view verb = words.Next();
  return Contains(kGoPrograms, NameOf(program)) && verb != "telemetry" &&
         !(on_the_way && verb == "env");
}

// Before 3.13 no variable moves it.
bool IsPythonHistory(const Caller& caller, std::string_view name) {
  return name.starts_with(".python_history") &&
         NameOf(CommandWords(caller).Next()).starts_with("python");
}

}  // namespace

bool IsNoise(const Caller& caller, Op op, std::string_view path) {
  const std::string_view name = NameOf(path);
  // A process tuning itself: its name, its core dump filter.
  if (path.starts_with("/proc/") && LeadingNumber(path.substr(6)) > 0) return true;
  if (path.starts_with("/tmp/hsperfdata_")) return true;  // The JVM's counters.
  if (IsGoTelemetry(caller, path) || IsPythonHistory(caller, name)) return true;
  if (op != Op::kCreate && op != Op::kWrite) return false;
  if (name == "__pycache__" || path.find("/__pycache__/") != std::string_view::npos) return true;
  return Contains(kCargoBookkeeping, name) || (name == "index.lock" && IsReadingGit(caller));
}

}  // namespace paddock::launcher
