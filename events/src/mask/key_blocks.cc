// Private keys in PEM, OpenSSH and PGP armour. Either end of a block may have been cut off.
#include <optional>
#include <utility>
#include <vector>

#include "events/src/base/strings.h"
#include "events/src/mask/scan.h"

namespace paddock::mask {
namespace {

// No armour has narrower lines than this.
constexpr size_t kKeyLineChars = 48;

struct KeyMarker {
  size_t start = 0;
  size_t end = 0;
  bool begins = false;
};

std::optional<KeyMarker> NextKeyMarker(std::string_view text, size_t from) {
  constexpr std::string_view kDashes = "-----";
  for (size_t at = text.find(kDashes, from); at != std::string_view::npos;
       at = text.find(kDashes, at + 1)) {
    const size_t start = at + kDashes.size();
    const size_t end =
        RunEnd(text, start, [](char c) { return IsUpper(c) || IsDigit(c) || c == ' '; });
    const std::string_view label = text.substr(start, end - start);
    const bool begins = label.starts_with("BEGIN ");
    if ((begins || label.starts_with("END ")) &&
        (label.ends_with("PRIVATE KEY") || label.ends_with("PRIVATE KEY BLOCK"))) {
      const size_t dashes = text.substr(end).starts_with(kDashes) ? kDashes.size() : 0;
      return KeyMarker{at, end + dashes, begins};
    }
  }
  return std::nullopt;
}

// Tells base64 from the name or the path of a program.
bool LooksEncoded(std::string_view run) {
  if (run.ends_with('=') && run.size() % 4 == 0) return true;
  const auto slashes = static_cast<size_t>(std::ranges::count(run, '/'));
  return run.size() >= 8 && slashes * 6 <= run.size() &&
         std::ranges::any_of(run, [](char c) { return IsUpper(c) || IsDigit(c); });
}

// The lines of `text`, which may also end in the two characters \n as they do in JSON.
std::vector<std::string_view> KeyLines(std::string_view text) {
  std::vector<std::string_view> lines;
  for (std::string_view line : Split(text, '\n')) {
    for (size_t end = line.find("\\n"); end != std::string_view::npos; end = line.find("\\n")) {
      lines.push_back(line.substr(0, end));
      line.remove_prefix(end + 2);
    }
    lines.push_back(line);
  }
  return lines;
}

// The key material on a line that holds nothing else but quotes, a diff's prefix or, in text, a
// line number. Empty for a blank line or an armour header; nothing if the line is no part of a key.
std::optional<std::string_view> KeyMaterial(std::string_view line, Content content) {
  if (line.ends_with("\\r")) line.remove_suffix(2);
  line = line.substr(0, line.find_last_not_of(" \t\r\"',\\") + 1);
  const std::string_view bare = line.substr(std::min(line.find_first_not_of(" \t+-"), line.size()));
  if (bare.empty() || bare.starts_with("Proc-Type:") || bare.starts_with("DEK-Info:")) return "";
  size_t start = line.find_last_not_of('=') + 1;
  while (start > 0 && IsBase64(line[start - 1])) --start;
  if (start == 0 && line.front() == '+') start = 1;
  const std::string_view run = line.substr(start);
  const std::string_view margin = content == Content::kText ? " \t+-\"'#>|:0123456789" : " \t+-\"'";
  // A search puts a path and a number first, and a log its source.
  const std::string_view lead = Trim(line.substr(0, start));
  const bool placed = content == Content::kText &&
                      (lead.ends_with('|') || (lead.size() >= 2 && IsAnyOf(lead.back(), ":-") &&
                                               IsDigit(lead[lead.size() - 2])));
  if ((!placed && line.find_first_not_of(margin) < start) || !LooksEncoded(run)) return {};
  // Beside a marker that anyone can type, a short word could be a command.
  const bool word = run.size() < kKeyLineChars && !run.ends_with('=') && !LooksRandom(run);
  return word && content != Content::kText ? std::nullopt : std::optional(run);
}

using KeyParts = std::vector<std::string_view>;

// Wherever it stands, a run as long and as mixed as a line of a key is taken for one.
void AddLongRuns(std::string_view line, KeyParts& parts) {
  for (size_t start = line.starts_with('+') ? 1 : 0; start < line.size();) {
    const size_t end = RunEnd(line, RunEnd(line, start, IsBase64), [](char c) { return c == '='; });
    const std::string_view run = line.substr(start, end - start);
    if (run.size() >= kKeyLineChars && std::ranges::any_of(run, IsUpper) && LooksEncoded(run)) {
      parts.push_back(run);
    }
    start = std::max(end, start + 1);
  }
}

// Whether what stands between two markers is a key, and not prose or code that mentions them.
bool IsKeyBody(std::string_view body) {
  KeyParts runs;
  AddLongRuns(body, runs);
  const auto is_one_word = [](std::string_view line) {
    line = Trim(line);
    line.remove_prefix(std::min(line.find_first_not_of(" \t+-0123456789"), line.size()));
    return line.find_first_of(" (") == std::string_view::npos;
  };
  return !runs.empty() ||
         (std::ranges::any_of(body, IsAlnum) && std::ranges::all_of(KeyLines(body), is_one_word));
}

// `body` is what follows a BEGIN marker, or precedes an END marker, or both.
void AddKeyBody(std::string_view body, bool begun, bool ended, Content content, KeyParts& parts) {
  if (begun && ended && content == Content::kText && IsKeyBody(body)) {
    return parts.push_back(Trim(body));
  }
  const std::vector<std::string_view> lines = KeyLines(body);
  size_t head = 0;
  size_t tail = lines.size();
  while (begun && head < tail && KeyMaterial(lines[head], content)) ++head;
  while (ended && head < tail && KeyMaterial(lines[tail - 1], content)) --tail;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (i < head || i >= tail) {
      parts.push_back(KeyMaterial(lines[i], content).value_or(""));
    } else {
      AddLongRuns(lines[i], parts);
    }
  }
}

// The middle of a key, as a ranged read gives it, has no marker. It is told by two or more lines
// of armour's width together, unless they belong to something public such as a certificate.
void AddUnmarkedKey(std::string_view text, KeyParts& parts) {
  std::string_view held;  // The first line of a run, until a second one follows.
  bool in_run = false;
  bool is_public = false;
  for (const std::string_view line : Split(text, '\n')) {
    const std::string_view material = KeyMaterial(line, Content::kText).value_or("");
    const bool full = (material.size() == 64 || material.size() == 70) &&
                      std::ranges::any_of(material, IsUpper) &&
                      std::ranges::any_of(material, IsLower);
    if (in_run && material.empty()) is_public = false;  // It ended, or its end was cut away.
    if (Holds(line, "-----")) is_public = Holds(line, "-----BEGIN ");
    if (!is_public && in_run && !material.empty() && (full || held.empty())) {
      parts.insert(parts.end(), {std::exchange(held, {}), material});
    } else {
      held = material;
    }
    in_run = full;
  }
}

}  // namespace

void FindKeyBlocks(std::string_view text, Content content, Spans& found) {
  KeyParts parts;
  for (std::optional<KeyMarker> last = KeyMarker{}; last;) {
    const std::optional<KeyMarker> next = NextKeyMarker(text, last->end);
    const bool ended = next && !next->begins;
    const std::string_view between = Span{last->end, next ? next->start : text.size()}.In(text);
    if (last->begins || ended) {
      AddKeyBody(between, last->begins, ended, content, parts);
    } else {
      AddUnmarkedKey(between, parts);
    }
    last = next;
  }
  for (const std::string_view part : parts) found.push_back(SpanOf(part, text, /*by_form=*/true));
}

}  // namespace paddock::mask
