#include <algorithm>
#include <charconv>
#include <vector>

#include "engine/src/files/file_filter.h"
#include "engine/src/files/search.h"
#include "engine/src/files/text.h"
#include "events/src/base/utf8.h"
#include "events/src/mask/cuts.h"
#include "sandbox/src/fence/fence.h"

namespace paddock {
namespace {

constexpr std::int64_t kDefaultMatchLimit = 200;
constexpr std::int64_t kDefaultListingLimit = 500;
constexpr size_t kCharsBeforeMatch = 150;  // Of a line that is cut.

// A line that matches or stands near one that does, or a file of a listing.
struct SearchHit {
  std::string_view path;  // Relative to the directory that was searched.
  std::int64_t line = 0;
  bool matches = true;
  std::string_view before;  // The line up to its first match, and from there on.
  std::string_view text;

  auto place() const { return std::pair(path, line); }
};

// What precedes the next `separator`, if there is one.
std::optional<std::string_view> TakeField(std::string_view& output, char separator) {
  const size_t end = output.find(separator);
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view field = output.substr(0, end);
  output.remove_prefix(end + 1);
  return field;
}

bool ReadLine(std::string_view rest, SearchHit& hit) {
  rest.remove_prefix(std::from_chars(rest.data(), rest.data() + rest.size(), hit.line).ptr -
                     rest.data());
  if (rest.empty() || hit.line < 1) return false;
  hit.matches = rest.starts_with(':');
  rest.remove_prefix(1);
  if (hit.line == 1 && rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());
  if (rest.ends_with('\r')) rest.remove_suffix(1);
  hit.before = TakeField(rest, '\0').value_or("");
  hit.text = rest;
  return true;
}

// In order, and each once.
std::vector<SearchHit> ParseHits(std::string_view output, bool listing) {
  std::vector<SearchHit> hits;
  while (auto path = TakeField(output, '\0')) {
    SearchHit hit;
    if (!listing) {
      const std::optional<std::string_view> rest = TakeField(output, '\n');
      if (!rest || !ReadLine(*rest, hit)) continue;
      // ripgrep puts a notice of a binary file on a line of its own, which holds no NUL.
      path->remove_prefix(path->rfind("\n./") + 1);
    }
    if (!path->starts_with("./") || path->size() == 2) continue;
    hit.path = path->substr(2);
    hits.push_back(hit);
  }
  std::ranges::sort(hits, {}, &SearchHit::place);
  hits.erase(std::ranges::unique(hits, {}, &SearchHit::place).begin(), hits.end());
  return hits;
}

// The search ran as a command, and a command may read more than the file tools may.
void KeepShowable(std::vector<SearchHit>& hits, const fs::path& directory, const FileFilter& filter,
                  const FileContext& context) {
  std::string_view judged;
  bool showable = false;
  std::erase_if(hits, [&](const SearchHit& hit) {
    if (std::exchange(judged, hit.path) != hit.path) {
      const fs::path path = Normal(directory / hit.path);
      showable = FileToolsMayRead(context.confinement, path) &&
                 path.parent_path() != context.state && filter.Admits(hit.path);
    }
    return !showable;
  });
}

// The line, or as much of it around its match as is shown.
std::string ShownLine(const SearchHit& hit) {
  const std::string line = Cat(hit.before, hit.text);
  const size_t lead = CharsIn(hit.before);
  const bool fits = lead + kCharsBeforeMatch <= kShownLineChars || CharsIn(line) <= kShownLineChars;
  const std::string_view head =
      MaskableHead(line, fits ? kShownLineChars : lead - kCharsBeforeMatch + kShownLineChars);
  const std::string_view shown = MaskableTail(head, kShownLineChars);
  return Cat(shown.size() < head.size() ? "[cut] " : "", shown,
             head.size() < line.size() ? " [cut]" : "");
}

// What a search found, and how much of it may be shown.
struct SearchOutcome {
  std::vector<SearchHit> hits;
  fs::path prefix;       // What goes before each path.
  bool stopped = false;  // There may be more.
  size_t room = 0;

