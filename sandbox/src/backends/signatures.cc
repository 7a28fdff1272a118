// Judging a command by its stderr, where nothing better is to be had.

#include <paddock/sandbox.h>

#include "events/src/base/strings.h"

namespace paddock {
namespace {

bool ShowsAnySignature(std::string_view text, const std::vector<std::string>& signatures) {
  const std::string lower = AsciiLower(text);
  return std::ranges::any_of(signatures, [&](const std::string& signature) {
    return lower.find(AsciiLower(signature)) != std::string::npos;
  });
}

}  // namespace

std::optional<std::string> Confined::RunnerFailure(int exit_code,
                                                   std::string_view stderr_text) const {
  if (exit_code == 0) return std::nullopt;
  for (const RunnerFailureRule& rule : failure_rules) {
    if (!rule.exit_codes.empty() && !Contains(rule.exit_codes, exit_code)) continue;
    for (std::string_view line : Split(stderr_text, '\n')) {
      if (line.ends_with('\r')) line.remove_suffix(1);
      if (Contains(rule.informational_lines, line)) continue;
      if (ShowsAnySignature(line, rule.fatal_signatures)) return std::string(line);
    }
  }
  return std::nullopt;
}

bool Confined::Denied(int exit_code, std::string_view stderr_text) const {
  return exit_code != 0 && !RunnerFailure(exit_code, stderr_text) &&
         ShowsAnySignature(stderr_text, denial_signatures);
}

}  // namespace paddock
