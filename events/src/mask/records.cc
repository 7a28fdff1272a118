// Secrets that are known by the layout of lines: YAML's blocks, a Kubernetes Secret's data, and
// the fields of .pgpass and /etc/shadow.
#include <optional>
#include <utility>

#include "events/src/base/strings.h"
#include "events/src/mask/scan.h"
#include "events/src/mask/secret_names.h"

namespace paddock::mask {
namespace {

// `line` without the number that a reader puts first, the place that a search does, or the sign of
// a diff, which becomes part of the indentation.
std::string_view WithoutMargin(std::string_view line) {
  const size_t digits = RunEnd(line, 0, [](char c) { return c == ' '; });
  const size_t after = RunEnd(line, digits, IsDigit);
  if (after > digits && IsAnyOf(CharAt(line, after), "\t:-")) return line.substr(after + 1);
  const size_t word = RunEnd(line, 0, IsVisible);
  for (size_t at = 1; at < word; ++at) {
    if (line[at] != ':' && line[at] != '-') continue;
    const size_t end = RunEnd(line, at + 1, IsDigit);
    if (end > at + 1 && CharAt(line, end) == line[at]) return line.substr(end + 1);
  }
  return line;
}

std::string_view Unquoted(std::string_view value) {
  value = Trim(value);
  if (value.ends_with(',')) value.remove_suffix(1);
  const bool quoted = value.size() >= 2 && IsQuote(value.front()) && value.front() == value.back();
  return quoted ? value.substr(1, value.size() - 2) : value;
}

// A line of YAML, or of indented JSON.
struct MappingLine {
  size_t indent = 0;
  std::string_view content;
  std::string_view key;  // Empty unless the content is "key: value".
  std::string_view value;
};

MappingLine ReadMappingLine(std::string_view line) {
  line = WithoutMargin(line);
  MappingLine read;
  const bool sign =
      IsAnyOf(CharAt(line, 0), "+-") || line.starts_with("< ") || line.starts_with("> ");
  read.indent = RunEnd(line, sign ? 1 : 0, IsBlank);
  read.content = Trim(line.substr(read.indent));
  if (read.content.starts_with("- ")) {
    read.indent += 2;
    read.content.remove_prefix(2);
  }
  const std::string_view content = read.content;
  const size_t colon = RunEnd(content, 0, [](char c) { return IsNameChar(c) || IsQuote(c); });
  if (CharAt(content, colon) == ':' && !IsVisible(CharAt(content, colon + 1))) {
    read.key = Unquoted(content.substr(0, colon));
    read.value = Unquoted(content.substr(colon + 1));
  }
  return read;
}

bool OpensBlock(std::string_view value) {
  return value.size() <= 3 && (value.starts_with('|') || value.starts_with('>'));
}

bool LooksLikeBase64(std::string_view value) {
  const size_t end = RunEnd(value, 0, IsBase64);
  return end >= 6 && value.size() % 4 == 0 && value.find_first_not_of('=', end) == value.npos &&
         (end < value.size() || LooksRandom(value));
}

class MappingScanner {
 public:
  MappingScanner(std::string_view text, Spans& found) : text_(text), found_(found) {}

  void Add(const MappingLine& line) {
    if (line.content.empty()) return;
    for (std::optional<size_t>* parent : {&block_, &data_}) {
      if (*parent && line.indent <= **parent) parent->reset();
    }
    if (block_) return Hide(line.content);
    if (data_) {
      const std::string_view value = line.key.empty() ? line.content : line.value;
      if (!OpensBlock(value) && !value.starts_with("{{") && !value.starts_with("${")) {
        held_.push_back(value);
      }
      return;
    }
    if (line.content.starts_with('#')) return;
    if (line.key == "apiVersion" || line.content == "--" || line.content == "---") EndObject();
    if (line.key == "kind" && kind_.empty()) kind_ = line.value;
    const bool opens = line.value.empty() || line.value == "{";
    if (opens && (line.key == "data" || line.key == "stringData")) data_ = line.indent;
    const std::string_view name = line.key == "value" ? name_ : line.key;
    if (OpensBlock(line.value) && IsSecretName(name)) block_ = line.indent;
    name_ = line.key == "name" ? line.value : "";
  }

