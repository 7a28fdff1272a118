#include "tools/paddock/base/passwords.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <set>

namespace paddock::cli {
namespace {

void Blank(char* text) { std::fill_n(text, std::string_view(text).size(), '*'); }

}  // namespace

bool MayHoldPassword(std::string_view text) {
  if (text.find("password") != text.npos) return true;
  const size_t scheme = text.find("://");
  if (scheme == text.npos) return false;
  const std::string_view rest = text.substr(scheme + 3);
  const size_t at = rest.rfind('@');
  // The name of a parameter can be percent-encoded.
  return (at != rest.npos && rest.find(':') < at) || rest.find('%', rest.find('?')) != rest.npos;
}

std::string WithoutStoreUrls(std::string message, std::span<const std::string> words) {
  for (const std::string_view word : words) {
    const size_t start = std::min(word.find("postgresql://"), word.find("postgres://"));
    if (start == word.npos || !MayHoldPassword(word.substr(start))) continue;
    const std::string_view url = word.substr(start);
    for (size_t at = 0; (at = message.find(url, at)) != std::string::npos;) {
      message.replace(at, url.size(), "URL");
    }
  }
  return message;
}

void BlankPasswords(std::span<char*> arguments) {
  for (char* const argument : arguments) {
    if (MayHoldPassword(argument)) Blank(argument);
  }
  // NOLINTBEGIN(concurrency-mt-unsafe)
  std::set<std::string> names = {"PGPASSWORD"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    if (equals != text.npos && MayHoldPassword(text.substr(equals + 1)))
      names.emplace(text.substr(0, equals));
  }
  for (const std::string& name : names) {
    char* const first = std::getenv(name.c_str());
    if (first != nullptr && ::setenv(name.c_str(), std::string(first).c_str(), 1) == 0)
      Blank(first);
  }
  // NOLINTEND(concurrency-mt-unsafe)
}

}  // namespace paddock::cli
