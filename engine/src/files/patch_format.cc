#include "engine/src/files/patch_format.h"

#include <optional>

#include "engine/src/files/text.h"

namespace paddock {
namespace {

constexpr std::string_view kBeginMarker = "*** Begin Patch";
constexpr std::string_view kEndMarker = "*** End Patch";
constexpr std::string_view kEndOfFileMarker = "*** End of File";
constexpr std::string_view kAddHeader = "*** Add File:";
constexpr std::string_view kDeleteHeader = "*** Delete File:";
constexpr std::string_view kUpdateHeader = "*** Update File:";
constexpr std::string_view kMoveHeader = "*** Move to:";

std::optional<std::string_view> After(std::string_view header, std::string_view line) {
  return line.starts_with(header) ? std::optional(Trim(line.substr(header.size()))) : std::nullopt;
}

// Models also write "@@ -1,2 +1,3 @@", with numbers that cannot be relied on.
bool IsLineRange(std::string_view anchor) {
  const size_t end = anchor.find_first_not_of("-+0123456789, ");
  return anchor.starts_with('-') && end != kNowhere && anchor.substr(end).starts_with("@@");
}

// Models also send a patch as they would in a shell, after `apply_patch <<'EOF'`. Else empty.
std::string_view HereDocumentWord(std::string_view line) {
  std::string_view word = After("<<", After("apply_patch", line).value_or(line)).value_or("");
  if (word.size() > 2 && word.find_first_of("'\"") == 0 && word.back() == word.front())
    word = word.substr(1, word.size() - 2);
  return word;
}

class PatchParser {
 public:
  explicit PatchParser(std::string_view patch) : rest_(patch) { Advance(); }

  Result<FileChanges> Parse() && {
    if (Contains(rest_, '\0') || Contains(line_, '\0')) {
      while (!Contains(line_, '\0')) Advance();
      return Malformed("has a NUL character");
    }
    SkipBlankLines();
    const std::string_view closing = HereDocumentWord(line_);
    if (!closing.empty()) Advance();
    if (line_.starts_with("--- ") || line_.starts_with("diff ")) {
      return Malformed("starts a unified diff. Put its hunks between \"", kBeginMarker, "\" and \"",
                       kEndMarker, "\", with \"", kUpdateHeader,
                       " PATH\" in the place of each header");
    }
    if (Trim(line_) != kBeginMarker) return Malformed("should be \"", kBeginMarker, "\"");
    Advance();
    FileChanges changes;
    for (SkipBlankLines(); Trim(line_) != kEndMarker; SkipBlankLines()) {
      if (changes.size() == kMaxPatchFiles) return OverLimit(kMaxPatchFiles, "files");
      changes.push_back(TRY(Section()));
    }
    if (changes.empty()) return Malformed("ends it before any file is named");
    Advance();
    if (Trim(line_) == closing) Advance();
    SkipBlankLines();
    if (!ended_) return Malformed("comes after \"", kEndMarker, "\"");
    return changes;
  }

 private:
  void Advance() {
    ended_ = rest_.empty();
    if (!ended_ || number_ == 0) ++number_;
    line_ = WithoutEnding(TakeLine(rest_));
  }

  void SkipBlankLines() {
    while (!ended_ && Trim(line_).empty()) Advance();
  }

  // Skips empty lines, and says how many of them there were.
  size_t SkipEmptyLines() {
    size_t count = 0;
    for (; !ended_ && line_.empty(); ++count) Advance();
    return count;
  }

  bool InSection() const { return !ended_ && !line_.starts_with("***"); }

  tl::unexpected<Error> Malformed(const auto&... fault) const {
    return Fail(Code::kInvalidArguments, "line ", number_, " of the patch ", fault...);
  }

  static tl::unexpected<Error> OverLimit(size_t limit, std::string_view what) {
    return Fail(Code::kLimitReached, "a patch has at most ", limit, " ", what, "; split it");
  }

  Result<fs::path> TakePath(std::string_view path) {
    if (path.empty()) return Malformed("names no file");
    Advance();
    return path;
  }

