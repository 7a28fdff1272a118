#include "engine/src/files/edit.h"

#include <algorithm>
#include <vector>

#include "engine/src/files/encoding.h"
#include "events/src/base/utf8.h"

namespace paddock {
namespace {

bool IsCrlfAt(std::string_view text, size_t i) {
  return i + 1 < text.size() && text[i] == '\r' && text[i + 1] == '\n';
}

std::string WithLf(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  size_t from = 0;
  for (size_t at = 0; (at = FindBytes(text, "\r\n", from)) != kNowhere; from = at + 1) {
    plain += text.substr(from, at - from);
  }
  return plain += text.substr(from);
}

size_t LineOf(std::string_view text, size_t position) {
  return 1 + std::ranges::count(text.substr(0, position), '\n');
}

// Copies a file while parts of it are replaced. Positions are in the text that was searched.
class Splicer {
 public:
  // `folded`: whether each CRLF was one character in that text.
  Splicer(std::string_view old, bool folded) : old_(old), folded_(folded) {}

  void Replace(size_t position, size_t length, std::string_view text) {
    bytes_ += Take(position - position_);
    size_t like = offset_;  // The nth new line ends as the nth replaced one did.
    Take(length);
    char previous = '\0';
    for (const char c : text) {
      if (c == '\n' && folded_) {
        if (EndsWithCrlf(like) && previous != '\r') bytes_ += '\r';
        if (line_end_ < offset_) like = line_end_ + 1;
      }
      bytes_ += previous = c;
    }
  }

  size_t size() const { return bytes_.size() + old_.size() - offset_; }
  std::string Finish() && { return std::move(bytes_ += old_.substr(offset_)); }

 private:
  std::string_view Take(size_t length) {
    const size_t start = offset_;
    position_ += length;
    if (!folded_) return old_.substr(start, (offset_ += length) - start);
    for (; length > 0; --length) offset_ += IsCrlfAt(old_, offset_) ? 2 : 1;
    return old_.substr(start, offset_ - start);
  }

  // How the line at `offset` ends, or else the last line that does. `offset` never decreases.
  bool EndsWithCrlf(size_t offset) {
    if (offset > line_end_ || !line_known_) {
      line_known_ = true;
      line_end_ = old_.find('\n', offset);
      const size_t model = line_end_ == kNowhere ? old_.rfind('\n') : line_end_;
      crlf_ = model != kNowhere && model > 0 && old_[model - 1] == '\r';
    }
    return crlf_;
  }

