// Secrets that are known by what stands before them: a name, a flag, a header or a URL's user.
#include "events/src/mask/scan.h"
#include "events/src/mask/secret_names.h"

namespace paddock::mask {
namespace {

constexpr std::string_view kSchemes = "basic bearer token digest negotiate bot apikey";
constexpr std::string_view kKeywords =
    "true false null none nil undefined yes no on off str string int bool await new";
// Programs that run one of their arguments, which may then follow what looks like a flag.
constexpr std::string_view kLaunchers =
    "env exec xargs sudo doas time timeout nice flock chroot stdbuf watch find parallel";
constexpr std::string_view kClients = "curl mysql mysqldump mariadb sshpass login machine";

bool IsVisible(char c) { return static_cast<unsigned char>(c) > ' ' && c != '\x7f'; }
bool IsPlain(char c) { return IsVisible(c) && !IsAnyOf(c, "\"'`$\\;&|<>(){}[]*?"); }
bool IsQuote(char c) { return c == '"' || c == '\''; }

bool LooksGenerated(std::string_view value) {
  return value.size() >= 20 || (value.size() >= 8 && std::ranges::any_of(value, IsDigit));
}

class ValueScanner {
 public:
  ValueScanner(std::string_view text, Content content)
      : text_(text), code_(content == Content::kCode), copy_(text) {}

  std::string Run() && {
    while (at_ < text_.size()) {
      const char c = text_[at_];
      if (IsNameChar(c)) {
        const size_t start = at_;
        at_ = RunEnd(text_, start, IsNameChar);
        Word(start, Between(start, at_));
        line_begun_ = line_begun_ || c != '-';
        continue;
      }
      if (c == '\n') line_begun_ = false;
      const bool continued = at_ > 0 && text_[at_ - 1] == '\\';
      if (!continued && (c == '\n' || c == ';' || c == '|')) {
        client_ = {};
        launching_ = false;
      }
      ++at_;
    }
    return std::move(copy_).Finish();
  }

 private:
  // Where a value stands, which decides where it ends and what it may be mistaken for.
  enum class Place {
    kJoined,  // NAME=value
    kQuery,   // ?name=value
    kSpaced,  // name = value, --name value
    kLine,    // "name: value" at the start of a line
  };

  char At(size_t i) const { return i < text_.size() ? text_[i] : '\0'; }
  bool Has(size_t i, std::string_view what) const { return Between(i, i + what.size()) == what; }
  std::string_view Between(size_t start, size_t end) const {
    return text_.substr(std::min(start, text_.size()), end - start);
  }
  size_t SkipBlanks(size_t i) const { return RunEnd(text_, i, IsBlank); }

  void Hide(size_t start, size_t end) {
    copy_.Hide(Between(start, end));
    at_ = std::max(at_, end);
  }

  // Looks at the word that ends at the cursor.
  void Word(size_t start, std::string_view word) {
    if (Has(at_, "://")) return UrlPassword(at_ + 3);
    if (word.front() == '-' && Flag(start, word)) return;
    if (Assignment(start, word)) return;
    if (At(at_) == '>' && At(start - 1) == '<' && !code_ && IsSecretName(word)) return Element();
    if (!IsBlank(At(at_))) return;
    const bool in_netrc = word == "password" && client_ == "machine";
    if (in_netrc || IntroducesSecret(word)) {
      Value(SkipBlanks(at_), Place::kSpaced);
    } else if (IsListed(word, kClients)) {
      if (client_ != "machine") client_ = word;
    } else if (code_ && IsListed(word, kLaunchers)) {
      launching_ = true;
    }
  }

