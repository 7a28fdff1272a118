#include "events/src/mask/secret_names.h"

#include <array>
#include <vector>

#include "events/src/base/strings.h"
#include "events/src/base/word_list.h"
#include "events/src/mask/scan.h"

namespace paddock::mask {
namespace {

// These also count at the end of a longer word, as in PGPASSWORD.
constexpr auto kSecretEndings = std::to_array<std::string_view>(
    {"password", "passwd", "passphrase", "secret", "token", "credential", "credentials", "apikey",
     "accesskey", "secretkey", "privatekey", "accountkey", "sshpass", "authorization", "cookie",
     "requirepass", "masterauth", "dbpass", "dockerconfigjson"});

// These count only as the last of several words, as in DB_PASS.
constexpr std::string_view kSecretAbbreviations = "pass pwd pw pat auth psk creds secrets salt";

constexpr std::string_view kSecretKeyKinds =
    "access account admin api app auth client consumer deploy encryption license master private "
    "preshared secret service session shared signing ssh storage subscription tls";
constexpr std::string_view kOpenKeyKinds =
    "cache config foreign gpg hash idempotency partition primary pub public sort";

// A name that ends in one of these tells about a secret without holding it.
constexpr std::string_view kDescriptions =
    "at budget cmd command count dir enabled endpoint env error expires expiry field file format "
    "header helper id ids index jar kind len length lifetime limit list method mode name path "
    "policy prefix prompt provider ref required size source stdin store timeout ttl type uri url "
    "usage bin binary exec executable handler hook loader manager plugin process program runner "
    "script shell tool";

// The words of snake_case, kebab-case or camelCase, in lower case and without their digits.
std::vector<std::string> NameWords(std::string_view name) {
  std::vector<std::string> words;
  for (size_t start = 0; start < name.size();) {
    size_t end = RunEnd(name, start, IsUpper);
    if (end > start + 1 && end < name.size() && IsLower(name[end])) {
      --end;  // The last capital of "APIKey" starts the next word.
    } else {
      end = RunEnd(name, end, IsLower);
    }
    if (end > start) words.push_back(AsciiLower(name.substr(start, end - start)));
    start = std::max(end, start + 1);
  }
  return words;
}

bool HasSecretEnding(std::string_view word) {
  return std::ranges::any_of(kSecretEndings, [&](auto ending) { return word.ends_with(ending); });
}

}  // namespace

bool IsListed(std::string_view word, std::string_view list) {
  constexpr size_t kLongestListed = 20;
  return word.size() <= kLongestListed && InList(AsciiLower(word), list);
}

bool IsSecretName(std::string_view name) {
  constexpr size_t kLongestName = 200;
  if (name.size() > kLongestName) return false;
  std::vector<std::string> words = NameWords(name);
  // How a secret is encoded says nothing about it: client-key-data, TOKEN_B64.
  if (words.size() > 2 && IsListed(words.back(), "data b base hex pem")) words.pop_back();
  if (words.empty() || IsListed(words.back(), kDescriptions)) return false;
  if (IsListed(words.front(), "no ask has is max min num use")) return false;
  // What comes before a dot is a file's stem or an object: token.cc, secret.size.
  const size_t dot = name.rfind('.');
  const bool dotted = dot != std::string_view::npos;
  if (std::ranges::any_of(dotted ? NameWords(name.substr(dot)) : words, HasSecretEnding)) {
    return true;
  }
  const bool variable = std::ranges::none_of(name, IsLower);
  const std::string_view kind = words.size() > 1 ? words[words.size() - 2] : std::string_view();
  if (words.back() == "key") {
    return variable ? !IsListed(kind, kOpenKeyKinds) : IsListed(kind, kSecretKeyKinds);
  }
  if (kind == "ask") return false;  // SUDO_ASK_PASS names a program.
  return (!kind.empty() || name == "_auth" || name == "psk") &&
         IsListed(words.back(), kSecretAbbreviations);
}

bool IsSecretParameter(std::string_view name, std::string_view value) {
  if (IsListed(name, "code")) return LooksRandom(value.substr(0, RunEnd(value, 0, IsPlain)));
  return IsListed(name.substr(name.find_last_of("-_") + 1), "sig signature hmac jwt") ||
         IsListed(name, "key auth");
}

}  // namespace paddock::mask
