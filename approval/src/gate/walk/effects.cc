// What it means to set a variable or to write to a path, whichever command does it.
#include <algorithm>
#include <cctype>

#include "approval/src/gate/walk/walker.h"
#include "events/src/base/strings.h"
#include "events/src/base/word_list.h"

namespace paddock::gate {
namespace {

// Variables that choose a program to run, or code or settings for one to load.
constexpr std::string_view kLoadingVariables =
    "PATH BASH_ENV ENV BASH_CMDS BASH_ALIASES SHELLOPTS PS4 PROMPT_COMMAND GCONV_PATH ZDOTDIR "
    "PAGER MANPAGER MANOPT GIT_PAGER LESSOPEN LESSCLOSE EDITOR VISUAL GIT_EDITOR GIT_ASKPASS "
    "GIT_EXTERNAL_DIFF GIT_EXEC_PATH GIT_SSH GIT_SSH_COMMAND GIT_PROXY_COMMAND "
    "RIPGREP_CONFIG_PATH TAR_OPTIONS NODE_OPTIONS PERL5OPT RUBYOPT";
constexpr std::string_view kLoadingPrefixes = "LD_ DYLD_ GIT_CONFIG BASH_FUNC_";

constexpr std::string_view kStreams = "/dev/null /dev/zero /dev/stdout /dev/stderr /dev/tty";
constexpr std::string_view kDiskPrefixes =
    "/dev/sd /dev/hd /dev/vd /dev/xvd /dev/nvme /dev/mmcblk /dev/disk /dev/rdisk /dev/mapper/ "
    "/dev/md /dev/dm- /dev/loop /dev/nbd /dev/mtd /dev/block/ /dev/root /dev/mem /dev/kmem";

bool HasPrefixIn(std::string_view text, std::string_view prefixes) {
  return std::ranges::any_of(Split(prefixes, ' '),
                             [&](std::string_view prefix) { return text.starts_with(prefix); });
}

bool IsDescriptorPath(std::string_view path) {
  constexpr std::string_view kDirectory = "/dev/fd/";
  return path.starts_with(kDirectory) &&
         path.find_first_not_of("0123456789", kDirectory.size()) == std::string_view::npos;
}

}  // namespace

void Walker::Assign(const Arg& assignment, bool persists) {
  CheckSubscript(assignment);
  const std::string& text = assignment.text;
  const size_t end = std::min(text.find_first_of("=+["), text.size());
  if (assignment.known < end) {
    return judgements_.Add(Judgement::Obscure(Cat("the variable ", Cited(text), " is computed")));
  }
  const std::string name = text.substr(0, end);
  const bool plain = end < text.size() && text[end] == '=';
  Arg value = plain ? assignment.From(end + 1) : Arg::Unknown();
  const bool harmless = value.text.empty() || (name.ends_with("PAGER") && value.text == "cat");
  if (name == "PATH" ||
      (!harmless && (InList(name, kLoadingVariables) || HasPrefixIn(name, kLoadingPrefixes)))) {
    judgements_.Add(
        Judgement::RunsUnknownCode(Cat("setting ", Cited(name), " changes what is run")));
  }
  if (persists) {
    scope_.Set(name, std::move(value));
  } else if (name == "TMPDIR") {
    scope_.Unset(name);  // It decides where mktemp writes.
  }
}

// bash runs the substitution in a value such as 'a[$(date)]' when it evaluates that value.
void Walker::CheckSubscript(const Arg& word) {
  const std::string& text = word.text;
  size_t open = text.find('[', 1);
  const auto follows_name = [&] {
    return text[open - 1] == '_' || std::isalnum(static_cast<unsigned char>(text[open - 1])) != 0;
  };
  while (open != std::string::npos && !follows_name()) open = text.find('[', open + 1);
  if (text.find("$(", open) != std::string::npos || text.find('`', open) != std::string::npos) {
    judgements_.Add(
        Judgement::Obscure(Cat("the subscript in ", Cited(text), " may run a command")));
  }
}

NamedPath Walker::Locate(const Arg& path) {
  NamedPath place = scope_.Locate(path);
  Afford(place.path.size());
  return place;
}

bool Walker::InScratch(const Arg& path) {
  if (!path.IsKnown() || path.text.empty() || budget_.exhausted()) return false;
  const NamedPath place = Locate(path);
  return place.certain && IsWithinAny(Collapsed(place.path), context_->scratch);
}

void Walker::Enter(const Arg& directory) {
  if (Afford(scope_.directory().path.size())) scope_.Enter(directory);
}

Judgement Walker::WriteTo(const Arg& path, std::string_view subject, PathUse use) {
  if (budget_.exhausted()) return Judgement::Writes(Cat(subject, " changes files"));
  const NamedPath place = Locate(path);
  const std::string file = Collapsed(place.path);
  if (place.certain && (InList(file, kStreams) || IsDescriptorPath(file)))
    return Judgement::Reads();
  const std::string what = Cat(subject, " on ", Cited(path.text));
  if (HasPrefixIn(file, kDiskPrefixes)) return Judgement::Dangerous(Danger::kDisks, what);
  if (InList(file, "/proc/sysrq-trigger /sys/power/state")) {
    return Judgement::Dangerous(Danger::kPower, what);
  }
  if (!path.Filled("").empty()) {
    // A pattern is not itself there to be removed.
    if (use == PathUse::kRemove && (path.wildcard || !path.IsKnown())) use = PathUse::kWrite;
    judgements_.AddTarget(place.path.find("/..") == std::string::npos ? file : place.path, use);
  }
  if (InScratch(path)) return Judgement::Reads();
  return Judgement::Writes(Cat(subject, " changes ", Cited(path.text)));
}

}  // namespace paddock::gate