  // "Bearer VALUE" or "api_key VALUE". Prose has the same shape, so the value has to look the part.
  bool IntroducesSecret(std::string_view word) const {
    const bool bearer = IsListed(word, "bearer");
    if (!bearer && !IsAnyOf('_', word)) return false;
    const size_t start = SkipBlanks(at_);
    const std::string_view value = Between(start, RunEnd(text_, start, IsPlain));
    if (word == "Bearer" && value.size() >= 8) return !value.starts_with("auth");
    return LooksGenerated(value) && (bearer || (!IsAnyOf('=', value) && IsSecretName(word)));
  }

  bool Flag(size_t start, std::string_view flag) {
    const size_t next = At(at_) == '=' ? at_ + 1 : SkipBlanks(at_);
    if (client_ == "curl" && next > at_ && IsListed(flag, "-u --user --proxy-user")) {
      const size_t user = IsQuote(At(next)) ? next + 1 : next;
      const size_t colon = RunEnd(text_, user, [](char c) { return IsNameChar(c) || c == '@'; });
      if (At(colon) == ':' && IsPlain(At(colon + 1))) Value(colon + 1, Place::kJoined);
      return true;
    }
    if (flag.starts_with("-p") && (client_.starts_with("mysql") || client_ == "mariadb")) {
      Value(start + 2, Place::kJoined);
      return true;
    }
    if (!IsBlank(At(at_)) || IsAnyOf(At(next), "-=:")) return false;
    const bool secret = flag == "-p" ? client_ == "sshpass" || client_ == "login"
                                     : flag == "--pass" || IsSecretName(flag);
    if (secret) Value(next, Place::kSpaced);
    return secret;
  }

  bool Assignment(size_t start, std::string_view name) {
    size_t sign = At(at_) == '\\' && At(at_ + 1) == '"' ? at_ + 1 : at_;
    const bool quoted = IsQuote(At(sign));
    if (quoted) sign += At(sign + 1) == ']' ? 2 : 1;
    sign = SkipBlanks(sign);
    if (!IsAnyOf(At(sign), "=:") || Has(sign, "::") || Has(sign, "== ")) return false;
    const bool colon = At(sign) == ':';
    const char before = At(start - 1);
    // Neither "/etc/passwd: not found" nor "${TOKEN:?unset}" holds a value.
    if (colon && (before == '/' || (before == '{' && At(start - 2) == '$'))) return false;
    const bool query = !colon && (before == '?' || before == '&');
    const bool secret = IsSecretName(name) || (query && IsListed(name, "key sig signature auth")) ||
                        (!colon && IsListed(name, "pass --pass auth")) ||
                        (quoted && name == "auth") || (before == ';' && name == "Pwd");
    if (!secret) return false;

    const size_t after = sign + (Has(sign, "=>") || Has(sign, ":=") ? 2 : 1);
    if (sign == at_ && !colon && !IsBlank(At(after))) {
      if (At(sign + 1) != '>') Value(after, query ? Place::kQuery : Place::kJoined);
    } else if (sign > at_ || colon) {  // After "NAME= " comes a command, and no value.
      const bool whole_line = colon && !quoted && (!line_begun_ || IsListed(name, "cookie"));
      Value(SkipScheme(SkipBlanks(after)), whole_line ? Place::kLine : Place::kSpaced);
    }
    return true;
  }

  size_t SkipScheme(size_t start) const {
    const size_t end = RunEnd(text_, start, IsAlnum);
    const size_t gap = At(end) == '\\' ? end + 1 : end;
    return IsBlank(At(gap)) && IsListed(Between(start, end), kSchemes) ? SkipBlanks(gap) : start;
  }

  void Value(size_t start, Place place) {
    if (At(start) == '\\' && At(start + 1) == '"') return Quoted(start + 2, "\\\"");
    if (IsQuote(At(start))) return Quoted(start + 1, Between(start, start + 1));
    if (IsCode(start, place)) return;
    const size_t end = code_ ? RunEnd(text_, start, IsPlain) : TextValueEnd(start, place);
    const std::string_view value = Between(start, end);
    if (code_ && IsBlank(At(start - 1))) {
      // This is a word of its own to a shell, so it may be a program or a file to remove.
      if (value.starts_with('/') || value.starts_with('~') || value.starts_with('.')) return;
      if (launching_ && (!LooksGenerated(value) || IsAnyOf('/', value))) return;
    }
    // The path token=/../../bin/rm could name any program.
    const bool climbs = code_ && value.find("/../") != std::string_view::npos;
    Hide(climbs ? end : start, end);
  }

