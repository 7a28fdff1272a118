#include <unistd.h>

#include <algorithm>

#include "engine/src/files/files.h"
#include "engine/src/files/text.h"
#include "events/src/base/utf8.h"
#include "sandbox/src/fence/fence.h"

namespace paddock {
namespace {

constexpr std::int64_t kContextLinesForMask = 128;

// Goes through a text file in constant memory, however long its lines are.
class NumberedLines {
 public:
  NumberedLines(Fd file, fs::path path, std::stop_token stop)
      : file_(std::move(file)), path_(std::move(path)), stop_(std::move(stop)) {}

  // Whether there is another line.
  Result<bool> More() {
    while (unread_.empty()) {
      if (stop_.stop_requested()) return Fail(Code::kIoError, "the read was cancelled");
      const ssize_t count = ::read(file_.get(), buffer_.data(), buffer_.size());
      if (count == 0) return false;
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) return FailErrno(Code::kIoError, "cannot read the file");
      unread_ = {buffer_.data(), static_cast<size_t>(count)};
      if (std::exchange(at_start_, false)) {
        TRY(CheckNotWide(unread_, path_));
        if (unread_.starts_with(kByteOrderMark)) unread_.remove_prefix(kByteOrderMark.size());
      }
    }
    return true;
  }

  // Passes over the next line, and returns at most `keep` bytes of it, without its ending.
  Result<std::string> Next(size_t keep) {
    std::string line;
    while (TRY(More())) {
      const size_t end = unread_.find('\n');
      const std::string_view piece = unread_.substr(0, end);
      TRY(CheckNoNul(piece, path_));
      line += piece.substr(0, keep - line.size());
      unread_.remove_prefix(piece.size());
      if (end == std::string_view::npos) continue;
      unread_.remove_prefix(1);
      if (line.ends_with('\r')) line.pop_back();
      break;
    }
    return line;
  }

 private:
  Fd file_;
  fs::path path_;
  std::stop_token stop_;
  std::string buffer_ = std::string(size_t{1} << 16U, '\0');
  std::string_view unread_;
  bool at_start_ = true;
};

size_t CharsIn(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xc0U) != 0x80U; });
}

// Shows lines from where `reader` is, which is at the request's offset.
Result<FileReport> ShowLines(NumberedLines& reader, const ReadRequest& request, size_t room) {
  FileReport report;
  bool invalid_bytes = false;
  bool line_left_over = false;
  std::int64_t number = request.offset;
  for (; room > 0 && number - request.offset != request.limit && TRY(reader.More()); ++number) {
    const std::string bytes = TRY(reader.Next(4 * room));
    std::string line = Cat(number, "\t", ToUtf8(bytes), "\n");
    const size_t chars = CharsIn(line);
    line_left_over = chars > room && number > request.offset;
    if (line_left_over) break;
    invalid_bytes = invalid_bytes || !IsUtf8(FirstChars(bytes, room));
    if (chars > room) {
      line = Cat(MaskableHead(line, room - 1), "\n");
      report.truncated = true;
      AddNote(report, Cat("Line ", number, " is too long and was cut; use bash for the rest."));
    }
    report.content += line;
    room -= std::min(room, chars);
  }
  if (invalid_bytes) {
    AddNote(report, "Bytes that are not UTF-8 are shown as \ufffd; patch cannot match them.");
  }
  if (line_left_over || TRY(reader.More())) {
    report.truncated = true;
    AddNote(report, Cat("More lines follow; continue with offset=", number, "."));
  }
  return report;
}

Result<FileReport> ReadBehindFence(const ReadRequest& request, const FileContext& context) {
  if (request.offset < 1 || request.limit.value_or(1) < 1) {
    return Fail(Code::kInvalidArguments, "offset and limit must be at least 1");
  }
  const Fence fence = TRY(Fence::Create(context.confinement, context.state));
  const Location place = TRY(fence.Find(request.path));
  Fd file = TRY(OpenToRead(place));
  NumberedLines reader(std::move(file), place.path, context.stop);

  std::int64_t passed = 0;
  MaskContext before;
  for (; passed + 1 < request.offset && TRY(reader.More()); ++passed) {
    const bool near = request.offset - passed <= kContextLinesForMask;
    const std::string line = TRY(reader.Next(near ? kMaskContextBytes : 0));
    if (near) before.Pass(Cat(passed + 1, "\t", line, "\n"));
  }
  if (TRY(reader.More())) {
    FileReport report = TRY(ShowLines(reader, request, context.output_chars));
    report.context = std::move(before);
    return report;
  }
  if (passed == 0) return FileReport{.notes = "The file is empty."};
  return FileReport{.notes = Cat("Offset ", request.offset, " is past the end: the file has ",
                                 Counted(passed, "line"), ".")};
}

}  // namespace

FileReport ReadLines(const ReadRequest& request, const FileContext& context) {
  return ToReport(ReadBehindFence(request, context));
}

}  // namespace paddock