  std::string_view old_;
  bool folded_;
  std::string bytes_;
  size_t offset_ = 0;    // In `old_`.
  size_t position_ = 0;  // The same point in the text that was searched.
  bool line_known_ = false;
  size_t line_end_ = 0;
  bool crlf_ = false;
};

tl::unexpected<Error> NoMatch(std::string_view text, std::string_view wanted,
                              std::string_view replacement) {
  const auto without_blanks = [](std::string_view view) {
    std::string squeezed(view);
    std::erase_if(squeezed, [](char c) { return c == ' ' || c == '\t' || c == '\r'; });
    return squeezed;
  };
  const std::string loose_text = without_blanks(text);
  const std::string loose_wanted = without_blanks(Trim(wanted));
  const auto find = [](std::string_view in, std::string_view what) {
    return what.empty() ? kNowhere : FindBytes(in, what);
  };
  const std::string_view first_line = Trim(Trim(wanted).substr(0, Trim(wanted).find('\n')));
  std::string help;
  if (const size_t loose = find(loose_text, loose_wanted); loose != kNowhere) {
    help = Cat(" The text at line ", LineOf(loose_text, loose), " differs only in white space.");
  } else if (wanted.find("\ufffd") != kNowhere && !IsUtf8(text)) {
    help = " The file has bytes that are not UTF-8, which \ufffd does not match; leave them out.";
  } else if (const size_t done = find(text, Trim(replacement)); done != kNowhere) {
    help = Cat(" new_string is at line ", LineOf(text, done), ", so the change may be made.");
  } else if (const size_t start = find(text, first_line); start != kNowhere) {
    help = Cat(" Its first line is at line ", LineOf(text, start), ", but what follows differs.");
  }
  return Fail(Code::kNoMatch, "old_string was not found.", help,
              " Read the file again and copy the text exactly, without the line numbers.");
}

// Matches that overlap count too: either could be the one meant.
Status CheckUnique(std::string_view text, std::string_view wanted, size_t first) {
  constexpr size_t kMostNamed = 10;
  std::vector<size_t> lines;
  size_t at = first;
  for (; at != kNowhere && lines.size() < kMostNamed; at = FindBytes(text, wanted, at + 1)) {
    lines.push_back(LineOf(text, at));
  }
  if (lines.size() == 1) return {};
  return Fail(Code::kAmbiguousMatch, "old_string occurs ", at == kNowhere ? "" : "more than ",
              lines.size(), " times, at lines ", Join(lines), at == kNowhere ? "" : " and later",
              ". Add surrounding lines to make it unique, or set replace_all to true.");
}

// Replaces `wanted` where it occurs in `text`, which is `old` or else `old` with CRLF folded.
Result<Edited> ReplaceIn(std::string_view old, std::string_view text, std::string_view wanted,
                         const FilePatch& patch) {
  std::string_view replacement = patch.new_string;
  const size_t first = FindBytes(text, wanted);
  if (first == kNowhere) return NoMatch(text, wanted, replacement);
  if (!patch.replace_all) TRY(CheckUnique(text, wanted, first));

  // What both strings share is only context, and keeps its bytes.
  size_t head = 0;
  size_t tail = 0;
  if (!Contains(replacement, '\r')) {
    const size_t most = std::min(wanted.size(), replacement.size());
    while (head < most && wanted[head] == replacement[head]) ++head;
    while (head + tail < most && wanted.rbegin()[tail] == replacement.rbegin()[tail]) ++tail;
  }
  replacement = replacement.substr(head, replacement.size() - head - tail);

  const size_t removed = wanted.size() - head - tail;
  const EncodingGuard encoding(old);
  TRY(encoding.CheckText(wanted.substr(head, removed)));
  TRY(encoding.CheckText(replacement));

  Splicer splicer(old, text.size() != old.size());
  size_t count = 0;
  for (size_t at = first; at != kNowhere; at = FindBytes(text, wanted, at + wanted.size())) {
    TRY(encoding.CheckBoundary(text, at));
    TRY(encoding.CheckBoundary(text, at + head));
    splicer.Replace(at + head, removed, replacement);
    ++count;
    if (splicer.size() > kMaxEditedBytes) {
      return Fail(Code::kLimitReached, "the patched file would be larger than ",
                  kMaxEditedBytes >> 20U, " MiB; use bash for it");
    }
  }
  std::string remark = Cat("replaced ", Counted(count, "occurrence"),
                           count == 1 ? " at line " : " from line ", LineOf(text, first));
  return Edited{std::move(splicer).Finish(), std::move(remark)};
}

}  // namespace

Result<Edited> Rewritten(std::string_view old, std::string_view content) {
  if (content.size() > kMaxEditedBytes) {
    return Fail(Code::kLimitReached, "content is larger than ", kMaxEditedBytes >> 20U, " MiB");
  }
  TRY(EncodingGuard(old).CheckText(content));
  const size_t lines = std::ranges::count(old, '\n');
  const bool crlf = lines > 0 && WithLf(old).size() + lines == old.size() &&
                    Contains(content, '\n') && !Contains(content, '\r');
  const bool mark =
      old.starts_with(kByteOrderMark) && !content.starts_with(kByteOrderMark) && !content.empty();
  Edited edited;
  if (mark) edited.bytes = kByteOrderMark;
  for (const char c : content) {
    if (crlf && c == '\n') edited.bytes += '\r';
    edited.bytes += c;
  }
  std::vector<std::string_view> kept;
  if (mark) kept.emplace_back("byte-order mark");
  if (crlf) kept.emplace_back("CRLF line endings");
  if (!kept.empty()) edited.remark = Cat("kept its ", Join(kept, " and "));
  return edited;
}

Result<Edited> Patched(std::string_view old, const FilePatch& patch) {
  if (patch.old_string.empty()) {
    return Fail(Code::kInvalidArguments, "old_string is empty; use write_file for a whole file");
  }
  if (patch.old_string == patch.new_string) {
    return Fail(Code::kInvalidArguments, "old_string and new_string are the same");
  }
  if (Contains(patch.old_string, '\r') && FindBytes(old, patch.old_string) != kNowhere) {
    return ReplaceIn(old, old, patch.old_string, patch);
  }
  return ReplaceIn(old, WithLf(old), WithLf(patch.old_string), patch);
}

}  // namespace paddock