  // Whether what stands in place of a value is a reference, an expression or a structure.
  bool IsCode(size_t start, Place place) const {
    if (Has(start, kMasked)) return true;
    if (At(start) == '$' && (IsUpper(At(start + 1)) || IsAnyOf(At(start + 1), "({"))) return true;
    const size_t end = RunEnd(text_, start, IsNameChar);
    const std::string_view word = Between(start, end);
    if (IsListed(word, kKeywords) && !IsPlain(At(end) == ',' ? ' ' : At(end))) return true;
    const bool named = !word.empty() && std::ranges::none_of(word, IsDigit);
    if (IsAnyOf(At(end), "([") && (named || code_) && !Has(end, kMasked)) return true;
    if (place < Place::kSpaced) return false;
    if (word.empty()) return IsAnyOf(At(start), "{[(|>&*!<");
    return named && (IsAnyOf(At(end), ";)") || word.starts_with("self.") || Has(end, "::"));
  }

  size_t TextValueEnd(size_t start, Place place) const {
    size_t end = RunEnd(text_, start, [place](char c) {
      if (place == Place::kLine) return IsVisible(c) || IsBlank(c);
      return IsVisible(c) && !IsQuote(c) && (place != Place::kQuery || c != '&');
    });
    while (end > start && IsAnyOf(text_[end - 1], ",;)}\\ \t")) --end;
    return end;
  }

  void Quoted(size_t start, std::string_view quote) {
    start = SkipScheme(start);
    if (code_) {
      const size_t end = RunEnd(text_, start, IsPlain);
      if (Has(end, quote) && (!launching_ || LooksGenerated(Between(start, end)) ||
                              At(start - quote.size() - 1) == '=')) {
        Hide(start, end);
      }
      return;
    }
    if (Has(start, "${") || Has(start, "$(")) return;
    size_t end = start;
    while (end < text_.size() && !Has(end, quote) && text_[end] != '\n') {
      end += text_[end] == '\\' && IsAnyOf(At(end + 1), "\\\"") ? 2 : 1;
    }
    Hide(start, end);
  }

  // <password>value</password>
  void Element() {
    const size_t end = RunEnd(text_, at_ + 1, [](char c) { return c != '<' && c != '\n'; });
    if (Has(end, "</")) Hide(at_ + 1, end);
  }

  // `start` follows "://". A long user name without a password is a token.
  void UrlPassword(size_t start) {
    const size_t end = RunEnd(text_, start, [this](char c) {
      return c != '/' && (code_ ? IsPlain(c) : IsVisible(c) && !IsQuote(c));
    });
    const size_t host = Between(start, end).rfind('@');
    if (host == std::string_view::npos) return;
    const std::string_view user = Between(start, start + host);
    if (const size_t colon = user.find(':'); colon != std::string_view::npos) {
      Hide(start + colon + 1, start + host);
    } else if (user.size() >= 20 && std::ranges::any_of(user, IsDigit)) {
      Hide(start, start + host);
    }
  }

  std::string_view text_;
  bool code_;
  MaskedCopy copy_;
  size_t at_ = 0;
  bool line_begun_ = false;  // Whether a word came before on this line.
  bool launching_ = false;   // Whether one of kLaunchers came before in this command.
  std::string_view client_;  // The last of kClients in this command.
};

}  // namespace

std::string MaskNamedValues(std::string_view text, Content content) {
  return ValueScanner(text, content).Run();
}

}  // namespace paddock::mask
