#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "engine/src/files/edit.h"
#include "engine/src/files/encoding.h"
#include "events/src/base/utf8.h"

namespace paddock {
namespace {

// Bounds the time of many hunks that each fit only loosely, in a very large file.
constexpr size_t kMostSearchedBytes = size_t{1} << 30U;

using Spelling = std::string_view (*)(std::string_view line);

std::string_view WithoutTrailingSpace(std::string_view line) {
  return line.substr(0, line.find_last_not_of(" \t\r\n") + 1);
}

// From the strictest to the loosest.
constexpr std::array<Spelling, 3> kSpellings = {WithoutEnding, WithoutTrailingSpace, Trim};

// A file's lines in one spelling, each between two newlines, so that a run of them is a substring.
class SpeltLines {
 public:
  SpeltLines(std::string_view file, Spelling spell) : spell_(spell) {
    while (!file.empty()) (text_ += spell_(TakeLine(file))) += '\n';
  }

  // The first line, counted from 0, at which `lines` stand. `from` never decreases.
  std::optional<size_t> Find(const std::vector<std::string_view>& lines, size_t from, bool at_end) {
    for (; line_ < from; ++line_) offset_ = text_.find('\n', offset_ + 1);
    std::string wanted = "\n";
    for (const std::string_view line : lines) (wanted += spell_(line)) += '\n';
    const size_t last = text_.size() - std::min(text_.size(), wanted.size());
    const size_t at = FindBytes(text_, wanted, at_end ? std::max(offset_, last) : offset_);
    if (at == kNowhere) return std::nullopt;
    return line_ + std::ranges::count(std::string_view(text_).substr(offset_, at - offset_), '\n');
  }

 private:
  Spelling spell_;
  std::string text_ = "\n";
  size_t line_ = 0;
  size_t offset_ = 0;  // Of the newline before that line.
};

class LineFinder {
 public:
  explicit LineFinder(std::string_view file) : file_(file) {}

  std::optional<size_t> Find(const std::vector<std::string_view>& lines, size_t from,
                             bool at_end = false) {
    for (size_t i = 0; i < kSpellings.size(); ++i) {
      if (i == spelt_.size()) spelt_.emplace_back(file_, kSpellings[i]);
      if (const auto found = spelt_[i].Find(lines, from, at_end)) return found;
      searched_ += file_.size();
    }
    return std::nullopt;
  }

  bool exhausted() const { return searched_ > kMostSearchedBytes; }

 private:
  std::string_view file_;
  std::vector<SpeltLines> spelt_;
  size_t searched_ = 0;
};

std::vector<std::string_view> OldLines(const Hunk& hunk) {
  std::vector<std::string_view> lines;
  for (const std::string_view line : hunk.lines) {
    if (!line.starts_with('+')) lines.push_back(line.substr(1));
  }
  return lines;
}

tl::unexpected<Error> HunkMisfit(std::string_view file, const Hunk& hunk) {
  const std::vector<std::string_view> lines = OldLines(hunk);
  LineFinder anywhere(file);
  std::string help;
  if (const auto elsewhere = lines.empty() ? std::nullopt : anywhere.Find(lines, 0)) {
    help = Cat(" Its lines are at line ", *elsewhere + 1, ", but hunks go in the file's order, ",
               "each after its @@ line", hunk.at_end ? ", and this one at the file's end." : ".");
  } else {
    for (size_t i = 0; i < lines.size() && help.empty() && !anywhere.exhausted(); ++i) {
      if (anywhere.Find({lines[i]}, 0)) continue;
      help = Cat(" The file has no line \"", Printable(MaskableHead(lines[i], 200)), "\".");
    }
    if (!IsUtf8(file)) help += " Its lines that are not UTF-8 cannot be matched; leave them out.";
  }
  return Fail(Code::kNoMatch, "the hunk at line ", hunk.line, " of the patch does not fit.", help,
              " Read the file again and copy its lines exactly.");
}

// Copies a file, every line of which has an ending, while hunks are applied to it.
class HunkApplier {
 public:
  explicit HunkApplier(std::string_view file) : file_(file) {}

