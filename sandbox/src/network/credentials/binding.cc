#include "sandbox/src/network/credentials/binding.h"

#include <array>

#include "events/src/base/crypto.h"
#include "events/src/base/fail.h"
#include "events/src/base/utf8.h"
#include "sandbox/src/backends/environment.h"
#include "sandbox/src/network/hosts.h"

namespace paddock {
namespace {

constexpr size_t kLongestCredentialName = 128;
constexpr size_t kMostBoundHosts = 64;
constexpr size_t kLongestCredentialValue = 8192;

// Whether anybody may register a name within `pattern`, as in *.com and *.co.uk.
bool SpansARegistry(std::string_view pattern) {
  constexpr auto kSecondLevels = std::to_array<std::string_view>(
      {"ac", "co", "com", "edu", "go", "gov", "ne", "net", "or", "org"});
  const auto labels = Split(pattern.substr(0, pattern.rfind(':')), '.');
  return labels.front() == "*" &&
         (labels.size() < 3 ||
          (labels.size() == 3 && labels[2].size() == 2 && Contains(kSecondLevels, labels[1])));
}

}  // namespace

Status CheckCredentialName(std::string_view name) {
  if (name.empty() || name.size() > kLongestCredentialName || (name[0] >= '0' && name[0] <= '9') ||
      AsciiLower(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != name.npos) {
    return Fail(Code::kInvalidArguments, '"', FirstChars(name, 80),
                "\" cannot be a credential's name; use 1 to ", kLongestCredentialName,
                " letters, digits and _, with no digit first");
  }
  if (!IsManagedVariable(std::string(name))) return {};
  return Fail(Code::kInvalidArguments, "commands need the variable ", name,
              " for something else; give the credential another name");
}

Result<CredentialBinding> ParseBinding(const CredentialBinding& binding) {
  TRY(CheckCredentialName(binding.name));
  if (binding.hosts.empty() || binding.hosts.size() > kMostBoundHosts) {
    return Fail(Code::kInvalidArguments, "a credential is bound to 1 to ", kMostBoundHosts,
                " hosts; name those that are to get its value");
  }
  CredentialBinding parsed{binding.name};
  for (const std::string& host : binding.hosts) {
    std::string pattern = host == "*" ? host : TRY(ParseHostPattern(host));
    if (SpansARegistry(pattern)) {
      return Fail(Code::kInvalidArguments, pattern, " is too wide for a credential, since anybody ",
                  "can have a host there; name the hosts, or a domain such as *.example.org");
    }
    if (!Contains(parsed.hosts, pattern)) parsed.hosts.push_back(std::move(pattern));
  }
  return parsed;
}

bool BindingCovers(const CredentialBinding& outer, const CredentialBinding& inner) {
  return outer.name == inner.name && std::ranges::all_of(inner.hosts, [&](const std::string& host) {
           return AnyHostCovers(outer.hosts, host);
         });
}

Status CheckCredentialValue(std::string_view value) {
  const auto invalid = [](const auto&... why) { return Fail(Code::kInvalidArguments, why...); };
  if (value.empty()) return invalid("is empty");
  if (value.size() > kLongestCredentialValue)
    return invalid("is longer than ", kLongestCredentialValue, " bytes");
  if (std::ranges::any_of(value, [](unsigned char c) { return c < ' ' || c == 127; }))
    return invalid("has a line break or another control character");
  // A server would drop it, and what it then echoed would not be blanked.
  if (Trim(value) != value) return invalid("begins or ends with a space");
  return {};
}

std::string PlaceholderFor(std::string_view name, const std::filesystem::path& scratch) {
  return "paddock_placeholder_" + Sha256({name, scratch.filename().native()}).substr(0, 32);
}

}  // namespace paddock