  // An object's kind may follow its data, or be cut off. Then the encoding has to tell.
  void EndObject() {
    for (const std::string_view value : std::exchange(held_, {})) {
      if (kind_ == "Secret" || (kind_.empty() && LooksLikeBase64(value))) Hide(value);
    }
    kind_ = {};
  }

 private:
  void Hide(std::string_view value) { found_.push_back(SpanOf(value, text_)); }

  std::string_view text_;
  Spans& found_;
  std::optional<size_t> block_;  // The indentation of the "secret: |" that this line is under.
  std::optional<size_t> data_;   // That of the "data:".
  std::string_view name_;        // What the last line gave as "name".
  std::string_view kind_;
  std::vector<std::string_view> held_;  // The values of this object's data.
};

// A Secret as JSON on one line, which is how kubectl also repeats it in an annotation.
void FindInCompactSecret(std::string_view line, std::string_view text, Spans& found) {
  if (!Holds(line, R"("kind":"Secret)") && !Holds(line, R"(\"kind\":\"Secret)")) return;
  bool in_data = false;
  std::string_view key;
  std::string_view gap;
  bool quoted = false;
  for (std::string_view piece : Split(line, '"')) {
    piece = piece.substr(0, piece.find_last_not_of('\\') + 1);
    quoted = !quoted && !piece.empty() && !IsAnyOf(piece.front(), ":,{}[]");
    if (!quoted) {
      gap = piece;
      if (gap == ":{") in_data = key == "data" || key == "stringData";
      if (gap.starts_with('}')) in_data = false;
    } else if (in_data && gap == ":") {
      found.push_back(SpanOf(piece, text));
    } else {
      key = piece;
    }
  }
}

// The password of host:port:database:user:password, or the hash of user:$id$salt$hash.
std::string_view PasswordField(std::string_view line) {
  line = Trim(line);
  line.remove_prefix(RunStart(line, line.size(), IsVisible));
  if (line.find(':') == std::string_view::npos) return {};
  const auto is_name = [](std::string_view field) {
    return field == "*" || (IsLetter(CharAt(field, 0)) && std::ranges::all_of(field, IsNameChar));
  };
  const auto is_hex = [](std::string_view field) {
    return field.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
  };
  const std::vector<std::string_view> fields = Split(line, ':');
  for (size_t i = 1; i < fields.size(); ++i) {
    const std::string_view field = fields[i];
    if (field.size() >= 26 && field.front() == '$' && std::ranges::count(field, '$') >= 3 &&
        RunEnd(field, 1, IsAlnum) == field.find('$', 1)) {
      return field;
    }
    const bool port = field == "*" || ((field.size() == 4 || field.size() == 5) &&
                                       std::ranges::all_of(field, IsDigit));
    if (!port || i + 3 >= fields.size() || fields[i + 3].empty()) continue;
    if (!is_name(fields[i + 1]) || !is_name(fields[i + 2])) continue;
    if (is_hex(fields[i + 1]) && is_hex(fields[i + 2])) continue;  // An IPv6 address.
    const std::string_view rest = line.substr(SpanOf(fields[i + 3], line).start);
    return rest.substr(0, RunStart(rest, rest.size(), IsQuote));
  }
  return {};
}

}  // namespace

void FindInRecords(std::string_view text, Spans& found) {
  MappingScanner mappings(text, found);
  for (const std::string_view line : Split(text, '\n')) {
    mappings.Add(ReadMappingLine(line));
    FindInCompactSecret(line, text, found);
    found.push_back(SpanOf(PasswordField(line), text));
    if (found.back().end == 0) found.pop_back();
  }
  mappings.EndObject();
}

}  // namespace paddock::mask
