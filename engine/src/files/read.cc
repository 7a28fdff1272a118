#include <unistd.h>

#include <algorithm>
#include <array>

#include "engine/src/files/files.h"
#include "engine/src/files/look_alike.h"
#include "engine/src/files/text.h"
#include "engine/src/files/version.h"
#include "events/src/base/crypto.h"
#include "events/src/base/io.h"
#include "events/src/base/utf8.h"
#include "sandbox/src/fence/fence.h"

namespace paddock {
namespace {

constexpr std::int64_t kContextLinesForMask = 128;
constexpr size_t kMaxImageBytes = size_t{5} << 20U;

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

// Goes by the file's first bytes, as a model's provider does, and never by its name.
std::optional<std::string_view> MediaTypeOf(const Fd& file) {
  std::array<char, 512> buffer{};
  const ssize_t count = ::pread(file.get(), buffer.data(), buffer.size(), 0);
  const std::string_view start(buffer.data(), std::max<ssize_t>(count, 0));
  if (start.starts_with("\x89PNG\r\n\x1a\n")) return "image/png";
  if (start.starts_with("\xFF\xD8\xFF")) return "image/jpeg";
  // Text could start like the other two.
  const std::string_view whole = start.substr(0, start.size() - UnfinishedBytes(start));
  if (!Contains(start, '\0') && IsUtf8(whole)) return std::nullopt;
  if (start.starts_with("GIF87a") || start.starts_with("GIF89a")) return "image/gif";
  if (start.starts_with("RIFF") && start.find("WEBP", 8) == 8) return "image/webp";
  return std::nullopt;
}

Result<FileReport> ReadImage(const Fd& file, const Location& place, std::string_view media_type) {
  const std::string name = Printable(place.path.native());
  if (std::cmp_greater(place.status->st_size, kMaxImageBytes)) {
    return Fail(Code::kLimitReached, name, " is an image of more than ", kMaxImageBytes >> 20U,
                " MiB; make a smaller copy with bash, and read that");
  }
  const std::string bytes = TRY(ReadAll(file.get(), kMaxImageBytes));
  return FileReport{
      .notes = Cat(name, " is an image (", media_type, ", ", Counted(bytes.size(), "byte"), ")."),
      .images = {{std::string(media_type), Base64(bytes)}},
      .image_digests = {Sha256({bytes})}};
}

Result<FileReport> ReadLines(NumberedLines& reader, const ReadRequest& request,
                             const FileContext& context) {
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

Result<FileReport> ReadBehindFence(const ReadRequest& request, const FileContext& context) {
  if (request.offset < 1 || request.limit.value_or(1) < 1) {
    return Fail(Code::kInvalidArguments, "offset and limit must be at least 1");
  }
  const Fence fence = TRY(Fence::Create(context.confinement, context.state));
  const Location place = TRY(FindOrSuggest(fence, request.path));
  Fd file = TRY(OpenToRead(place));
  if (const auto media_type = MediaTypeOf(file)) return ReadImage(file, place, *media_type);

  // This comes first, so that a change during the read counts as one after it.
  const std::optional<std::string> digest = DigestOfFile(file);
  NumberedLines reader(std::move(file), place.path, context.stop);
  FileReport report = TRY(ReadLines(reader, request, context));
  if (digest) report.seen = {{place.path, *digest}};
  return report;
}

}  // namespace

FileReport ReadContent(const ReadRequest& request, const FileContext& context) {
  return ToReport(ReadBehindFence(request, context));
}

}  // namespace paddock
