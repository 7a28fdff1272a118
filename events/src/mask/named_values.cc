// Secrets that are known by what stands before them: a name, a flag, a header or a URL's user.
#include "events/src/mask/scan.h"
#include "events/src/mask/secret_names.h"
#include "events/src/mask/values.h"

namespace paddock::mask {
namespace {

// Words that give a meaning to a short flag or a common word later in their command.
constexpr std::string_view kClients =
    "curl mysql mysqldump mysqladmin mariadb sshpass login mongo mongosh redis-cli sqlcmd "
    "ldapsearch openssl identified";

// Whether `flag` takes a password when it is given to `client`.
bool IsPasswordFlag(std::string_view flag, std::string_view client) {
  if (flag == "-p") return IsListed(client, "sshpass login mongo mongosh");
  return (flag == "-a" && client == "redis-cli") || (flag == "-P" && client == "sqlcmd") ||
         (flag == "-w" && client == "ldapsearch") || IsListed(flag, "--pass -storepass -keypass") ||
         IsSecretName(flag);
}

// Where a URL's user and password end in `authority`, or npos. Clients differ on an unescaped "@",
// "#" or "?" in a password, so this is the earliest place at which any of them finds a host.
size_t EndOfUserForEveryClient(std::string_view authority) {
  constexpr size_t kNone = std::string_view::npos;
  const size_t colon = authority.find(':');
  // A user's name may be an e-mail address, and stays in sight before a password.
  const size_t after_password = authority.find('@', colon);
  const size_t at = after_password != kNone ? after_password : authority.find('@');
  const size_t tail = authority.find_first_of("#?");
  if (tail >= at) return at;
  const bool host_first = colon > tail || RunEnd(authority, colon + 1, IsDigit) == tail;
  return host_first ? kNone : at;
}

class NameScanner {
 public:
  NameScanner(std::string_view text, Content content, Spans& found)
      : text_(text), content_(content), values_(text, content), found_(found) {}

  void Run() {
    while (at_ < text_.size()) {
      const char c = text_[at_];
      if (IsNameChar(c)) {
        // The letter of an escape such as \n is not part of the word that follows it.
        const bool escaped = At(at_ - 1) == '\\' && IsAnyOf(c, "nt") && IsUpper(At(at_ + 1));
        const size_t start = escaped ? at_ + 1 : at_;
        at_ = RunEnd(text_, start, IsNameChar);
        Word(start, Between(start, at_));
        continue;
      }
      if ((c == '\n' || c == ';' || c == '|') && At(at_ - 1) != '\\') client_ = {};
      if (c == '@' && Has(at_ + 1, "tcp(")) DataSourcePassword();
      ++at_;
    }
  }

 private:
  // How far a value may stand from the line or field that named it.
  static constexpr size_t kReach = 300;

  char At(size_t i) const { return CharAt(text_, i); }
  bool Has(size_t i, std::string_view what) const { return HasAt(text_, i, what); }
  std::string_view Between(size_t start, size_t end) const {
    return text_.substr(std::min(start, text_.size()), end - start);
  }
  size_t SkipBlanks(size_t i) const { return RunEnd(text_, i, IsBlank); }
  size_t SkipQuote(size_t i) const { return i + QuoteAt(text_, i).size(); }

  void Hide(Span value) {
    if (value.start >= value.end) return;
    found_.push_back(value);
    at_ = std::max(at_, value.end);
  }
  void HideValue(size_t start, Setting place) { Hide(values_.At(start, place)); }

