#include "engine/src/audit/replay/call_story.h"

#include "engine/src/tools/built_in.h"
#include "engine/src/transfer/foreign.h"
#include "events/src/base/codec.h"
#include "presets/src/knobs.h"
#include "sandbox/src/policy/access.h"

namespace paddock {
namespace {

CallRecord::Authority Shown(const AuthoritySource& source) {
  return {source.kind, source.seq, source.by};
}

void TellOfStart(record::ToolStart start, CallStory& story) {
  CallRecord& record = story.record;
  record.mode = start.policy.mode;
  record.network = start.policy.network;
  if (start.gate) record.gate = start.gate->command_class;
  record.authority.clear();
  std::ranges::transform(start.authority, std::back_inserter(record.authority), Shown);
  // The gate knows whether a host's tool mutates. What it makes of a command is only a guess.
  const bool host_reader = story.traits.effect == Effect::kChangesElsewhere && start.gate &&
                           start.gate->command_class == CommandClass::kReadOnly;
  if (!story.traits.only_reads() && !host_reader) story.confinement = std::move(start.confinement);
}

void TellOfEnd(auto end, CallStory& story) {
  CallRecord& record = story.record;
  const CallResult& result = end.report.result;
  if (result.sandbox) {
    record.denials_cut = result.sandbox->denials_cut;
    record.denials = result.sandbox->denials;
  }
  if (result.changed_paths) record.changed_paths = *result.changed_paths;
  if (result.exit_code) record.exit_code = result.exit_code;
  record.changed_paths_cut = result.changed_paths_cut;
  record.connections = result.connections;
  record.connections_cut = result.connections_cut;

  story.lists_workspace_only = !end.subject;
  if (story.lists_workspace_only) {
    // That release cut its lists at these lengths, and did not say so.
    record.changed_paths_cut = record.changed_paths.size() >= 200;
    record.denials_cut = record.denials.size() >= 50;
  }
  story.report = std::move(end.report);
}

// A result lists every attempt on the workspace, those that the kernel refused too.
void LeaveOutDenied(CallStory& story) {
  CallRecord& record = story.record;
  const std::optional<SandboxFacts>& facts = story.report.result.sandbox;
  const std::optional<Confinement>& rules = story.confinement;
  const bool unlisted_denials =
      record.denials_cut && rules && facts && facts->enforcement == Enforcement::kFull;
  std::erase_if(record.changed_paths, [&](const fs::path& path) {
    return std::ranges::count(record.denials, path, &Denial::path) > 0 ||
           (unlisted_denials && IsWithin(path, rules->workspace) &&
            AccessAt(*rules, path) != Access::kWrite);
  });
}

// Any such call may have run, and under whatever mode was allowed for it.
void TellOfForeignCall(const CallState& call, const fs::path& workspace, CallStory& story) {
  CallRecord& record = story.record;
  for (const AskState& ask : call.asks) {
    if (!ask.decided || !ask.approved()) continue;
    if (ask.ask().request.mode) record.mode = ask.ask().request.mode;
    record.authority.push_back({"approval", ask.decided->seq, ask.decided->value.actor.by});
  }
  if (story.traits.only_reads()) return;
  if (story.targets.empty()) story.confinement = ForeignConfinement(record.mode, workspace);
  record.widened =
      record.status && MayHaveRun(*record.status) && record.mode == Mode::kDangerFullAccess;
}

}  // namespace

Status CallStories::Begin(const Log& log, const std::string& session, std::int64_t last) {
  log_ = &log;
  return log.Read([&](const Snapshot& snapshot) -> Status {
    const Chain chain = TRY(snapshot.Describe(session));
    blank_ = {.session = session, .imported = chain.sealed};
    later_events_ = std::max<std::int64_t>(chain.events - 1 - last, 0);
    began_at_ = snapshot.Now();
    const SessionView events(snapshot, session, last);
    const std::optional<Event> mark = TRY(events.Last({.type = record::SessionForked::kType}));
    own_from_ = mark ? mark->seq : 0;
    TRY(changes_.Index(events));
    return events.Scan({.type = record::HookStart::kType}, [&](const Event& event) {
      if (const auto hook = ReadRecord<record::HookStart>(event))
        last_hook_[hook->call_id] = event.seq;
      return true;
    });
  });
}

std::optional<Mode> CallStories::mode() const {
  return policy_.States(kModeKnob.name) ? std::optional(policy_.knobs().mode) : std::nullopt;
}

Status CallStories::Add(const Event& event) {
  seq_ = event.seq;
  time_ = event.time;
  if (event.type == record::TurnStart::kType) ++turn_;
  Result<Record> record = DecodeRecord(event);
  if (!record) {
    // The mode is then no longer known.
    if (event.type == kModeKnob.event) policy_.switches.erase(kModeKnob.name);
    return {};
  }
  if (std::holds_alternative<record::SessionForked>(*record)) TRY(Finish());
  if (const auto* const created = std::get_if<record::SessionCreated>(&*record)) {
    foreign_ = blank_.imported && !created->format.empty();
  }
  if (policy_.Apply(event, *record)) return {};

  if (const auto* const call = std::get_if<record::ToolCall>(&*record)) Open(event, *call);
  if (const auto found = untold_by_id_.find(CallIdOf(*record)); found != untold_by_id_.end()) {
    const UntoldCalls::iterator call = found->second;
    if (const auto* const start = std::get_if<record::ToolStart>(&*record))
      NoteStart(*start, call->second.story);
    if (const auto* const hook = std::get_if<record::HookStart>(&*record)) {
      call->second.story.hooks.push_back(hook->confinement);
      if (call->second.closed && last_hook_[hook->call_id] <= seq_) Complete(call);
    }
  }
  TRY(calls_.Apply(event, *std::move(record)));
  return Release();
}

void CallStories::Open(const Event& event, const record::ToolCall& call) {
  CallStory story{.record = blank_,
                  .hash = event.hash,
                  .arguments = call.arguments,
                  .traits = foreign_ ? TraitsOfForeignTool(call.tool) : TraitsOfTool(call.tool)};
  CallRecord& record = story.record;
  record.seq = event.seq;
  record.time = event.time;
  record.call_id = call.call_id;
  record.tool = call.tool;
  record.summary = call.summary;
  record.traceparent = call.traceparent;
  record.inherited = event.seq < own_from_;
  record.turn = turn_;
  record.mode = record.session_mode = mode();
  if (record.mode) record.authority = {Shown(policy_.SourceOf(kModeKnob.name))};
  if (record.mode && !foreign_) {
    record.network =
        record.mode == Mode::kDangerFullAccess ? Network::kHost : policy_.knobs().network;
  }
  if (Fields arguments; !story.traits.path.empty() && arguments.Read(call.arguments)) {
    for (const std::string& path : story.traits.PathsIn(arguments.Text(story.traits.path))) {
      story.targets.push_back(Normal(policy_.workspace() / path));
    }
  }
  untold_by_id_[call.call_id] = untold_.emplace(event.seq, Untold{std::move(story)}).first;
}

// This goes by the knobs and grants of that moment.
void CallStories::NoteStart(const record::ToolStart& start, CallStory& story) const {
  story.record.session_mode = mode();
  story.started_under = policy_.knobs();
  const Confinement& confinement = start.confinement;
  const CallState* const call = calls_.Find(start.call_id);
  const AskState* const ask =
      call != nullptr && start.approval_id ? call->FindAsk(*start.approval_id) : nullptr;
  std::vector<fs::path> opened;
  if (ask != nullptr) opened = ask->ask().request.write_paths;
  for (const ActiveGrant& active : policy_.grants) opened.push_back(active.grant.path);
  const auto leads_out = [&](const fs::path& path) {
    return !IsWithin(path, confinement.workspace) && IsWithinAny(path, confinement.writable);
  };
  story.record.widened =
      !story.traits.only_reads() &&
      (confinement.mode == Mode::kDangerFullAccess || std::ranges::any_of(opened, leads_out));
}

Result<Prospects> CallStories::ProspectsOf(const CallState& call, const CallRecord& record) const {
  Prospects prospects{.now = later_events_ > 0 ? time_ : began_at_,
                      .live = !record.imported && !record.inherited};
  if (!prospects.live || later_events_ > 0 || call.runs.empty()) return prospects;
  return log_->Read([&](const Snapshot& snapshot) -> Result<Prospects> {
    // An engine that has left since may have logged the end first.
    const Chain chain = TRY(snapshot.Describe(record.session));
    prospects.engine_lost =
        chain.events == seq_ + 1 && !snapshot.IsPresent(call.runs.front().engine);
    return prospects;
  });
}

Status CallStories::Close(CallState&& call) {
  const auto untold = call.call ? untold_.find(call.call->seq) : untold_.end();
  if (untold == untold_.end()) return {};
  CallStory& story = untold->second.story;
  CallRecord& record = story.record;
  const Prospects prospects = TRY(ProspectsOf(call, record));
  TellOutcome(call, prospects, record);
  record.retry_of = retries_.Add(call, story.traits, seq_);
  if (foreign_) TellOfForeignCall(call, policy_.workspace(), story);
  if (call.start) TellOfStart(std::move(call.start->value), story);
  if (call.result) TellOfEnd(*std::move(call.result), story);
  if (call.job_end) TellOfEnd(*std::move(call.job_end), story);
  LeaveOutDenied(story);
  if (call.start && !policy_.header.value.history.empty()) TRY(TellOfChanges(story));

  untold->second.closed = true;
  const auto hook = last_hook_.find(call.id);
  if (hook == last_hook_.end() || hook->second <= seq_) Complete(untold);
  return {};
}

Status CallStories::TellOfChanges(CallStory& story) const {
  CallRecord& record = story.record;
  CallHistory& history = story.history.emplace();
  history.workspace = policy_.workspace();
  history.net = TRY(changes_.Of(*log_, record.session, record.call_id, record.seq));
  history.hide = FileRules(Mode::kReadOnly, policy_.site(), policy_.roots()).hide;
  Fields settings;
  Fields section;
  const bool rules_known = settings.Read(policy_.config.value.settings) &&
                           section.Read(settings.Raw("history")) &&
                           Decode(section.Raw("exclude"), history.exclude);
  // A change of unknown owner names only one of the runs that may have made it.
  history.whole = rules_known && story.report.result.changes && history.net.exact() &&
                  !changes_.AnyUnowned(record.seq, seq_);
  record.changes.emplace();
  for (const auto& [path, span] : history.net.paths()) {
    if (path.empty() || !span.changed()) continue;
    record.changes->push_back({InWorkspace(history.workspace, path),
                               KindOfChange(span.before, span.after), span.uncertain});
  }
  return {};
}

void CallStories::Complete(UntoldCalls::iterator call) {
  const auto by_id = untold_by_id_.find(call->second.story.record.call_id);
  if (by_id != untold_by_id_.end() && by_id->second == call) untold_by_id_.erase(by_id);
  complete_.emplace(call->first, std::move(call->second.story));
  untold_.erase(call);
}

Status CallStories::Release() {
  constexpr size_t kMostHeldBack = 1000;
  while (!complete_.empty() &&
         (untold_.empty() || complete_.begin()->first < untold_.begin()->first ||
          complete_.size() > kMostHeldBack)) {
    TRY(sink_(complete_.begin()->second));
    complete_.erase(complete_.begin());
  }
  return {};
}

Status CallStories::Finish() {
  TRY(calls_.Finish());
  while (!untold_.empty()) Complete(untold_.begin());
  return Release();
}

}  // namespace paddock
