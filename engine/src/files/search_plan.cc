#include <unistd.h>

#include <array>

#include "engine/src/files/file_filter.h"
#include "engine/src/files/search.h"
#include "engine/src/files/text.h"
#include "sandbox/src/fence/fence.h"
#include "sandbox/src/spawn/programs.h"

namespace paddock {
namespace {

constexpr size_t kMaxPatternBytes = 16384;

// Its arguments are cut, the size of a match, head, the size of the output, and the search. Nothing
// of the request is ever part of this text.
constexpr const char* kSearchScript =
    R"(cd -P . && printf '%s\0' "$PWD" && LC_ALL=C "${@:5}" | "$1" -b "-$2" | "$3" -c "$4")";

struct SearchTarget {
  fs::path directory;
  std::string file;  // Empty: everything beneath the directory.
};

Status CheckPattern(std::string_view pattern) {
  if (pattern.size() > kMaxPatternBytes) {
    return Fail(Code::kInvalidArguments, "pattern is over ", kMaxPatternBytes, " bytes");
  }
  if (Contains(pattern, '\n') || Contains(pattern, '\0')) {
    return Fail(Code::kInvalidArguments,
                "pattern holds a line break or a NUL; it is matched against one line at a time");
  }
  return {};
}

Result<SearchTarget> FindTarget(const Fence& fence, const fs::path& path) {
  const Location place = TRY(fence.Find(path));
  if (place.path == "/") {
    return Fail(Code::kNotReadable, "/ holds /proc and /dev; search a directory beneath it");
  }
  if (!place.entry) return SearchTarget{place.path, ""};
  const Fd file = TRY(OpenToRead(place));
  std::array<char, 8192> buffer{};
  const ssize_t count = ::read(file.get(), buffer.data(), buffer.size());
  const std::string_view start(buffer.data(), std::max<ssize_t>(count, 0));
  TRY(CheckNotWide(start, place.path));
  TRY(CheckNoNul(start, place.path));
  return SearchTarget{place.path.parent_path(), place.path.filename()};
}

std::vector<std::string> RipgrepOptions(const SearchRequest& request, const FileFilter& filter) {
  std::vector<std::string> options = {
      "--no-config", "--no-ignore-messages", "--no-heading", "--color=never", "--hidden",
      "--crlf",      "--sort=path",          "--no-mmap"};
  for (const std::string& glob : filter.globs) {
    options.push_back(Cat("--glob=", filter.exclude ? "!/" : "/", glob));
  }
  options.insert(options.end(), {"--glob=!.git/", "-e", request.pattern});
  return options;
}

// Perl's syntax is the nearest to ripgrep's. grep can only filter by a file's own name; the report
// applies the rest of the glob.
std::vector<std::string> GrepOptions(const SearchRequest& request, const FileFilter& filter) {
  std::vector<std::string> options = {"--recursive", "--devices=skip", "--perl-regexp",
                                      "--binary-files=without-match", "--exclude-dir=.git"};
  for (const std::string& glob : filter.globs) {
    const std::string name = glob.substr(glob.rfind('/') + 1);
    if (!filter.exclude) options.push_back(Cat("--include=", name));
    if (filter.exclude && glob == Cat("**/", name)) options.push_back(Cat("--exclude=", name));
  }
  // With these two settings "$" also matches before a CRLF.
  options.insert(options.end(), {"-e", Cat("(*ANYCRLF)(?m)", request.pattern)});
  return options;
}

Result<std::vector<std::string>> SearchArgv(const SearchRequest& request,
                                            const FileContext& context,
                                            const SearchTarget& target) {
  const FileFilter filter = TRY(FileFilter::Parse(request.glob.value_or("")));
  const auto find = [&](const char* name) { return FindProgram(name, context.confinement); };
  const fs::path bash = TRY(find("bash"));
  const fs::path cut = TRY(find("cut"));
  const fs::path head = TRY(find("head"));
  const auto ripgrep = find("rg");
  const fs::path searcher = TRY(ripgrep ? ripgrep : find("grep"));
  // With -p, bash takes neither a start-up file nor functions from the environment.
  std::vector<std::string> argv = {bash, "-p", "-o", "pipefail", "-c", kSearchScript, "search"};
  argv.insert(argv.end(), {cut, Cat(kMatchBytes), head, Cat(SearchOutputBytes(context)), searcher,
                           "--null", "--with-filename", "--line-number", "--no-messages"});
  for (std::string& option : (ripgrep ? RipgrepOptions : GrepOptions)(request, filter)) {
    argv.push_back(std::move(option));
  }
  if (!target.file.empty()) argv.emplace_back("--text");
  argv.insert(argv.end(), {"--", Cat("./", target.file)});
  return argv;
}

// With nothing writable, even Landlock can hide a path inside the workspace.
Confinement ForSearching(Confinement confinement) {
  if (confinement.mode == Mode::kDangerFullAccess) return confinement;
  for (fs::path& root : confinement.writable) {
    if (!Contains(confinement.readable, root)) confinement.readable.push_back(std::move(root));
  }
  confinement.mode = Mode::kReadOnly;
  confinement.network = Network::kOff;
  confinement.writable.clear();
  confinement.protect.clear();
  confinement.hosts.clear();
  return confinement;
}

}  // namespace

Result<SearchPlan> PlanSearch(const SearchRequest& request, const FileContext& context) {
  TRY(CheckPattern(request.pattern));
  if (request.limit.value_or(1) < 1) {
    return Fail(Code::kInvalidArguments, "limit must be at least 1");
  }
  const Fence fence = TRY(Fence::Create(context.confinement, context.state));
  const SearchTarget target = TRY(FindTarget(fence, request.path));
  SearchPlan plan{.confinement = ForSearching(fence.confinement())};
  plan.command.argv = TRY(SearchArgv(request, context, target));
  plan.command.workdir = target.directory;
  // Enough that nothing is cut from the middle or spilled.
  plan.command.output_chars = 4 * SearchOutputBytes(context);
  return plan;
}

}  // namespace paddock
