#include <unistd.h>

#include <array>

#include "engine/src/files/file_filter.h"
#include "engine/src/files/look_alike.h"
#include "engine/src/files/search.h"
#include "engine/src/files/text.h"
#include "sandbox/src/fence/fence.h"
#include "sandbox/src/policy/roots.h"
#include "sandbox/src/spawn/programs.h"

namespace paddock {
namespace {

constexpr size_t kMaxPatternBytes = 16384;
constexpr std::int64_t kMaxContextLines = 50;
// A match that lies further into its line than this is found, but the line's start is shown.
constexpr size_t kMaxScannedLineBytes = size_t{8} << 20U;

// Nothing of the request is ever part of these two texts.
//
// ripgrep's globs override ignore rules for the files that they match, but not for the directories
// on the way. So the first search has none. A second, without ignore rules, takes each glob whose
// named directory those rules hide: one in which a listing from $top shows nothing.
constexpr const char* kSearchScript = R"sh(
set -f; IFS=$'\n'; export LC_ALL=C GREP_COLORS='mt=9;9;9:fn=:ln=:se=:ne'
cut=$1 line_bytes=$2 awk=$3 program=$4 format=$5 WANTED=$6 head=$7 bytes=$8 top=$9
narrowing=(${10}) named=(${11}) searcher=${12} ignored=(); shift 12; export WANTED
cd -P . && printf '%s\0' "$PWD" || exit
for ((i = 0; i < ${#named[@]}; i += 2)); do
  (cd "$top" && "$searcher" --no-config --no-messages --files --hidden 2>/dev/null) |
    "$searcher" --no-config --quiet --text -e "${named[i]}" || ignored+=("${named[i + 1]}")
done
set -o pipefail
{
  "$searcher" "${narrowing[@]}" "$@"; status=$?
  ((${#ignored[@]})) && "$searcher" --no-ignore "${ignored[@]}" "$@"
  exit $status
} | "$cut" $([[ $format = names ]] && echo -z) -b "-$line_bytes" |
  "$awk" -v "format=$format" "$program" | "$head" -c "$bytes"
)sh";

// Drops the files that the glob cannot match, and brings lines into the form of search.h. ripgrep
// gives a match's column, and grep colours it. It keeps what masking needs before a match, and more
// than is shown after it.
constexpr const char* kSearchFilter = R"awk(
BEGIN { nul = sprintf("%c", 0); on = "\033[9;9;9m"; if (format == "names") RS = ORS = nul }
format == "names" { if ($0 ~ ENVIRON["WANTED"]) print; next }
!(end = index($0, nul)) { print substr($0, 1, 4096); next }
{
  path = substr($0, 1, end - 1); text = substr($0, end + 1)
  if (path ~ /^\.\// && path !~ ENVIRON["WANTED"] || !match(text, /^[0-9]+[:-]/)) next
  number = substr(text, 1, RLENGTH); text = substr(text, RLENGTH + 1)
  if (number ~ /-/) { print path nul number substr(text, 1, 2500); next }
  if (format == "columns") {
    column = substr(text, 1, index(text, ":") - 1) + 0; text = substr(text, index(text, ":") + 1)
  } else {
    column = index(text, on); gsub(/\033\[(9;9;9)?m/, "", text)
  }
  if (column < 1 || column > length(text)) column = 1
  from = column > 8192 ? column - 8192 : 1
  print path nul number substr(text, from, column - from) nul substr(text, column, 2500)
}
)awk";

struct SearchTarget {
  fs::path directory;
  std::string file;  // Empty: everything beneath the directory.
};

Status CheckRequest(const SearchRequest& request) {
  if (request.limit.value_or(1) < 1) {
    return Fail(Code::kInvalidArguments, "limit must be at least 1");
  }
  if (request.context < 0 || request.context > kMaxContextLines) {
    return Fail(Code::kInvalidArguments, "context is at most ", kMaxContextLines,
                " lines; use read_file for more");
  }
  const std::string pattern = request.pattern.value_or("");
  if (pattern.size() > kMaxPatternBytes) {
    return Fail(Code::kInvalidArguments, "pattern is over ", kMaxPatternBytes, " bytes");
  }
  if (Contains(pattern, '\n') || Contains(pattern, '\0')) {
    return Fail(Code::kInvalidArguments,
                "pattern holds a line break or a NUL; it is matched against one line at a time");
  }
  return {};
}

Result<SearchTarget> FindTarget(const Fence& fence, const SearchRequest& request) {
  const Location place = TRY(FindOrSuggest(fence, request.path));
  if (place.path == "/") {
    return Fail(Code::kNotReadable, "/ holds /proc and /dev; search a directory beneath it");
  }
  if (!place.entry) return SearchTarget{place.path, ""};
  if (!request.pattern) return SearchTarget{place.path.parent_path(), place.path.filename()};
  const Fd file = TRY(OpenToRead(place));
  std::array<char, 8192> buffer{};
  const ssize_t count = ::read(file.get(), buffer.data(), buffer.size());
  const std::string_view start(buffer.data(), std::max<ssize_t>(count, 0));
  TRY(CheckNotWide(start, place.path));
  TRY(CheckNoNul(start, place.path));
  return SearchTarget{place.path.parent_path(), place.path.filename()};
}

// How one program is to do the search, as the script takes it.
struct Searcher {
  fs::path program;
  std::string_view format;
  std::vector<std::string> narrowing;  // Options for the first search alone.
  std::vector<std::string> named;  // Pairs: a named directory's expression, and its glob's option.
  std::vector<std::string> options;
};

void AddOptions(Searcher& searcher, std::initializer_list<std::string> options) {
  searcher.options.insert(searcher.options.end(), options);
}

// `beneath` is the way from the script's $top to the directory that is searched.
void AddRipgrepFilter(const FileFilter& filter, const std::string& beneath, Searcher& searcher) {
  const std::vector<std::string> wanted = filter.Wanted();
  // A file that is named in full is found even if it is ignored. A type overrides nothing.
  const bool named_in_full = std::ranges::none_of(wanted, HasWildcard, LastComponent);
  for (const std::string& glob : wanted) {
    std::string name(LastComponent(glob) == "**" ? "*" : LastComponent(glob));
    std::ranges::replace(name, ':', '?');
    searcher.narrowing.push_back(named_in_full ? "--glob=/" + glob : "--type-add=wanted:" + name);
    const std::string_view directory = NamedDirectory(glob);
    if (directory.empty() && beneath.empty()) continue;
    searcher.named.push_back(Cat("^", LiteralPattern(beneath), GlobPattern(directory)));
    searcher.named.push_back("--glob=/" + glob);
  }
  if (!named_in_full) searcher.narrowing.emplace_back("--type=wanted");
  for (const std::string& glob : filter.globs) {
    if (filter.exclude) searcher.options.push_back("--glob=!/" + glob);
  }
}

Searcher Ripgrep(fs::path program, const SearchRequest& request, const FileFilter& filter,
                 const std::string& beneath) {
  Searcher searcher{std::move(program), request.pattern ? "columns" : "names"};
  AddRipgrepFilter(filter, beneath, searcher);
  AddOptions(searcher, {"--no-config", "--no-messages", "--no-ignore-messages", "--null",
                        "--hidden", "--sort=path", "--glob=!.git/", "--color=never"});
  if (!request.pattern) {
    AddOptions(searcher, {"--files"});
    return searcher;
  }
  AddOptions(searcher, {"--with-filename", "--line-number", "--column", "--no-heading", "--crlf",
                        "--no-mmap", "--no-context-separator", Cat("--context=", request.context),
                        "-e", *request.pattern});
  return searcher;
}

// Perl's syntax is the nearest to ripgrep's. grep can only filter by a file's own name.
Searcher Grep(fs::path program, const SearchRequest& request, const FileFilter& filter) {
  Searcher searcher{std::move(program), "colours"};
  AddOptions(searcher,
             {"--no-messages", "--null", "--with-filename", "--line-number", "--recursive",
              "--devices=skip", "--perl-regexp", "--color=always", "--binary-files=without-match",
              "--exclude-dir=.git", "--no-group-separator", Cat("--context=", request.context)});
  for (const std::string& glob : filter.globs) {
    const std::string_view name = LastComponent(glob);
    if (!filter.exclude) AddOptions(searcher, {Cat("--include=", name)});
    if (filter.exclude && glob == Cat("**/", name)) AddOptions(searcher, {Cat("--exclude=", name)});
  }
  // With these two settings "$" also matches before a CRLF.
  AddOptions(searcher, {"-e", Cat("(*ANYCRLF)(?m)", request.pattern.value_or(""))});
  return searcher;
}

Result<Searcher> ChooseSearcher(const SearchRequest& request, const FileFilter& filter,
                                const SearchTarget& target, const fs::path& top,
                                const Confinement& confinement) {
  const std::string start = Cat("./", target.file);
  Searcher searcher;
  if (const Result<fs::path> ripgrep = FindProgram("rg", confinement)) {
    const bool nested = target.file.empty() && target.directory != top;
    searcher = Ripgrep(*ripgrep, request, filter,
                       nested ? Cat(target.directory.lexically_relative(top), "/") : "");
  } else if (request.pattern) {
    searcher = Grep(TRY(FindProgram("grep", confinement)), request, filter);
  } else {
    searcher = {TRY(FindProgram("find", confinement)), "names"};
    AddOptions(searcher,
               {start, "-name", ".git", "-type", "d", "-prune", "-o", "-type", "f", "-print0"});
    return searcher;
  }
  if (!target.file.empty()) AddOptions(searcher, {"--text"});
  AddOptions(searcher, {"--", start});
  return searcher;
}

Result<std::vector<std::string>> SearchArgv(const SearchRequest& request,
                                            const FileContext& context,
                                            const SearchTarget& target) {
  const Confinement& confinement = context.confinement;
  const fs::path directory = ViewOf(confinement).FromHost(target.directory);
  const FileFilter filter = TRY(FileFilter::Parse(request.glob.value_or(""), directory.native()));
  const bool in_workspace = IsWithin(target.directory, confinement.workspace);
  const fs::path& top = in_workspace ? confinement.workspace : target.directory;
  const Searcher searcher = TRY(ChooseSearcher(request, filter, target, top, confinement));
  const fs::path bash = TRY(FindProgram("bash", confinement));
  const fs::path cut = TRY(FindProgram("cut", confinement));
  const fs::path awk = TRY(FindProgram("awk", confinement));
  const fs::path head = TRY(FindProgram("head", confinement));
  std::vector<std::string> wanted = filter.Wanted();
  std::ranges::transform(wanted, wanted.begin(), GlobPattern);

  // With -p, bash takes neither a start-up file nor functions from the environment.
  std::vector<std::string> argv = {bash, "-p", "-c", kSearchScript, "search"};
  argv.insert(argv.end(),
              {cut, Cat(kMaxScannedLineBytes), awk, kSearchFilter, std::string(searcher.format),
               Cat("^\\./(", Join(wanted, "|"), ")$"), head, Cat(SearchOutputBytes(context)), top,
               Join(searcher.narrowing, "\n"), Join(searcher.named, "\n"), searcher.program});
  argv.insert(argv.end(), searcher.options.begin(), searcher.options.end());
  return argv;
}

// With nothing writable, even Landlock can hide a path inside the workspace.
Confinement ForSearching(Confinement confinement) {
  // The programs are the host's, so an image is searched where it lies, as is a private /tmp.
  if (!confinement.image.empty())
    confinement.readable.push_back(std::exchange(confinement.image, {}));
  if (confinement.mode == Mode::kDangerFullAccess) return confinement;
  for (fs::path& root : confinement.writable) {
    if (!Contains(confinement.readable, root)) confinement.readable.push_back(std::move(root));
  }
  confinement.mode = Mode::kReadOnly;
  confinement.network = Network::kOff;
  // On the session's loopback it would make the proxies of running calls ask for their passwords.
  confinement.scratch.clear();
  confinement.writable.clear();
  confinement.protect.clear();
  confinement.hosts.clear();
  return confinement;
}

}  // namespace

Result<SearchPlan> PlanSearch(const SearchRequest& request, const FileContext& context) {
  TRY(CheckRequest(request));
  const Fence fence = TRY(Fence::Create(context.confinement, context.state));
  SearchTarget target = TRY(FindTarget(fence, request));
  target.directory = fence.view().OnHost(target.directory);
  SearchPlan plan{.confinement =
                      ForSearching(WithoutOwnSettings(fence.confinement(), context.state))};
  plan.command.argv = TRY(SearchArgv(request, context, target));
  plan.command.workdir = target.directory;
  // Enough that nothing is cut from the middle or spilled.
  plan.command.output_chars = 4 * SearchOutputBytes(context);
  return plan;
}

}  // namespace paddock
