#include "engine/src/sessions/context.h"

#include <set>

#include <paddock/text.h>

#include "engine/src/model/resolve.h"
#include "engine/src/runtime/machine.h"
#include "events/src/base/utf8.h"
#include "sandbox/src/backends/gaps.h"

namespace paddock {
namespace {

bool FailsCheck(const Diagnosis& machine, std::string_view name) {
  return std::ranges::any_of(machine.checks,
                             [&](const Check& check) { return check.name == name && !check.ok; });
}

std::string FilesLine(const Confinement& confinement, const Diagnosis& machine) {
  if (confinement.mode == Mode::kDangerFullAccess) return "No sandbox applies, so take care.";
  if (machine.backend.value_or(Backend::kNone) == Backend::kNone) {
    return "This machine has no working sandbox, so commands cannot start. Tell the user.";
  }
  std::vector<std::string> writable;
  writable.reserve(confinement.writable.size());
  for (const fs::path& path : confinement.writable) {
    writable.push_back(path == confinement.scratch ? "$TMPDIR" : Printable(path.native()));
  }
  std::string line = Cat("Commands can read ",
                         confinement.isolated ? Cat("only the system's files and ",
                                                    Printable(Join(confinement.readable)))
                                              : "most files",
                         ", and write to ", Join(writable), ".");
  if (IsWithinAny(confinement.home, confinement.writable)) line += " $HOME is yours too.";
  if (FailsCheck(machine, ExplainGap(Gap::kProtectedPaths).name)) return line;
  std::vector<std::string> kept;
  for (const fs::path& path : confinement.protect) {
    if (IsWithinAny(path, confinement.writable)) kept.push_back(Printable(path.native()));
  }
  if (!kept.empty()) line += Cat(" Protected, if they exist: ", Join(kept), ".");
  return line;
}

std::string NetworkLine(const Confinement& confinement, const Diagnosis& machine) {
  if (FailsCheck(machine, Cat("network ", confinement.network))) {
    return confinement.network == Network::kOff
               ? "No network socket can be opened, so a command cannot run a local server either."
               : "This machine cannot provide it, so commands cannot start. Tell the user.";
  }
  switch (confinement.network) {
    case Network::kOff:
      return "Only this session's own loopback can be reached.";
    case Network::kAllowlist:
      return Cat("HTTP and HTTPS go through a proxy, to these hosts: ",
                 confinement.hosts.empty() ? "none" : Join(confinement.hosts), ".");
    case Network::kOutbound:
      return "Any host can be reached, but not this machine's loopback.";
    case Network::kHost:
      break;
  }
  return "This machine's own network can be used.";
}

std::string CredentialsLine(const SessionPolicy& session, const Confinement& confinement) {
  std::vector<std::string> each;
  each.reserve(session.credentials.size());
  for (const auto& [name, active] : session.credentials)
    each.push_back(Cat('$', name, " for ", Join(active.binding.hosts)));
  return Cat(Join(each, "; "), ". ",
             confinement.network == Network::kAllowlist
                 ? "Each variable holds a placeholder. Use it as you would the secret, in a header "
                   "or a login of an HTTPS request: on the way to those hosts it is replaced. It "
                   "does not work in a URL's path or query, or in a body."
                 : "They work only under the allowlist network, so now the variables are not set.");
}

std::string_view GateLine(Gate gate) {
  if (gate == Gate::kSafe) return "Commands that might write, and file changes, are refused.";
  if (gate == Gate::kAsk) {
    return "Commands that might write, and file changes, are put to the user first. Dangerous "
           "commands and changes to generated files are refused.";
  }
  return "Dangerous commands and changes to generated files are refused.";
}

std::string PolicyInWords(const SessionPolicy& session, const Diagnosis& machine) {
  const Confinement confinement = ResolveConfinement(session);
  const Policy policy = ResolvePolicy(session, confinement);
  std::string text =
      Cat("Sandbox policy. This message replaces all earlier ones about the sandbox.\n",
          "- Workspace: ", Printable(confinement.workspace.native()), "\n",      //
          "- Mode: ", policy.mode, ". ", FilesLine(confinement, machine), "\n",  //
          "- Network: ", policy.network, ". ", NetworkLine(confinement, machine), "\n");
  if (!session.credentials.empty())
    text += Cat("- Credentials: ", CredentialsLine(session, confinement), "\n");
  if (policy.gate != Gate::kNone)
    text += Cat("- Gate: ", policy.gate, ". ", GateLine(policy.gate), "\n");
  text += Cat("- Approval: ", policy.approval, ". ",
              policy.approval == Approval::kAsk
                  ? "After a denial you may repeat the call once with a justification and the "
                    "least access that would do, and the user will be asked.\n"
                  : "Requests for more access are rejected, so make none.\n");
  return text +
         "Attempt the work that you are asked for, even if it may be denied: a denial does no harm "
         "and says what is needed. Never work around one.";
}

constexpr std::string_view kRestoreHeading = "\n\nThe workspace's files were restored";

// What the model is to know of the restores that have ended after the event `since`.
Result<std::string> RestoresInWords(const SessionView& log, std::int64_t since) {
  constexpr size_t kMostNamed = 20;
  std::optional<std::int64_t> first;
  bool partly = false;
  bool head_moved = false;
  TRY(log.Scan({.type = record::SessionRestored::kType, .from = since},
               [&](const Event& event) -> Result<bool> {
                 const auto restored = TRY(ReadRecord<record::SessionRestored>(event));
                 first = first.value_or(restored.start_seq);
                 partly = partly || restored.not_restored > 0;
                 head_moved = head_moved || restored.head_moved;
                 return true;
               }));
  if (!first) return "";
  std::set<std::string> paths;
  bool more = false;
  TRY(log.Scan({.type = record::SessionChanged::kType, .from = *first},
               [&](const Event& event) -> Result<bool> {
                 const auto changed = TRY(ReadRecord<record::SessionChanged>(event));
                 if (!changed.author.start_seq || !changed.author.call_id.empty()) return true;
                 for (const Transition& change : changed.changes) {
                   more = paths.size() == kMostNamed;
                   if (more) break;
                   if (!change.path.empty()) paths.insert(Printable(FirstChars(change.path, 200)));
                 }
                 return !more;
               }));
  return Cat(kRestoreHeading, " to an earlier state, which undid changes of yours",
             paths.empty() ? "" : " to " + Join(paths), more ? " and more" : "",
             ". Read files again before you rely on them.",
             partly ? " Some paths could not be put back." : "",
             head_moved ? " Git's HEAD has moved since that state, and was not moved back." : "");
}

}  // namespace

Result<std::optional<std::string>> GiveContext(const Settings& settings, const Diagnosis& machine,
                                               Transaction& transaction, bool force,
                                               const Actor& by) {
  const SessionPolicy session = TRY(settings.PolicyOf(transaction));
  TRY(RequireThisMachine(settings, transaction.snapshot(), session.header.value));
  std::string text = PolicyInWords(session, machine);
  const std::optional<Event> last = TRY(transaction.Last({.type = record::PolicyContext::kType}));
  std::string given;
  if (last) given = ReadRecord<record::PolicyContext>(*last).value_or(record::PolicyContext()).text;
  const size_t told = std::min(given.find(kRestoreHeading), given.size());
  const std::string restores = TRY(RestoresInWords(transaction, last ? last->seq : 0));
  if (!force && restores.empty() && given.substr(0, told) == text) return std::nullopt;
  text += restores;
  // A host that forces each message keeps only the last, so the news lasts for the turn.
  if (force && restores.empty() && told < given.size()) {
    const auto turn = TRY(transaction.Last({.type = record::TurnStart::kType, .from = last->seq}));
    if (!turn) text += given.substr(told);
  }
  TRY(transaction.Append(record::PolicyContext{text, by}));
  return text;
}

}  // namespace paddock