  // Looks at the word that ends at the cursor.
  void Word(size_t start, std::string_view word) {
    if (Has(at_, "://")) return UrlPassword(at_ + 3);
    if (word.front() == '-' && Flag(start, word)) return;
    // The sign of a diff's removed line is no part of the name.
    if (word.size() > 1 && word[0] == '-' && word[1] != '-' && At(start - 1) == '\n') {
      ++start;
      word.remove_prefix(1);
    }
    if (PairedField(start, word) || Assignment(start, word) || Call(start, word)) return;
    if (At(at_) == '>' && At(start - 1) == '<' && IsSecretName(word)) return Element(at_ + 1);
    if (!IsBlank(At(at_))) return;
    if (word == "machine" || word == "login") netrc_until_ = at_ + kReach;
    if (IsListed(word, kClients)) {
      client_ = word;
    } else {
      AfterBlank(start, word);
    }
  }

  // "Bearer VALUE" or "api_key VALUE". Prose has the same shape, so the value has to look the part.
  void AfterBlank(size_t start, std::string_view word) {
    size_t next = SkipBlanks(at_);
    if (Has(next, "is ") || Has(next, "is: ")) next = SkipBlanks(next + 3);
    const bool quoted = SkipQuote(next) > next;
    const size_t end = RunEnd(text_, SkipQuote(next), IsVisible);
    const std::string_view value = Between(SkipQuote(next), end);
    const bool ends_line = !IsVisible(At(SkipBlanks(end)));
    bool secret = false;
    if (word == "Bearer" || word == "bearer" || word == "BEARER") {
      secret = LooksGenerated(value) || (word == "Bearer" && value.size() >= 16);
    } else if (word == "password" && start < netrc_until_) {
      secret = ends_line || Has(SkipBlanks(end), "login ") || Has(SkipBlanks(end), "machine ") ||
               LooksGenerated(value);
    } else if (quoted && (word == "PASSWORD" || IsListed(word, "by"))) {
      secret = word == "PASSWORD" || IsListed(client_, "identified");  // SQL.
    } else if (LooksGenerated(value) && IsSecretName(word)) {
      const bool compound = IsAnyOf('_', word) || IsListed(word, "password requirepass masterauth");
      secret = compound ? !IsAnyOf('=', value.substr(0, value.find_last_not_of('=')))
                        : value.size() >= 16 && LooksRandom(value) && !IsAnyOf('/', value);
    }
    if (secret) HideValue(next, Setting::kWord);
  }

  bool Flag(size_t start, std::string_view flag) {
    const size_t next = At(at_) == '=' ? at_ + 1 : SkipBlanks(at_);
    if (client_ == "curl" && next > at_ && IsListed(flag, "-u --user --proxy-user")) {
      const size_t colon =
          RunEnd(text_, SkipQuote(next), [](char c) { return IsNameChar(c) || c == '@'; });
      if (At(colon) == ':' && IsPlain(At(colon + 1))) HideValue(colon + 1, Setting::kJoined);
      return true;
    }
    if (flag.starts_with("-p") && (client_.starts_with("mysql") || client_ == "mariadb")) {
      HideValue(start + 2, Setting::kJoined);
      return true;
    }
    if (!IsBlank(At(at_)) || IsAnyOf(At(next), "-=:") || !IsPasswordFlag(flag, client_)) {
      return false;
    }
    HideValue(next, Setting::kWord);
    return true;
  }

  // Where the value starts in `word: value`, `word="value"` or `<word>value`, or 0.
  size_t FieldValue(size_t start) const {
    const size_t sign = SkipBlanks(SkipQuote(at_));
    const bool element = At(start - 1) == '<' && At(at_) == '>';
    return element || IsAnyOf(At(sign), "=:") ? SkipBlanks(sign + 1) : 0;
  }

  // One field holds a secret's name and the next its value, as in a container's environment, in
  // XML's properties and in Terraform's variables.
  bool PairedField(size_t start, std::string_view word) {
    if (start < paired_until_ && IsListed(word, "value default parametervalue")) {
      const size_t value = FieldValue(start);
      if (value == 0) return false;
      if (!StartsRemovedLine(start)) paired_until_ = 0;  // Else the new value follows.
      At(at_) == '>' ? Element(value) : HideValue(value, Setting::kPaired);
      return true;
    }
    const size_t field = word == "variable" ? SkipBlanks(at_) : FieldValue(start);
    if (field == 0 || !IsListed(word, "name key variable parameterkey")) return false;
    const size_t end = RunEnd(text_, SkipQuote(field), IsNameChar);
    const bool secret = IsSecretName(Between(SkipQuote(field), end));
    paired_until_ = secret ? end + kReach : 0;
    if (secret && IsQuote(At(end)) && At(end + 1) == '>') Element(end + 2);
    return false;
  }

