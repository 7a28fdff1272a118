#include "engine/src/undo/file_diff.h"

#include <sys/stat.h>

#include "engine/src/files/diff.h"
#include "events/src/base/utf8.h"
#include "events/src/mask/mask.h"

namespace paddock {
namespace {

constexpr std::int64_t kLargestDiffedFile = std::int64_t{4} << 20U;

std::string Octal(unsigned value, int digits) {
  std::string text;
  while (digits-- > 0) text += static_cast<char>('0' + ((value >> (3U * digits)) & 7U));
  return text;
}

// As git quotes a name, which leaves only printable ASCII.
std::string NameInPatch(std::string_view side, std::string_view path) {
  std::string name(side);
  for (const unsigned char byte : path) {
    if (byte == '"' || byte == '\\') name += '\\';
    name += byte < ' ' || byte > '~' ? Cat('\\', Octal(byte, 3)) : Cat(static_cast<char>(byte));
  }
  const bool plain = name.size() == side.size() + path.size() && !Contains(path, ' ');
  return plain ? name : Cat('"', name, '"');
}

// Empty for what a patch does not know.
std::string_view ModeInPatch(const PathState& state) {
  if (state.kind == PathKind::kLink) return "120000";
  if (state.kind != PathKind::kFile) return {};
  return (state.mode & S_IXUSR) != 0 ? "100755" : "100644";
}

tl::unexpected<Error> NoRoomForDiff() {
  return Fail(Code::kLimitReached, "no room for more diffs; `paddock diff --path` gives this one");
}

// What no patch can say.
std::string NoteBesidePatch(const PathState& before, const PathState& after) {
  if (before.kind != after.kind)
    return IsDirectory(before) || IsDirectory(after) ? "directory" : "";
  const bool usual =
      (before.mode == 0644 && after.mode == 0755) || (before.mode == 0755 && after.mode == 0644);
  if (before.mode == after.mode || (usual && !IsDirectory(after))) return {};
  return Cat("mode ", Octal(before.mode, 4), " became ", Octal(after.mode, 4));
}

}  // namespace

FileDiff DiffMaker::Describe(const fs::path& workspace, const std::string& path,
                             const PathSpan& span) {
  FileDiff change{.path = InWorkspace(workspace, path),
                  .kind = KindOfChange(span.before, span.after),
                  .uncertain = span.uncertain || span.interleaved};
  if (!IsKept(span.before) || !IsKept(span.after) || span.opaque) {
    change.note = "not kept: " + WhyNotKept(IsKept(span.before) ? span.after : span.before);
    return change;
  }
  Result<std::string> patch = Patch(path, span.before, span.after);
  if (!patch) {
    change.note = std::move(patch.error().message);
    return change;
  }
  change.diff = options_.masked ? Mask(MaskAs::kChange, *patch) : *std::move(patch);
  change.note = NoteBesidePatch(span.before, span.after);
  options_.max_bytes -= std::ssize(change.diff);
  return change;
}

std::vector<FileDiff> DiffMaker::Describe(const fs::path& workspace, const NetChanges& net) {
  std::vector<FileDiff> changes;
  for (const auto& [path, span] : net.paths()) {
    if (path.empty()) {
      changes.push_back({.path = workspace, .note = "the log keeps no paths"});
    } else if (span.changed()) {
      changes.push_back(Describe(workspace, path, span));
    }
  }
  return changes;
}

Result<std::string> DiffMaker::Patch(const std::string& path, const PathState& before,
                                     const PathState& after) const {
  const std::string_view old_mode = ModeInPatch(before);
  const std::string_view new_mode = ModeInPatch(after);
  if (!old_mode.empty() && !new_mode.empty() && before.kind != after.kind) {
    const PathState nothing{.kind = PathKind::kAbsent};
    const std::string removal = TRY(Patch(path, before, nothing));
    const std::string addition = TRY(Patch(path, nothing, after));
    return removal + addition;
  }
  if (old_mode == new_mode && before.digest == after.digest) return "";

  const std::string old_name = NameInPatch("a/", path);
  const std::string new_name = NameInPatch("b/", path);
  std::string patch = Cat("diff --git ", old_name, ' ', new_name, '\n');
  if (old_mode.empty()) {
    patch += Cat("new file mode ", new_mode, '\n');
  } else if (new_mode.empty()) {
    // Without git's name for an empty file, `patch` takes its removal for a reversed creation.
    patch += Cat("deleted file mode ", old_mode, '\n',
                 before.size == 0 ? "index e69de29..0000000\n" : "");
  } else if (old_mode != new_mode) {
    patch += Cat("old mode ", old_mode, "\nnew mode ", new_mode, '\n');
  } else if (after.kind == PathKind::kLink) {
    patch +=
        Cat("index ", before.digest.substr(0, 7), "..", after.digest.substr(0, 7), " 120000\n");
  }
  if (before.digest == after.digest) return patch;

  if (options_.max_bytes <= 0) return NoRoomForDiff();
  const std::string old_text = TRY(TextOf(before));
  const std::string new_text = TRY(TextOf(after));
  if (old_text == new_text) return patch;
  patch += Cat("--- ", old_mode.empty() ? "/dev/null" : old_name, "\n+++ ",
               new_mode.empty() ? "/dev/null" : new_name, '\n', DiffHunks(old_text, new_text));
  if (std::ssize(patch) <= options_.max_bytes) return patch;
  return NoRoomForDiff();
}

Result<std::string> DiffMaker::TextOf(const PathState& state) const {
  if (state.digest.empty()) return "";
  if (state.size > kLargestDiffedFile)
    return Fail(Code::kLimitReached, "too large for a diff, at ", state.size, " bytes");
  if (options_.contents == nullptr) return Fail(Code::kNotFound, options_.why_no_contents);
  Result<std::string> text = options_.contents->Load(state.digest, kLargestDiffedFile);
  if (!text && text.error().code == Code::kNotFound)
    return Fail(Code::kNotFound, "its content is no longer kept");
  if (!text || (IsUtf8(*text) && !Contains(*text, '\0'))) return text;
  return Fail(Code::kNotText, "binary, or not UTF-8");
}

}  // namespace paddock
