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

struct SearchMatch {
  std::string_view path;  // Relative to the directory that was searched.
  std::int64_t line = 0;
  std::string_view text;
};

// What precedes the next `separator`, if there is one.
std::optional<std::string_view> TakeField(std::string_view& output, char separator) {
  const size_t end = output.find(separator);
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view field = output.substr(0, end);
  output.remove_prefix(end + 1);
  return field;
}

std::vector<SearchMatch> ParseMatches(std::string_view output) {
  std::vector<SearchMatch> matches;
  while (auto path = TakeField(output, '\0')) {
    auto rest = TakeField(output, '\n');
    if (!rest) break;
    // ripgrep puts a notice of a binary file on a line of its own, which holds no NUL.
    path->remove_prefix(path->rfind("\n./") + 1);
    const auto number = TakeField(*rest, ':');
    if (!number || !path->starts_with("./") || path->size() == 2) continue;
    SearchMatch match{.path = path->substr(2), .text = *rest};
    std::from_chars(number->data(), number->data() + number->size(), match.line);
    if (match.text.ends_with('\r')) match.text.remove_suffix(1);
    if (match.line == 1 && match.text.starts_with(kByteOrderMark)) match.text.remove_prefix(3);
    matches.push_back(match);
  }
  std::ranges::sort(matches, {}, [](const SearchMatch& m) { return std::pair(m.path, m.line); });
  return matches;
}

// The search ran as a command, and a command may read more than the file tools may.
std::vector<SearchMatch> ShowableMatches(std::string_view output, const fs::path& directory,
                                         const FileFilter& filter, const FileContext& context) {
  std::vector<SearchMatch> shown;
  std::string_view judged;
  bool showable = false;
  for (const SearchMatch& match : ParseMatches(output)) {
    if (std::exchange(judged, match.path) != match.path) {
      const fs::path path = Normal(directory / match.path);
      showable = FileToolsMayRead(context.confinement, path) &&
                 path.parent_path() != context.state && filter.Admits(match.path);
    }
    if (showable) shown.push_back(match);
  }
  return shown;
}

Status CheckSearchRan(const Execution& execution, bool found_any) {
  constexpr int kTrouble = 2;  // Of both programs: with no message, some file was unreadable.
  constexpr int kPipeClosed = 141;
  const int status = execution.exit_code.value_or(-1);
  const std::string complaint = PrintableLines(MaskableHead(Trim(execution.stderr_text), 1000));
  if (status == kTrouble && !found_any && !complaint.empty()) {
    return Fail(Code::kInvalidArguments, "the pattern or the glob cannot be used: ", complaint,
                "\nThe pattern is a regular expression; put \\ before ( [ { * + ? to match them.");
  }
  const bool ordinary = (status >= 0 && status <= kTrouble) || status == kPipeClosed;
  if (ordinary && !execution.stdout_text.empty()) return {};
  return Fail(Code::kIoError, "the search failed with status ", status, ": ", complaint);
}

Result<FileReport> ReportMatches(const SearchRequest& request, const FileContext& context,
                                 const Execution& execution) {
  const FileFilter filter = TRY(FileFilter::Parse(request.glob.value_or("")));
  std::string_view output = execution.stdout_text;
  const fs::path directory = TakeField(output, '\0').value_or("");
  const bool stopped = std::cmp_greater(execution.stdout_bytes, SearchOutputBytes(context));
  if (!stopped) TRY(CheckSearchRan(execution, !output.empty()));
  const std::vector<SearchMatch> matches = ShowableMatches(output, directory, filter, context);

  FileReport report;
  const std::int64_t limit = request.limit.value_or(kDefaultMatchLimit);
  std::int64_t shown = 0;
  for (; shown < std::min<std::int64_t>(limit, std::ssize(matches)); ++shown) {
    const SearchMatch& match = matches[shown];
    const std::string_view text = MaskableHead(match.text, kShownLineChars);
    const std::string line =
        Cat(Printable(Normal(directory / match.path).native()), ":", match.line, ":", text,
            text.size() < match.text.size() ? " [cut]\n" : "\n");
    if (report.content.size() + line.size() > context.output_chars) break;
    report.content += line;
  }
  report.truncated = stopped || shown < std::ssize(matches);
  if (report.truncated) {
    AddNote(report, Cat("Showing ", shown, " of ", stopped ? "at least " : "", matches.size(),
                        " matching lines; narrow the pattern, path or glob",
                        shown == limit ? ", or raise limit." : "."));
  } else if (matches.empty()) {
    AddNote(report, "No matches. Binary files, links and what git ignores may have been skipped.");
  }
  return report;
}

}  // namespace

FileReport ReportSearch(const SearchRequest& request, const FileContext& context,
                        const Execution& execution) {
  return ToReport(ReportMatches(request, context, execution));
}

}  // namespace paddock