  // define('DB_PASSWORD', 'value') and setPassword("value").
  bool Call(size_t start, std::string_view word) {
    const bool argument = IsQuote(At(start - 1)) && IsQuote(At(at_)) && At(at_ + 1) == ',' &&
                          At(RunStart(text_, start - 1, IsBlank) - 1) == '(';
    if (!argument && At(at_) != '(') return false;
    const size_t next = SkipBlanks(at_ + (argument ? 2 : 1));
    if (!IsQuote(At(next)) || !IsSecretName(word)) return false;
    const Span value = values_.At(next, Setting::kSpaced);
    const bool constant = argument && std::ranges::none_of(word, IsLower);
    if (LooksGenerated(value.In(text_)) || (constant && !IsSecretName(value.In(text_))))
      Hide(value);
    return true;
  }

  bool Assignment(size_t start, std::string_view name) {
    size_t sign = SkipQuote(at_);
    const bool quoted = sign > at_;
    if (quoted && At(sign) == ']') ++sign;
    sign = SkipBlanks(sign);
    if (Has(sign, "?=")) ++sign;  // Make's default.
    if (!IsAnyOf(At(sign), "=:") || Has(sign, "::") || Has(sign, "== ")) return false;
    const bool colon = At(sign) == ':';
    const char before = At(start - 1);
    // Neither "/etc/passwd: not found" nor "${TOKEN:?unset}" holds a value.
    if (colon && before == '{' && At(start - 2) == '$') return DefaultValue(name, sign + 1);
    if (colon && before == '/') return false;
    const size_t after = sign + (Has(sign, "=>") || Has(sign, ":=") ? 2 : 1);
    if (before == '\\' && name.starts_with("u0026")) name.remove_prefix(5);  // JSON's "&".
    const bool query = !colon && (IsAnyOf(before, "?&\\") || Has(start - 5, "&amp;"));
    if (!IsSecretName(name) && !(query && IsSecretParameter(name, Between(after, after + 24))) &&
        !(IsListed(name, "pass --pass auth") && (!colon || quoted || client_ == "openssl")) &&
        !(before == ';' && IsListed(name, "pwd"))) {
      return false;
    }
    if (sign == at_ && !colon && !IsBlank(At(after))) {
      if (At(sign + 1) != '>') HideValue(after, query ? Setting::kQuery : Setting::kJoined);
    } else if (sign > at_ || colon) {  // After "NAME= " comes a command, and no value.
      const size_t value = SkipBlanks(after);
      const size_t literal = colon ? AfterType(value) : value;
      if (literal > value) {
        HideValue(literal, Setting::kSpaced);
        return true;
      }
      const bool line = colon && !quoted && (StartsLine(start) || IsListed(name, "cookie"));
      HideValue(AfterAnchor(value), line ? Setting::kLine : Setting::kSpaced);
    }
    return true;
  }

  // ${NAME:-value} and ${NAME:=value}, where `start` follows the colon. In code it is expanded.
  bool DefaultValue(std::string_view name, size_t start) {
    if (content_ != Content::kText || !IsAnyOf(At(start), "-=") || !IsSecretName(name))
      return false;
    start = SkipQuote(start + 1);
    if (IsReference(text_, start) || HasAt(text_, start, kMasked)) return false;
    Hide({start,
          RunEnd(text_, start, [](char c) { return IsVisible(c) && !IsQuote(c) && c != '}'; })});
    return true;
  }

