#include "engine/src/audit/replay/retries.h"

#include "engine/src/audit/replay/outcome.h"
#include "events/src/base/crypto.h"
#include "events/src/base/fields.h"
#include "sandbox/src/network/hosts.h"

namespace paddock {
namespace {

// What it runs, whatever access it asks for. Empty if the log does not say.
std::string WorkKey(const CallState& call, const ToolTraits& traits) {
  const record::ToolCall& sent = call.call->value;
  Fields arguments;
  if (!arguments.Read(sent.arguments)) {
    if (call.ask() != nullptr) return call.ask()->asked.value.subject;
    return call.result ? call.result->subject.value_or("") : "";
  }
  std::string work;
  for (const auto& [name, value] : arguments.members()) {
    const bool counts = traits.effect == Effect::kRunsCommand
                            ? name == traits.command || name == traits.workdir
                            : !Contains(kEscalationArguments, name);
    if (counts && value != "null") work += Cat(name, ':', value, ',');
  }
  return Sha256({sent.tool, "\n", work});
}

std::string DenialKey(const Denial& denial) { return Cat(' ', denial.path, denial.host); }

}  // namespace

std::optional<std::int64_t> Retries::Add(const CallState& call, const ToolTraits& traits,
                                         std::int64_t end) {
  const std::optional<std::int64_t> retried = Find(call, traits);
  if (const SandboxFacts* const facts = LastSandboxFacts(call); facts != nullptr && facts->denied) {
    const DeniedCall denied{call.call->seq, end};
    if (const std::string work = WorkKey(call, traits); !work.empty()) denied_[work] = denied;
    for (const Denial& denial : facts->denials) denied_[DenialKey(denial)] = denied;
  }
  return retried;
}

std::optional<std::int64_t> Retries::Find(const CallState& call, const ToolTraits& traits) {
  if (denied_.empty()) return std::nullopt;
  const std::string work = WorkKey(call, traits);
  if (const std::optional<std::int64_t> repeated = Before(call, work)) {
    // Once it has run again, a further run is no answer to that denial.
    if (call.result && ImpliesStart(call.result->report.result.status)) denied_.erase(work);
    return repeated;
  }
  if (call.ask() == nullptr) return std::nullopt;
  const Ask& ask = call.ask()->ask();
  std::optional<std::int64_t> latest;
  for (const Denial& denial : ask.denials) {
    const bool asked_for = denial.host.empty() ? IsWithinAny(denial.path, ask.request.write_paths)
                                               : AnyHostCovers(ask.request.hosts, denial.host);
    if (asked_for) latest = std::max(latest, Before(call, DenialKey(denial)));
  }
  return latest;
}

std::optional<std::int64_t> Retries::Before(const CallState& call, const std::string& key) const {
  const auto found = denied_.find(key);
  if (found == denied_.end() || found->second.end > call.call->seq) return std::nullopt;
  return found->second.seq;
}

}  // namespace paddock
