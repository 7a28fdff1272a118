#include "engine/src/audit/what_if/what_if.h"

#include <array>

#include "engine/src/audit/replay/host_query.h"
#include "engine/src/audit/what_if/redecide.h"
#include "engine/src/model/resolve.h"
#include "engine/src/model/widening.h"
#include "sandbox/src/fence/fence.h"
#include "sandbox/src/policy/access.h"

namespace paddock {
namespace {

// What stops a call whatever the session's knobs are.
constexpr std::array kStopsUnderAnyPreset = {Code::kInvalidArguments, Code::kUnknownTool,
                                             Code::kSessionLocked, Code::kToolNotExposed,
                                             Code::kEditUnverifiable};

Confinement FilesOnly(Confinement confinement) {
  confinement.network = Network::kOff;
  confinement.hosts.clear();
  return confinement;
}

// The first thing that the log says the call tried and that `would` does not allow, in words.
std::optional<std::string> FirstBarred(const CallStory& story, const Confinement& would) {
  const CallRecord& call = story.record;
  std::vector<fs::path> paths = call.changed_paths;
  std::vector<std::string> hosts;
  for (const FileDiff& change : call.changes.value_or(std::vector<FileDiff>())) {
    if (!change.uncertain && story.hooks.empty()) paths.push_back(change.path);
  }
  hosts.reserve(call.connections.size());
  for (const HostConnections& reached : call.connections) hosts.push_back(reached.host);
  for (const Denial& denial : call.denials)
    denial.host.empty() ? paths.push_back(denial.path) : hosts.push_back(denial.host);
  // Of an edit that reached the fence, that has logged where its paths led.
  if (paths.empty() && story.traits.effect == Effect::kEditsFile) paths = story.targets;
  for (const fs::path& path : paths) {
    if (AccessAt(would, path) != Access::kWrite) return Cat("it could not change ", path);
  }
  for (const std::string& host : hosts) {
    if (!MayConnect(would, host)) return Cat("it could not connect to ", host);
  }
  return std::nullopt;
}

// `ran` is what the call had, or would have had, when it was logged.
Prediction PredictRead(const CallStory& story, const Confinement& ran, const Confinement& would) {
  if (story.traits.path.empty()) return {Would::kRun, "it changes nothing"};
  if (story.record.code == Code::kNotReadable && !IsWider(would, ran))
    return {Would::kBeDenied, "it could not read that path, and the preset gives it no more"};
  if (story.arguments.empty() && ran.mode != would.mode)
    return {Would::kUnknown, "the log does not keep the path that it read"};
  for (const fs::path& path : story.targets) {
    if (!FileToolsMayRead(would, path)) return {Would::kBeDenied, Cat("it could not read ", path)};
  }
  return {Would::kRun, "it only reads"};
}

// For a command or an edit.
Prediction PredictChange(const CallStory& story, const Confinement& would) {
  const CallRecord& call = story.record;
  if (would.mode == Mode::kDangerFullAccess) return {Would::kRun, "it would have full access"};
  if (auto barred = FirstBarred(story, would)) return {Would::kBeDenied, *std::move(barred)};
  const std::optional<Confinement>& ran = story.confinement;
  if (call.denied && ran && !IsWider(would, *ran))
    return {Would::kBeDenied, "it was denied something, and the preset gives it no more"};
  if (story.traits.effect == Effect::kEditsFile && !story.targets.empty())
    return {Would::kRun, "it could change the files that it names"};
  if (!ran || (call.status && !MayHaveRun(*call.status)))
    return {Would::kUnknown, "it did not run, so the log does not say what it needs"};
  if (call.denied)
    return {Would::kUnknown, "it would get past its denial, and the log does not say what follows"};
  if (!HasLoggedEnd(story)) return {Would::kUnknown, "the log does not say how it ended"};
  if (!IsWider(*ran, would)) return {Would::kRun, "the preset gives it all that it had"};

  const bool changes_listed = story.report.result.changed_paths && !call.changed_paths_cut &&
                              !story.lists_workspace_only && ran->mode != Mode::kDangerFullAccess;
  if (!changes_listed && IsWider(FilesOnly(*ran), FilesOnly(would)))
    return {Would::kUnknown, "the log does not list all that it tried to change"};
  if (ran->network > would.network && story.traits.effect == Effect::kRunsCommand &&
      !ListsAllConnections(story)) {
    return {Would::kUnknown, "the log does not list its connections"};
  }
  return {Would::kRun, "the preset allows all that it tried"};
}

}  // namespace

void WhatIf::Add(const Event& event) {
  const bool is_call = event.type == record::ToolCall::kType;
  if (!is_call && event.type.starts_with("tool/")) return;  // They are long, and turn no knob.
  const Result<Record> record = DecodeRecord(event);
  if (!record) return;
  if (policy_.Apply(event, *record)) shared_.reset();
  if (!is_call) return;
  if (!shared_) shared_ = std::make_shared<const SessionPolicy>(policy_);
  sent_[event.seq] = {shared_, std::get<record::ToolCall>(*record).always_asks};
}

Prediction WhatIf::Predict(const CallStory& story) const {
  const CallRecord& call = story.record;
  if (call.code && call.status && !MayHaveRun(*call.status) &&
      Contains(kStopsUnderAnyPreset, *call.code)) {
    return {Would::kBeRefused, Cat("it ended with ", *call.code, ", as it would under any preset")};
  }
  const auto sent = sent_.find(call.seq);
  if (sent == sent_.end() || sent->second.policy->config.seq < 0)
    return {Would::kUnknown, "the log does not have the settings that it was sent under"};
  if (call.code == Code::kHookRefused) return {Would::kBeRefused, "a hook refused it"};

  const auto decided = Redecide(story, sent->second, knobs_);
  if (const auto* const stopped = std::get_if<Prediction>(&decided)) return *stopped;
  const auto& would = std::get<Confinement>(decided);
  if (story.traits.can_escalate()) return PredictChange(story, would);
  if (story.traits.effect == Effect::kReads)
    return PredictRead(story, ResolveConfinement(*sent->second.policy), would);
  return {Would::kRun, story.traits.effect == Effect::kTendsJob
                           ? "what a job does counts for the call that started it"
                           : "a host's tool is not confined"};
}

}  // namespace paddock