  Status Apply(const Hunk& hunk) {
    const size_t start = TRY(Place(hunk));
    while (line_ < start && !rest_.empty()) bytes_ += Take();
    starts_.push_back(line_ + 1);
    for (const std::string_view line : hunk.lines) {
      if (line.starts_with(' ')) bytes_ += Take();
      if (line.starts_with('-')) Take();
      if (!line.starts_with('+')) continue;
      TRY(encoding_.CheckText(line));
      (bytes_ += line.substr(1)) += neighbour_.ends_with("\r\n") ? "\r\n" : "\n";
    }
    return {};
  }

  Edited Finish() && {
    return {std::move(bytes_ += rest_),
            Cat("applied ", Counted(starts_.size(), "hunk"),
                starts_.size() == 1 ? " at line " : " at lines ", Join(starts_))};
  }

 private:
  std::string_view Take() {
    ++line_;
    return neighbour_ = TakeLine(rest_);
  }

  Status CheckEffort() const {
    if (!finder_.exhausted()) return {};
    return Fail(Code::kLimitReached, "too many hunks fit only loosely; split the patch");
  }

  // The line at which the hunk starts. kNowhere stands for the end.
  Result<size_t> Place(const Hunk& hunk) {
    TRY(CheckEffort());
    const std::vector<std::string_view> old = OldLines(hunk);
    size_t from = line_;
    for (const std::string& anchor : hunk.anchors) {
      TRY(CheckEffort());
      const std::optional<size_t> found = finder_.Find({anchor}, from);
      // Hunks within one class or function may each name it.
      if (!found && !old.empty() && sought_.contains(anchor)) continue;
      if (!found) {
        return Fail(Code::kNoMatch, "the @@ line of the hunk at line ", hunk.line, " of the patch ",
                    "is not in the file", line_ > 0 ? " after the hunk before" : "",
                    ". Give a whole line of the file, or a bare @@.");
      }
      from = *found;
      sought_.insert(anchor);
    }
    if (old.empty()) return hunk.anchors.empty() || hunk.at_end ? kNowhere : from + 1;
    const std::optional<size_t> start = finder_.Find(old, from, hunk.at_end);
    if (!start) return HunkMisfit(file_, hunk);
    return *start;
  }

  const std::string_view file_;
  const EncodingGuard encoding_{file_};
  LineFinder finder_{file_};
  std::string_view rest_ = file_;
  size_t line_ = 0;  // The first of `rest_`.
  std::string_view neighbour_ = file_.substr(0, file_.find('\n') + 1);
  std::set<std::string_view> sought_;
  std::vector<size_t> starts_;
  std::string bytes_;
};

}  // namespace

Result<Edited> WithHunks(std::string_view old, const std::vector<Hunk>& hunks) {
  const std::string_view mark = old.starts_with(kByteOrderMark) ? kByteOrderMark : "";
  std::string file(old.substr(mark.size()));
  const bool unfinished = !file.empty() && !file.ends_with('\n');
  if (unfinished) {
    const bool crlf = std::string_view(file).substr(0, file.rfind('\n') + 1).ends_with("\r\n");
    file += crlf || file.ends_with('\r') ? "\r\n" : "\n";
  }
  HunkApplier applier(file);
  for (const Hunk& hunk : hunks) TRY(applier.Apply(hunk));
  Edited edited = std::move(applier).Finish();
  edited.bytes = Cat(mark, unfinished ? WithoutEnding(edited.bytes) : edited.bytes);
  if (edited.bytes.size() <= kMaxEditedBytes) return edited;
  return Fail(Code::kLimitReached, "the patched file would be larger than ", kMaxEditedBytes >> 20U,
              " MiB; use bash for it");
}

}  // namespace paddock