  std::string PathOf(const SearchHit& hit) const {
    return Printable(Normal(prefix / hit.path).native());
  }
};

void NoteRest(const SearchOutcome& found, std::int64_t shown, std::int64_t total,
              std::int64_t limit, std::string_view what, FileReport& report) {
  report.truncated = found.stopped || shown < total;
  if (!report.truncated) return;
  AddNote(report, Cat("Showing ", shown, " of ", found.stopped ? "at least " : "", total, " ", what,
                      shown == limit ? ", or raise limit." : "."));
}

FileReport ShowMatches(const SearchOutcome& found, const SearchRequest& request) {
  FileReport report;
  const std::int64_t limit = request.limit.value_or(kDefaultMatchLimit);
  std::int64_t shown = 0;
  const SearchHit* last = nullptr;
  const SearchHit* last_match = nullptr;
  for (const SearchHit& hit : found.hits) {
    const bool trails = last_match != nullptr && !hit.matches && hit.path == last_match->path &&
                        hit.line - last_match->line <= request.context;
    if (shown == limit && !trails) break;
    const bool gap = last != nullptr && (hit.path != last->path || hit.line - 1 != last->line);
    const char mark = hit.matches ? ':' : '-';
    const std::string line = Cat(gap && request.context > 0 ? "--\n" : "", found.PathOf(hit), mark,
                                 hit.line, mark, ShownLine(hit), "\n");
    if (report.content.size() + line.size() > found.room) break;
    report.content += line;
    last = &hit;
    if (hit.matches) last_match = &hit;
    if (hit.matches) ++shown;
  }
  NoteRest(found, shown, std::ranges::count_if(found.hits, &SearchHit::matches), limit,
           "matching lines; narrow the pattern, path or glob", report);
  if (found.hits.empty() && !found.stopped) {
    AddNote(report, "No matches. Binary files, links and what git ignores may have been skipped.");
  }
  return report;
}

// Where not all fit, those nearest the top say most about a tree.
FileReport ShowListing(SearchOutcome found, const SearchRequest& request) {
  const std::int64_t limit = request.limit.value_or(kDefaultListingLimit);
  std::ranges::stable_sort(found.hits, {},
                           [](const SearchHit& hit) { return std::ranges::count(hit.path, '/'); });
  std::vector<std::string> lines;
  size_t bytes = 0;
  for (const SearchHit& hit : found.hits) {
    std::string line = found.PathOf(hit) + "\n";
    bytes += line.size();
    if (std::ssize(lines) == limit || bytes > found.room) break;
    lines.push_back(std::move(line));
  }
  std::ranges::sort(lines);
  FileReport report{.content = Join(lines, "")};
  NoteRest(found, std::ssize(lines), std::ssize(found.hits), limit,
           "files, the least deep; narrow the path or glob", report);
  if (found.hits.empty() && !found.stopped) {
    AddNote(report, "No files. Links and what git ignores may have been skipped.");
  }
  return report;
}

Status CheckSearchRan(const Execution& execution, bool found_any) {
  constexpr int kTrouble = 2;  // Of both programs: with no message, some file was unreadable.
  constexpr int kPipeClosed = 141;
  const int status = execution.exit_code.value_or(-1);
  // ripgrep goes on to suggest flags, which the tool does not have.
  const std::string_view said = execution.stderr_text;
  const std::string complaint =
      PrintableLines(MaskableHead(Trim(said.substr(0, said.find("\nConsider enabling"))), 1000));
  if (status == kTrouble && !found_any && !complaint.empty()) {
    return Fail(Code::kInvalidArguments, "the pattern or the glob cannot be used: ", complaint,
                "\nA pattern is a regular expression; put \\ before ( [ { * + ? to match them.");
  }
  const bool ordinary = (status >= 0 && status <= kTrouble) || status == kPipeClosed;
  if (ordinary && !execution.stdout_text.empty()) return {};
  return Fail(Code::kIoError, "the search failed with status ", status, ": ", complaint);
}

Result<FileReport> ReportMatches(const SearchRequest& request, const FileContext& context,
                                 const Execution& execution) {
  std::string_view output = execution.stdout_text;
  const fs::path directory =
      ViewOf(context.confinement).FromHost(TakeField(output, '\0').value_or(""));
  const FileFilter filter = TRY(FileFilter::Parse(request.glob.value_or(""), directory.native()));
  const bool stopped = std::cmp_greater(execution.stdout_bytes, SearchOutputBytes(context));
  if (!stopped) TRY(CheckSearchRan(execution, !output.empty()));
  SearchOutcome found{.hits = ParseHits(output, !request.pattern),
                      .stopped = stopped,
                      .room = context.output_chars};
  KeepShowable(found.hits, directory, filter, context);
  const bool in_workspace = IsWithin(directory, context.confinement.workspace);
  if (in_workspace) found.prefix = directory.lexically_relative(context.confinement.workspace);

  FileReport report =
      request.pattern ? ShowMatches(found, request) : ShowListing(std::move(found), request);
  if (!in_workspace && !report.content.empty()) {
    AddNote(report, Cat("The paths are relative to ", Printable(directory.native()), "."));
  }
  return report;
}

}  // namespace

FileReport ReportSearch(const SearchRequest& request, const FileContext& context,
                        const Execution& execution) {
  return ToReport(ReportMatches(request, context, execution));
}

}  // namespace paddock
