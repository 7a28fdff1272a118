// Programs that copy, remove, pack and find files.
#include <algorithm>

#include "approval/src/gate/programs/call.h"
#include "approval/src/gate/programs/judges.h"
#include "events/src/base/strings.h"
#include "events/src/base/word_list.h"

namespace paddock::gate {
namespace {

// The parts of a find expression that take one value.
constexpr std::string_view kFindTests =
    "-name -iname -path -ipath -wholename -iwholename -lname -ilname -regex -iregex -regextype "
    "-type -xtype -fstype -size -perm -user -group -uid -gid -links -inum -samefile -context "
    "-atime -ctime -mtime -amin -cmin -mmin -used -anewer -cnewer -maxdepth -mindepth -printf";

// Where `source` lands if `directory` is one.
Arg PlacedIn(Arg directory, const Arg& source) {
  const std::string_view path = source.text;
  directory.text += Cat("/", BaseName(path.substr(0, path.find_last_not_of('/') + 1)));
  return directory;
}

// What find's {} stands for.
Arg FoundUnder(Arg start) {
  start.text += '/';
  start.Append(Arg::Unknown());
  start.tree = true;
  return start;
}

// Takes the directories to search off the front of `args`.
std::vector<Arg> TakeFindStarts(ProgramCall& call, Args& args) {
  while (!args.empty() && InList(args.front().text, "-H -L -P -E -O1 -O2 -O3 --")) {
    args = args.subspan(1);
  }
  std::vector<Arg> starts;
  for (; !args.empty(); args = args.subspan(1)) {
    const Arg& arg = args.front();
    if (arg.text.starts_with('-') || InList(arg.text, "( !")) break;
    if (!starts.empty() && arg.known == 0 && arg.Filled("").empty() && !arg.StartsAtHome()) {
      call.Obscure("has a computed argument, which may be an action");
    }
    starts.push_back(arg);
  }
  if (starts.empty()) starts.push_back({.text = "."});
  return starts;
}

// Judges the command at the front of `args`, and returns how many words it has.
size_t RunFindAction(ProgramCall& call, Args args, const std::vector<Arg>& starts) {
  size_t size = 0;
  while (size < args.size() && args[size].text != ";" &&
         (args[size].text != "+" || size == 0 || args[size - 1].text != "{}")) {
    ++size;
  }
  for (const Arg& start : starts) {
    const Arg found = FoundUnder(start);
    std::vector<Arg> command;
    for (const Arg& arg : args.first(size)) {
      command.push_back(arg.With("{}", found));
      if (!call.walker().Afford(command.back().text.size() + 1)) return size;
    }
    if (!call.walker().Afford(found.text.size())) break;
    call.walker().Run(command);
  }
  return size;
}

}  // namespace

void ChangesEachOperand(ProgramCall& call) {
  for (const Arg& file : call.operands()) call.Changes(file);
}

void ChangesSecondOperand(ProgramCall& call) {
  if (call.operands().size() > 1 && call.options().Operand(1) != "-") {
    call.Changes(call.operands()[1]);
  }
}

void JudgeRm(ProgramCall& call) {
  if (call.options().Has("--no-preserve-root")) {
    call.Endangers(Danger::kRemoval, "--no-preserve-root");
  }
  const bool recursive = call.options().Has("-r -R --recursive");
  for (const Arg& path : call.operands()) {
    if (recursive || path.tree) call.CheckRemoval(path);
    recursive ? call.ChangesTree(path) : call.Changes(path, PathUse::kRemove);
  }
}

void JudgeMkdir(ProgramCall& call) {
  for (const Arg& directory : call.operands()) {
    call.NotePlace(directory);
    call.walker().WriteTo(directory, {}, PathUse::kMakeDirectory);
  }
}

// Without a directory or a template it makes its file in $TMPDIR.
void JudgeMktemp(ProgramCall& call) {
  const Options& options = call.options();
  if (options.Has("-u --dry-run")) return;
  Arg place = call.walker().scope().Variable("TMPDIR");
  const std::vector<Arg> named = options.Values("-p --tmpdir");
  if (!named.empty() && !named.back().text.empty()) {
    place = named.back();
  } else if (named.empty() && !options.Has("-t") && !call.operands().empty()) {
    place = call.operands().front();
  }
  if (!call.walker().InScratch(place)) call.Writes("makes a file outside $TMPDIR");
}

// cp, mv, ln and install. Whether the last operand is a directory is not known, so both count.
void JudgeCopy(ProgramCall& call) {
  const Options& options = call.options();
  Args sources = call.operands();
  if (call.name() == "install" && options.Has("-d --directory")) return;
  Arg destination{.text = "."};
  if (const auto named = options.Values("-t --target-directory"); !named.empty()) {
    destination = named.back();
  } else if (sources.size() > 1) {
    destination = sources.back();
    sources = sources.first(sources.size() - 1);
    call.Changes(destination);
  } else if (call.name() != "ln") {
    return;
  }
  const bool into = !options.Has("-T --no-target-directory");
  for (const Arg& source : sources) {
    if (!call.walker().Afford(1)) return;
    if (call.name() == "mv") call.ChangesTree(source);
    if (into) call.Changes(PlacedIn(destination, source));
  }
}

void JudgeRsync(ProgramCall& call) {
  call.Writes();
  if (call.operands().size() < 2 || Contains(call.operands().back().text, ':')) return;
  call.Changes(call.operands().back());
  if (call.options().Has("--delete --delete-before --delete-during --delete-after") &&
      !call.options().Has("-n --dry-run")) {
    call.CheckRemoval(call.operands().back());
  }
}

void JudgeDd(ProgramCall& call) {
  for (const Arg& operand : call.operands()) {
    if (operand.text.starts_with("of=")) call.Changes(operand.From(3));
    if (operand.known == 0) call.Obscure("has a computed operand, which may name its output");
  }
}

// chmod, chown and chgrp.
void JudgeOwnership(ProgramCall& call) {
  const std::string_view mode = call.name() == "chmod" ? call.options().Operand(0) : "";
  const bool numeric = mode.size() == 4 && mode.find_first_not_of("01234567") == std::string::npos;
  if (InList(mode, "+s u+s a+s ug+s u+xs u+sx") || (numeric && mode.front() >= '4')) {
    call.Endangers(Danger::kPrivilege, mode);
  }
  if (!call.options().Has("-R --recursive")) return;
  for (const Arg& operand : call.operands()) {
    if (!call.walker().Afford(1)) return;
    const std::string path = Collapsed(call.walker().Locate(operand).path);
    const bool system = InList(path, "/ /* /bin /boot /dev /etc /home /lib /root /sbin /usr /var");
    if (system && !IsWithin(path, call.walker().context().workspace)) {
      call.Endangers(Danger::kPrivilege, "-R " + path);
    }
  }
}

// With no file to replace, a compressor is a filter.
void JudgeCompressor(ProgramCall& call) {
  if (!call.operands().empty() && call.options().Operand(0) != "-") call.Writes();
}

void JudgeTar(ProgramCall& call) {
  const Options& options = call.options();
  // The first argument may be a cluster of options without its dash.
  const bool old_style = !call.args().empty() && !call.args().front().text.starts_with('-');
  const std::string_view letters = old_style ? options.Operand(0) : "";
  const bool lists = old_style ? letters.find_first_not_of("tvfzjJa") == std::string::npos &&
                                     Contains(letters, 't')
                               : options.Has("-t --list");
  if (letters.find_first_of("IF") != std::string::npos) call.RunsUnknownCode();
  if (!lists || options.Has("--index-file --volno-file")) call.Writes();
}

void JudgeFind(ProgramCall& call) {
  Args args = call.args();
  const std::vector<Arg> starts = TakeFindStarts(call, args);
  for (size_t at = 0; at < args.size(); ++at) {
    const Arg& arg = args[at];
    if (!arg.IsKnown() || (arg.wildcard && arg.text.starts_with('-'))) {
      call.Obscure("has a computed argument, which may be an action");
    } else if (InList(arg.text, kFindTests) || arg.text.starts_with("-newer")) {
      ++at;
    } else if (InList(arg.text, "-exec -execdir -ok -okdir")) {
      at += 1 + RunFindAction(call, args.subspan(at + 1), starts);
    } else if (InList(arg.text, "-fprint -fprint0 -fprintf -fls") && at + 1 < args.size()) {
      call.Changes(args[++at]);
    } else if (arg.text == "-delete") {
      call.Writes("is given -delete, which removes files");
      for (const Arg& start : starts) {
        if (!call.walker().Afford(1)) return;
        call.CheckRemoval(FoundUnder(start));
        call.Changes(FoundUnder(start));
      }
    }
  }
}

}  // namespace paddock::gate