  Result<FileChange> Section() {
    if (ended_) return Malformed("is the last, and \"", kEndMarker, "\" should follow it");
    FileChange change;
    if (const auto added = After(kAddHeader, line_)) {
      change.path = TRY(TakePath(*added));
      change.edit = TRY(Addition());
    } else if (const auto deleted = After(kDeleteHeader, line_)) {
      change.path = TRY(TakePath(*deleted));
      change.edit = FileRemoval{};
    } else if (const auto updated = After(kUpdateHeader, line_)) {
      change.path = TRY(TakePath(*updated));
      change.edit = TRY(Update());
    } else {
      return Malformed("should start with \"", kAddHeader, "\", \"", kUpdateHeader, "\", \"",
                       kDeleteHeader, "\" or \"", kEndMarker, "\"");
    }
    return change;
  }

  Result<FileAddition> Addition() {
    FileAddition addition;
    for (size_t empty = SkipEmptyLines(); InSection(); empty = SkipEmptyLines()) {
      if (!line_.starts_with('+'))
        return Malformed("is in a new file, and should start with \"+\"");
      addition.content.append(empty, '\n').append(line_.substr(1)) += '\n';
      Advance();
    }
    return addition;
  }

  Result<FileUpdate> Update() {
    FileUpdate update;
    if (const auto path = After(kMoveHeader, line_)) update.move_to = TRY(TakePath(*path));
    for (SkipEmptyLines(); InSection(); SkipEmptyLines()) {
      if (++hunks_ > kMaxPatchHunks) return OverLimit(kMaxPatchHunks, "hunks");
      update.hunks.push_back(TRY(NextHunk()));
    }
    if (update.hunks.empty() && update.move_to.empty()) return Malformed("should start a hunk");
    return update;
  }

  Result<Hunk> NextHunk() {
    Hunk hunk{.line = number_};
    bool numbered = false;
    for (; line_.starts_with("@@"); Advance()) {
      const std::string_view anchor = line_.substr(line_.starts_with("@@ ") ? 3 : 2);
      numbered = IsLineRange(anchor);
      if (!numbered && !Trim(anchor).empty()) hunk.anchors.emplace_back(anchor);
    }
    // An empty line within a hunk is context that has lost its space.
    for (size_t empty = SkipEmptyLines(); InSection() && !line_.starts_with("@@");
         empty = SkipEmptyLines()) {
      if (line_.find_first_of(" -+") != 0) {
        return Malformed("is in a hunk, and should start with a space, \"-\" or \"+\"");
      }
      hunk.lines.insert(hunk.lines.end(), empty, " ");
      hunk.lines.emplace_back(line_);
      Advance();
    }
    if (hunk.lines.empty()) return Malformed("follows a hunk that has no lines");
    const auto is_new = [](const std::string& line) { return line.starts_with('+'); };
    if (numbered && std::ranges::all_of(hunk.lines, is_new)) {
      return Malformed("follows a hunk that only line numbers place; give it context lines");
    }
    hunk.at_end = Trim(line_) == kEndOfFileMarker;
    if (hunk.at_end) Advance();
    return hunk;
  }

  std::string_view rest_;
  std::string_view line_;
  size_t number_ = 0;
  bool ended_ = false;  // There is no present line, and `number_` is that of the last.
  size_t hunks_ = 0;
};

}  // namespace

Result<FileChanges> ParsePatch(std::string_view patch) {
  if (patch.size() <= kMaxPatchBytes) return PatchParser(patch).Parse();
  return Fail(Code::kLimitReached, "a patch is at most ", kMaxPatchBytes >> 20U, " MiB; split it");
}

void AnchorPaths(FileChanges& changes, const fs::path& workspace, const fs::path& home) {
  for (FileChange& change : changes) {
    change.path = Anchored(change.path, workspace, home);
    auto* const update = std::get_if<FileUpdate>(&change.edit);
    if (update != nullptr && !update->move_to.empty()) {
      update->move_to = Anchored(update->move_to, workspace, home);
    }
  }
}

std::vector<std::string> PathsInPatch(std::string_view patch) {
  std::vector<std::string> paths;
  while (!patch.empty() && paths.size() < 2 * kMaxPatchFiles) {
    const std::string_view line = TakeLine(patch);
    for (const std::string_view header : {kAddHeader, kDeleteHeader, kUpdateHeader, kMoveHeader}) {
      const std::optional<std::string_view> path = After(header, line);
      if (path && !path->empty()) paths.emplace_back(*path);
    }
  }
  return paths;
}

}  // namespace paddock
