#include "sandbox/src/policy/git_changes.h"

#include <algorithm>
#include <map>

#include "events/src/base/strings.h"
#include "sandbox/src/policy/git_config.h"

namespace paddock {
namespace {

using GitSettings = std::vector<GitSetting>;

// Git changes one section at a time. The limit keeps the judging quick.
constexpr size_t kMostChangedSettings = 100;

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return Contains(words, word);
}

bool IsOneLine(std::string_view text) {
  return std::ranges::none_of(text, [](unsigned char c) { return c < ' ' || c == 0x7F; });
}

// Whether `text` is letters, digits and `marks`, and starts with no mark, as an option would.
bool IsPlainWord(std::string_view text, std::string_view marks) {
  const auto letter_or_digit = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
  };
  return !text.empty() && letter_or_digit(text.front()) && std::ranges::all_of(text, [&](char c) {
    return letter_or_digit(c) || Contains(marks, c);
  });
}

// `[user@]host[:port]`, of which ssh can take no part for an option or a command.
bool IsPlainAuthority(std::string_view authority) {
  const size_t at = authority.find('@');
  if (at == std::string_view::npos) return IsPlainWord(authority, "._-:");
  return IsPlainWord(authority.substr(0, at), "._-:+~%") &&
         IsPlainWord(authority.substr(at + 1), "._-:");
}

// Any other scheme, and `helper::address`, makes git run a program of that name.
bool IsPlainUrl(std::string_view url, const IsWritablePath& is_writable) {
  const bool file = url.starts_with("file:///") && !Contains(url, '%');
  if (file) url.remove_prefix(std::string_view("file://").size());
  const size_t colon = url.find(':');
  if (colon == std::string_view::npos || url.find('/') < colon) {
    // Git expands a leading "~", and finds a host in some paths that have a colon.
    const bool plain = url.find_first_of("/.") == 0 || IsPlainWord(url.substr(0, 1), "");
    return plain && !Contains(url, ':') && !is_writable(std::string(url));
  }
  const std::string_view before = url.substr(0, colon);
  const std::string_view rest = url.substr(colon + 1);
  if (Contains(rest, '[')) return false;
  if (!rest.starts_with("//")) {  // As scp has it.
    return IsPlainAuthority(before) && !rest.starts_with(':') && !rest.starts_with('-');
  }
  const std::string_view authority = rest.substr(2, rest.find('/', 2) - 2);
  // Git decodes the whole of these URLs before it looks for the host.
  if (IsOneOf(before, {"ssh", "git"})) {
    return IsPlainAuthority(authority) && !Contains(rest, '%');
  }
  return IsOneOf(before, {"https", "http"}) && IsPlainAuthority(authority);
}

// Whether a refspec copies a remote's branches to its own remote-tracking ones, and nothing else.
bool IsTrackingRefspec(std::string_view refspec, std::string_view remote) {
  constexpr std::string_view kHeads = "+refs/heads/";
  if (!refspec.starts_with(kHeads)) return false;
  const std::string_view branch = refspec.substr(kHeads.size(), refspec.find(':') - kHeads.size());
  return refspec == Cat(kHeads, branch, ":refs/remotes/", remote, "/", branch);
}

// How many settings a subsection has, of one name or of any.
size_t CountOf(const GitSettings& settings, std::string_view section, const std::string& subsection,
               std::string_view name = {}) {
  return std::ranges::count_if(settings, [&](const GitSetting& setting) {
    return setting.section == section && setting.subsection == subsection &&
           (name.empty() || setting.name == name);
  });
}

// The allow-list.
class GitChange {
 public:
  GitChange(GitSettings before, GitSettings after, const IsWritablePath& is_writable)
      : before_(std::move(before)), after_(std::move(after)), is_writable_(is_writable) {
    for (const GitSetting& setting : before_) --growth_[setting];
    for (const GitSetting& setting : after_) ++growth_[setting];
    std::erase_if(growth_, [](const auto& entry) { return entry.second == 0; });
  }

  bool IsRoutine() const {
    // Of two values the later wins, and an include has its place among them.
    return growth_.size() <= kMostChangedSettings && Unchanged(before_) == Unchanged(after_) &&
           std::ranges::all_of(growth_, [this](const auto& entry) {
             return entry.second > 0 ? MayAdd(entry.first) : MayRemove(entry.first);
           });
  }

