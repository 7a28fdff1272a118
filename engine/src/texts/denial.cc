#include <paddock/text.h>

#include "engine/src/texts/texts.h"
#include "events/src/base/json.h"

namespace paddock {
namespace {

std::string RequestAsArguments(const Widening& request) {
  std::vector<std::string> arguments;
  if (request.mode) arguments.push_back(Cat("sandbox_permissions: \"", *request.mode, "\""));
  if (!request.write_paths.empty())
    arguments.push_back("write_paths: " + Dump(request.write_paths));
  if (request.network) arguments.push_back(Cat("network: \"", *request.network, "\""));
  if (!request.hosts.empty()) arguments.push_back("hosts: " + Dump(request.hosts));
  return Join(arguments);
}

// The narrowest request rests on what was denied so far. The model may know better.
std::string_view OtherRequest(const SandboxFacts& facts, const Widening& retry) {
  if (!retry.hosts.empty()) {
    return " For a program that does not use an HTTP proxy, ask for network: \"outbound\".";
  }
  if (facts.mode == Mode::kReadOnly && !retry.write_paths.empty()) {
    return " To change the whole workspace, ask for sandbox_permissions: \"workspace-write\".";
  }
  if (retry.mode == Mode::kWorkspaceWrite || facts.denials.empty()) {
    return " If one directory is enough, ask for less: write_paths in its place.";
  }
  return {};
}

}  // namespace

std::string DenialNotes(const SandboxFacts& facts, const std::optional<Widening>& retry) {
  constexpr size_t kMostShown = 5;
  std::vector<std::string> lines;
  const auto any = [&](auto field) {
    return std::ranges::any_of(facts.denials, [&](const Denial& d) { return !(d.*field).empty(); });
  };
  if (facts.denials.empty() || any(&Denial::path)) {
    lines.push_back(Cat("[sandbox: file access denied under ", facts.mode, " mode]"));
  }
  if (any(&Denial::host)) {
    lines.push_back(Cat("[sandbox: network access denied with the network ", facts.network, "]"));
  }

  std::vector<std::string> shown;
  for (const Denial& denial : facts.denials) {
    if (shown.size() == kMostShown) {
      shown.push_back(Cat("and ", facts.denials_cut ? "over " : "",
                          facts.denials.size() - kMostShown, " more"));
      break;
    }
    shown.push_back(Cat(denial.op, " ", Printable(Cat(denial.path, denial.host))));
  }
  if (!shown.empty()) lines.push_back(Cat("[denied: ", Join(shown), "]"));

  const std::string way_out =
      retry ? Cat("If the work needs it, repeat this call once with ", RequestAsArguments(*retry),
                  " and a justification; the user will be asked.", OtherRequest(facts, *retry))
            : "More access cannot be asked for here; if the work needs it, tell the user.";
  lines.push_back(Cat("[Do not work around this denial. ", way_out, "]"));
  return Join(lines, "\n");
}

}  // namespace paddock