  // Where the string starts in `name: type = "value"`, given the type's start. Otherwise `start`.
  size_t AfterType(size_t start) const {
    constexpr size_t kLongestType = 40;
    const std::string_view ahead = Between(start, start + kLongestType);
    const size_t sign =
        RunEnd(ahead, 0, [](char c) { return IsIdentifierChar(c) || IsAnyOf(c, " .&|?[]"); });
    const bool typed =
        sign > 0 && HasAt(ahead, sign - 1, " = ") && !Holds(ahead.substr(0, sign), kMasked);
    return typed && SkipQuote(start + sign + 2) > start + sign + 2 ? start + sign + 2 : start;
  }

  // Where the value starts in YAML's `name: &anchor value`.
  size_t AfterAnchor(size_t start) const {
    if (content_ == Content::kCode || At(start) != '&' || !IsLetter(At(start + 1))) return start;
    const size_t end = RunEnd(text_, start + 1, IsNameChar);
    return At(end) == ' ' ? SkipBlanks(end) : start;
  }

  bool StartsRemovedLine(size_t start) const {
    const size_t margin = RunStart(text_, start, [](char c) { return IsAnyOf(c, " \t\"<"); });
    return At(margin - 1) == '-' && At(margin - 2) == '\n';
  }

  // Whether only indentation, a line's number or a sign stands before `start` on its line.
  bool StartsLine(size_t start) const {
    const size_t margin =
        RunStart(text_, start, [](char c) { return IsDigit(c) || IsAnyOf(c, " \t+-<>:"); });
    return margin == 0 || At(margin - 1) == '\n' || (At(margin) == ':' && IsDigit(At(margin + 1)));
  }

  // `start` follows a tag, as in <password>value</password>.
  void Element(size_t start) {
    const bool cdata = Has(start, "<![CDATA[");
    if (cdata) start += 9;
    const size_t end =
        RunEnd(text_, start, [&](char c) { return c != '<' && c != '\n' && (cdata || c != '>'); });
    const bool closed = Has(end, "</") || (At(end) == '<' && end + 1 == text_.size());
    if (!closed || Has(start, "${")) return;
    Hide({start, cdata && Between(start, end).ends_with("]]>") ? end - 3 : end});
  }

  // `start` follows "://". A long user name without a password is a token.
  void UrlPassword(size_t start) {
    const size_t end = RunEnd(text_, start, [this](char c) {
      return c != '/' && (content_ == Content::kCode ? IsPlain(c) : IsVisible(c) && !IsQuote(c));
    });
    const std::string_view authority = Between(start, end);
    const size_t host =
        content_ == Content::kCode ? EndOfUserForEveryClient(authority) : authority.rfind('@');
    if (host == std::string_view::npos) return;
    const std::string_view user = Between(start, start + host);
    if (const size_t colon = user.find(':'); colon != std::string_view::npos) {
      if (!IsReference(text_, start + colon + 1)) Hide({start + colon + 1, start + host});
    } else if (user.size() >= 20 && std::ranges::any_of(user, IsDigit)) {
      Hide({start, start + host});
    }
  }

  // The cursor is at the "@" of user:password@tcp(host).
  void DataSourcePassword() {
    const size_t start = RunStart(text_, at_, [](char c) { return IsPlain(c) && c != ':'; });
    if (At(start - 1) == ':' && At(start) != '%') Hide({start, at_});
  }

  std::string_view text_;
  Content content_;
  ValueReader values_;
  Spans& found_;
  size_t at_ = 0;
  size_t netrc_until_ = 0;   // Before here, a bare "password" introduces one.
  size_t paired_until_ = 0;  // Before here, a field called "value" holds a secret.
  std::string_view client_;  // The last of kClients in this command.
};

}  // namespace

void FindNamedValues(std::string_view text, Content content, Spans& found) {
  NameScanner(text, content, found).Run();
}

}  // namespace paddock::mask
