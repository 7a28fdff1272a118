#include "engine/src/calls/causes.h"

#include <array>
#include <functional>

#include <paddock/text.h>

#include "events/src/base/strings.h"
#include "sandbox/src/network/hosts.h"

namespace paddock {
namespace {

struct Cause {
  bool (*possible)(const FailedCommand& command);
  // What programs say, in lower case. "|" parts alternatives, and "&" pieces of one line.
  std::string_view signs;
  std::string_view note;
  bool (*certain)(const FailedCommand& command) = nullptr;  // With no need of a sign.
};

bool Anywhere(const FailedCommand& /*command*/) { return true; }
bool MetNoNetworkDenial(const FailedCommand& command) {
  return std::ranges::all_of(command.facts.denials, &std::string::empty, &Denial::host);
}
bool IsConfined(const FailedCommand& command) { return command.facts.backend.has_value(); }
bool IsWatched(const FailedCommand& command) {
  return command.facts.evidence == Evidence::kSyscall;
}
bool IsUnprivileged(const FailedCommand& command) {
  return IsConfined(command) && !command.as_root;
}
bool HasProxy(const FailedCommand& command) { return command.facts.network == Network::kAllowlist; }
// The proxy's denials have a port, and a program that uses it looks up no name.
bool LookedUpAName(const FailedCommand& command) {
  return std::ranges::any_of(command.facts.denials, [](const Denial& denial) {
    return !denial.host.empty() && !Contains(denial.host, ':');
  });
}
bool HasOwnLoopback(const FailedCommand& command) {
  return IsConfined(command) && command.facts.network != Network::kHost;
}

bool SharesPorts(const FailedCommand& command) {
  return Contains(command.facts.gaps, "shared-ports");
}

constexpr auto kCauses = std::to_array<Cause>({
    {MetNoNetworkDenial,
     "enotcached|executable doesn't exist at|could not find chrome|offline&cache",
     "caches are kept in this session's own directory, so what the user has cached or installed "
     "may be missing. Fetch it again, or point the program at the user's copy"},
    {IsConfined, "cross-device link|exdev",
     "each writable directory is like a filesystem of its own, so nothing can be renamed or "
     "hard-linked from one to another (EXDEV). Copy it, or make it where it is to stay"},
    {IsWatched, "interrupted system call|eintr",
     "a signal can interrupt a file operation while the sandbox looks at it (EINTR). Run it again"},
    {IsConfined,
     "connect&operation not permitted|connect&permission denied|connect&eacces|connect&eperm|"
     ".sock&permission denied|socket&permission denied|socket&operation not permitted",
     "a Unix socket of another call or of this machine may be out of reach. Start the server and "
     "its client in one command, or have them use a TCP port on localhost"},
    {IsConfined, "kill&no such process|kill&operation not permitted",
     "the processes of other calls cannot be seen or signalled. End a background job with "
     "job_kill"},
    {IsUnprivileged,
     "dubious ownership|bad owner or permissions|owned by uid 65534|owned by&nobody|"
     "changing ownership&invalid argument|cannot change ownership&invalid argument",
     "other users' files, root's too, show as owned by nobody (65534), and no file can be given "
     "to another user. Skip the check of the owner, or leave owners as they are"},
    {IsConfined, "no new privileges|sudo:&setuid|sudo:&effective uid|sudo:&owned by uid",
     "no command can gain privileges, as with sudo. Do without, or ask the user to run it"},
    {HasProxy,
     "failure in name resolution|could not resolve|eai_again|enotfound|unknownhostexception|"
     "network is unreachable|enetunreach|dial tcp: lookup",
     "this program seems to have ignored the HTTP proxy, which is the only way out. Give it "
     "$HTTPS_PROXY by an option of its own. The fetch of Node 20 has none, and needs a wider "
     "network",
     LookedUpAName},
    {HasProxy, "proxy authentication required|407&proxy|407&http response code|407&status code",
     "the proxy wants its password while another call or job with fewer hosts is running, and this "
     "program did not send it, as the JVM cannot. Run it when the others have ended"},
    {Anywhere, "due to empty commit message|no tag message",
     "no editor opens, so the message stayed empty. Give it with -m"},
    {Anywhere, "apply_patch: command not found",
     "apply_patch is no program. Call it as a tool, if you have it"},
    {SharesPorts, "address already in use|eaddrinuse",
     "ports are shared with other programs on this machine. Choose another, or port 0"},
    {SharesPorts, "reuse_port|reuseport|protocol not available|enoprotoopt|datagram|udp",
     "there is only plain TCP here, with no UDP and no SO_REUSEPORT"},
    {HasOwnLoopback,
     "localhost&refused|127.0.0.1&refused|localhost&couldn't connect|127.0.0.1&couldn't connect",
     "localhost is this session's own, so it has only the servers that were started here with "
     "background, and none of the machine's"},
});

// What programs say when they miss a store of credentials, without naming it.
struct StoreSigns {
  std::string_view name;  // In the home directory.
  std::string_view signs;
};
constexpr auto kStoreSigns = std::to_array<StoreSigns>({
    {".ssh", "permission denied (publickey|host key verification failed"},
    {".gnupg", "gpg failed to sign|no secret key"},
    {".aws", "unable to locate credentials|config profile&could not be found"},
    {".kube", "localhost:8080 was refused|current-context is not set"},
    {".docker", "pull access denied|no basic auth credentials"},
    {".netrc", "could not read username"},
    {".git-credentials", "could not read username"},
});

constexpr std::string_view kFileRefusalSigns =
    "read-only|readonly|permission|denied|not permitted|not writable|resource busy|erofs|eacces|"
    "eperm|ebusy|not create|to create|not write|to write";
constexpr std::string_view kNetworkRefusalSigns =
    "connect|network|resol|lookup|proxy|tunnel|forbidden|403|unknownhost|eai_again|enotfound|"
    "enetunreach|fetch";

// Takes time in step with the text: a line is searched only if it has the first piece.
bool ShowsSign(std::string_view text, std::string_view sign) {
  const std::vector<std::string_view> pieces = Split(sign, '&');
  for (size_t at = text.find(pieces[0]); at != text.npos; at = text.find(pieces[0], at)) {
    const size_t start = text.rfind('\n', at) + 1;
    at = std::min(text.find('\n', at), text.size());
    const std::string_view line = text.substr(start, at - start);
    if (std::ranges::all_of(pieces, [&](auto piece) { return line.find(piece) != line.npos; }))
      return true;
  }
  return false;
}

bool ShowsAny(std::string_view text, std::string_view signs) {
  return std::ranges::any_of(Split(signs, '|'), [&](auto sign) { return ShowsSign(text, sign); });
}

// Whether `name` stands in `text` as a whole path, or as whole parts of one.
bool Mentions(std::string_view text, std::string_view name) {
  if (name.empty()) return false;
  const auto in_name = [&](size_t at) {
    return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 ||
                                text[at] == '_' || text[at] == '-');
  };
  for (size_t at = text.find(name); at != text.npos; at = text.find(name, at + 1)) {
    if (!in_name(at - 1) && !in_name(at + name.size())) return true;
  }
  return false;
}

bool Misses(const FailedCommand& command, std::string_view lower, const fs::path& hidden) {
  // The scratch directory is in sight, though it lies in the hidden state directory.
  if (IsWithin(command.scratch, hidden)) {
    return Mentions(command.said, hidden.native()) &&
           !Mentions(command.said, command.scratch.native());
  }
  const fs::path& base = IsWithin(hidden, command.workspace) ? command.workspace : command.home;
  const fs::path name = IsWithin(hidden, base) ? hidden.lexically_relative(base) : hidden;
  if (Mentions(command.said, name.native())) return true;
  return std::ranges::any_of(kStoreSigns, [&](const StoreSigns& store) {
    return hidden == command.home / store.name && ShowsAny(lower, store.signs);
  });
}

std::string OutputOf(const CallResult& result) {
  return Cat(result.stdout_text, "\n", result.stderr_text);
}

bool IsNamedIn(std::string_view output, const Denial& denial) {
  if (!denial.host.empty()) return Mentions(output, denial.host.substr(0, denial.host.rfind(':')));
  // A name as short as "go" is a word in much else.
  constexpr size_t kShortestAlone = 4;
  const fs::path name = denial.path.filename();
  const fs::path above = denial.path.parent_path().filename();
  return Mentions(output, (name.native().size() < kShortestAlone ? above / name : name).native());
}

}  // namespace