 private:
  static bool IsIdentity(const GitSetting& setting) {
    return setting.section == "user" && !setting.subsection &&
           IsOneOf(setting.name, {"name", "email"});
  }

  GitSettings Unchanged(GitSettings settings) const {
    std::erase_if(settings, [this](const GitSetting& one) { return growth_.contains(one); });
    return settings;
  }

  // No URL may go, or two steps would change it.
  bool MayRemove(const GitSetting& setting) const {
    if (!setting.subsection) return IsIdentity(setting);
    if (setting.section == "submodule") return setting.name == "active";
    return setting.section == "branch" &&
           (IsOneOf(setting.name, {"remote", "merge", "rebase"}) || IsOfLostBranch(setting));
  }

  bool MayAdd(const GitSetting& setting) const {
    if (setting.section == "branch" && IsOfRenamedBranch(setting)) return true;
    if (!setting.value || !IsOneLine(*setting.value)) return false;
    if (!setting.subsection) return IsIdentity(setting);
    const std::string& owner = *setting.subsection;
    if (setting.section == "branch") return MayAddToBranch(setting.name, *setting.value);
    if (setting.section == "remote") return MayAddToRemote(owner, setting.name, *setting.value);
    return setting.section == "submodule" && MayAddToSubmodule(owner, setting.name, *setting.value);
  }

  bool MayAddToBranch(std::string_view name, const std::string& value) const {
    if (name == "remote") return value == "." || CountOf(after_, "remote", value, "url") > 0;
    if (name == "merge") return value.starts_with("refs/");
    return name == "rebase" && IsOneOf(value, {"true", "false"});
  }

  // Git writes a new remote's settings one at a time, starting with its URL.
  bool MayAddToRemote(const std::string& remote, std::string_view name,
                      const std::string& value) const {
    if (!IsPlainWord(remote, "._-/") || CountOf(after_, "remote", remote, "url") == 0) return false;
    if (name == "fetch") return IsTrackingRefspec(value, remote);
    if (name == "tagopt") return IsOneOf(value, {"--tags", "--no-tags"});
    return name == "url" && IsUnusedName(remote) && CountOf(after_, "remote", remote, "url") == 1 &&
           IsPlainUrl(value, is_writable_);
  }

  bool MayAddToSubmodule(const std::string& submodule, std::string_view name,
                         const std::string& value) const {
    if (name == "active") return IsOneOf(value, {"true", "false"});
    if (name == "update") return IsOneOf(value, {"checkout", "rebase", "merge", "none"});
    // This URL is only cloned from, which runs none of the source's hooks.
    return name == "url" && CountOf(before_, "submodule", submodule, "url") == 0 &&
           CountOf(after_, "submodule", submodule, "url") == 1 &&
           IsPlainUrl(value, [](const std::string& /*path*/) { return false; });
  }

  // Whether a remote of this name would take over nothing. An included file may define any.
  bool IsUnusedName(const std::string& remote) const {
    return CountOf(before_, "remote", remote) == 0 &&
           std::ranges::none_of(before_, [&](const GitSetting& setting) {
             return IsOneOf(setting.section, {"include", "includeif"}) ||
                    (IsOneOf(setting.name, {"remote", "pushremote", "pushdefault"}) &&
                     setting.value == remote);
           });
  }

  bool IsOfLostBranch(const GitSetting& setting) const {
    return setting.section == "branch" && setting.subsection &&
           CountOf(after_, "branch", *setting.subsection) == 0;
  }

  // A renamed branch keeps whatever the person had set for it.
  bool IsOfRenamedBranch(const GitSetting& setting) const {
    return setting.subsection && std::ranges::any_of(growth_, [&](const auto& entry) {
             const GitSetting& old = entry.first;
             return old.name == setting.name && old.value == setting.value && IsOfLostBranch(old);
           });
  }

  const GitSettings before_;
  const GitSettings after_;
  const IsWritablePath& is_writable_;
  std::map<GitSetting, int> growth_;  // How many more times each changed setting now occurs.
};

}  // namespace

bool IsRoutineGitChange(std::string_view before, std::string_view after,
                        const IsWritablePath& is_writable) {
  std::optional<GitSettings> old_settings = ParseGitConfig(before);
  std::optional<GitSettings> new_settings = ParseGitConfig(after);
  return old_settings && new_settings &&
         GitChange(*std::move(old_settings), *std::move(new_settings), is_writable).IsRoutine();
}

}  // namespace paddock
