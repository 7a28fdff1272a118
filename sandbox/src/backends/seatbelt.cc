#include "sandbox/src/backends/seatbelt.h"

#include "events/src/base/strings.h"

namespace paddock {
namespace {

std::string SchemeString(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + '"';
}

}  // namespace

// Of the clauses that match, the last decides, as the deepest rule does.
std::string SeatbeltProfile(const std::vector<Rule>& rules, Network network) {
  std::string profile =
      "(version 1)\n(allow default)\n(deny signal)\n(allow signal (target same-sandbox))\n";
  for (const Rule& rule : rules) {
    const std::string tree = Cat("(subpath ", SchemeString(rule.path), "))\n");
    profile += Cat(rule.access == Access::kHidden ? "(deny" : "(allow", " file-read-data ", tree);
    profile += Cat(rule.access == Access::kWrite ? "(allow" : "(deny", " file-write* ", tree);
    if (rule.access == Access::kWrite) {
      profile += Cat("(deny file-write-unlink (literal ", SchemeString(rule.path), "))\n");
    }
  }
  profile += "(allow file-read-data file-write-data";
  for (const char* device : kHarmlessDevices) profile += Cat(" (literal \"", device, "\")");
  profile += " (literal \"/dev/ptmx\") (subpath \"/dev/fd\") (regex #\"^/dev/ttys[0-9]+$\"))\n";
  if (network != Network::kHost) {
    profile += "(deny network-outbound)\n(allow network-outbound (remote ip \"localhost:*\"))\n";
  }
  return profile;
}

}  // namespace paddock