std::vector<std::string> LikelyCauses(const FailedCommand& command) {
  constexpr size_t kMostNamed = 3;
  const std::string lower = AsciiLower(command.said);
  std::vector<std::string> missed;
  for (const fs::path& path : command.hidden) {
    if (missed.size() < kMostNamed && Misses(command, lower, path))
      missed.push_back(Printable(path.native()));
  }
  std::vector<std::string> notes;
  if (!missed.empty()) {
    notes.push_back(Cat("[likely cause: the sandbox keeps ", Join(missed, " and "),
                        " hidden. Do without it, or tell the user what needs it.]"));
  }
  for (const Cause& cause : kCauses) {
    if (!cause.possible(command)) continue;
    if (ShowsAny(lower, cause.signs) || (cause.certain != nullptr && cause.certain(command)))
      notes.push_back(Cat("[likely cause: in the sandbox ", cause.note, ".]"));
  }
  return notes;
}

std::vector<Denial> Complaints(const CallResult& result) {
  if (!result.sandbox || result.sandbox->denials.empty()) return {};
  const std::string output = OutputOf(result);
  std::vector<Denial> complaints;
  for (const bool of_files : {true, false}) {
    std::vector<Denial> denials = result.sandbox->denials;
    std::erase_if(denials, [&](const Denial& denial) { return denial.host.empty() != of_files; });
    if (denials.empty()) continue;
    const auto named = [&](const Denial& denial) { return IsNamedIn(output, denial); };
    if (std::ranges::any_of(denials, named) ||
        !ShowsAny(AsciiLower(output), of_files ? kFileRefusalSigns : kNetworkRefusalSigns)) {
      std::erase_if(denials, std::not_fn(named));
    }
    complaints.insert(complaints.end(), denials.begin(), denials.end());
  }
  return complaints;
}

bool DenialsSeemIncidental(const CallResult& result) {
  return result.sandbox && result.sandbox->evidence == Evidence::kSyscall &&
         !result.sandbox->denials.empty() && !Trim(OutputOf(result)).empty() &&
         Complaints(result).empty();
}

std::vector<std::string> FailedLookups(const CallResult& result) {
  constexpr std::string_view kBefore = "lookup ";
  constexpr size_t kMostHosts = 8;
  constexpr size_t kLongestName = 253;
  const std::string output = OutputOf(result);
  std::vector<std::string> hosts;
  for (size_t at = output.find(kBefore); at != output.npos && hosts.size() < kMostHosts;
       at = output.find(kBefore, at + 1)) {
    const std::string_view rest =
        std::string_view(output).substr(at + kBefore.size(), kLongestName + 4);
    const std::string_view name = rest.substr(0, rest.find(' '));
    if (!rest.substr(name.size()).starts_with(" on ") || Contains(name, '*')) continue;
    const Result<std::string> host = ParseHostPattern(name);
    if (host && !Contains(hosts, *host)) hosts.push_back(*host);
  }
  return hosts;
}

}  // namespace paddock
