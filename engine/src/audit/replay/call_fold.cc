#include "engine/src/audit/replay/call_fold.h"

#include <array>

#include "approval/src/asks/asks.h"
#include "engine/src/records/codec.h"

namespace paddock {
namespace {

// The last three are DeepSeek Harness's.
bool OnlyReads(std::string_view tool) {
  constexpr auto kReaders = std::to_array<std::string_view>(
      {"read_file", "search_files", "job_output", "job_list", "job_kill", "read", "grep", "glob"});
  return Contains(kReaders, tool);
}

// A foreign log states at most a mode.
Confinement ForeignConfinement(std::optional<Mode> mode, const fs::path& workspace) {
  Confinement confinement{.mode = mode.value_or(Mode::kDangerFullAccess), .workspace = workspace};
  if (mode == Mode::kWorkspaceWrite) confinement.writable = {workspace, "/tmp"};
  return confinement;
}

}  // namespace

CallFold::CallFold(CallRecord blank, std::int64_t own_from, Sink<CallStory> sink)
    : blank_(std::move(blank)), own_from_(own_from), sink_(std::move(sink)) {}

Result<CallFold> CallFold::Begin(Core& core, const std::string& session,
                                 std::optional<std::int64_t> at, Sink<CallStory> sink) {
  return core.Read([&](const Snapshot& snapshot) -> Result<CallFold> {
    const Chain chain = TRY(snapshot.Describe(session));
    const StoredSession log(snapshot, session, at.value_or(kEndOfLog));
    const std::optional<Event> mark = TRY(log.Last({.type = kForkedEvent}));
    CallFold fold({.session = session, .imported = chain.sealed}, mark ? mark->seq : 0, sink);
    TRY(log.Scan({.type = kHookStartEvent}, [&](const Event& hook) {
      fold.fields_.Read(hook.data);
      fold.last_hook_[fold.fields_.Text("call_id")] = hook.seq;
      return true;
    }));
    return fold;
  });
}

Status CallFold::Add(const Event& event) {
  fields_.Read(event.data);
  if (event.seq == 0) foreign_ = blank_.imported && !fields_.Raw("format").empty();
  if (policy_.Add(event, fields_)) return event.type == kForkedEvent ? Finish() : Status();

  const auto found = open_.find(fields_.Text("call_id"));
  if (found != open_.end()) {
    Entry& entry = found->second;
    if (event.type != kCallEvent) {
      Continue(event, entry);
      const auto hook = last_hook_.find(found->first);
      const bool hook_to_come = hook != last_hook_.end() && hook->second > event.seq;
      if (!entry.has_result || entry.has_job || hook_to_come) return {};
    }
    const std::int64_t seq = entry.story.record.seq;
    ended_[seq] = std::move(entry.story);
    ids_.erase(seq);
    open_.erase(found);
  }
  if (event.type == kCallEvent) Open(event);
  return Release();
}

void CallFold::Open(const Event& event) {
  CallStory story{.record = blank_, .hash = event.hash};
  CallRecord& record = story.record;
  record.seq = event.seq;
  record.time = event.time;
  record.call_id = fields_.Text("call_id");
  record.tool = fields_.Text("tool");
  record.summary = fields_.Text("summary");
  record.inherited = event.seq < own_from_;
  TakeStandingPolicy(record);
  if (Fields arguments; arguments.Read(fields_.Raw("arguments"))) {
    story.arguments = fields_.Raw("arguments");
    const std::string path = arguments.Text(foreign_ ? "file_path" : "path");
    const Result<Standing>& standing = policy_.standing();
    if (standing && !path.empty())
      story.target = Normal(standing->origin.header.site.workspace / path);
  }
  // A foreign log has no tool/start, so any of its calls may have run.
  if (foreign_ && !OnlyReads(record.tool) && story.target.empty()) AssumeStarted(story);
  const std::string& id = ids_[event.seq] = record.call_id;
  open_[id] = {std::move(story)};
}

void CallFold::AssumeStarted(CallStory& story) {
  const Result<Standing>& standing = policy_.standing();
  story.confinement = std::make_shared<Confinement>(ForeignConfinement(
      story.record.mode, standing ? standing->origin.header.site.workspace : fs::path("/")));
}

void CallFold::TakeStandingPolicy(CallRecord& record) {
  record.mode = policy_.mode();
  if (!record.mode) return;
  const Standing& standing = *policy_.standing();
  const Setting<Mode>& mode = standing.knobs.mode;
  record.authority = {mode.seq < 0 ? CallRecord::Authority{"default", standing.config.seq, "config"}
                                   : CallRecord::Authority{"switch", mode.seq, mode.by}};
  if (foreign_) return;
  record.network =
      mode.value == Mode::kDangerFullAccess ? Network::kHost : standing.knobs.network.value;
}

void CallFold::Continue(const Event& event, Entry& entry) {
  CallRecord& record = entry.story.record;
  if (event.type == kStartEvent) {
    // Most starts repeat the one before in all that is used here, and decoding them is slow.
    std::string terms = Cat(fields_.Raw("policy"), '\n', fields_.Raw("confinement"), '\n',
                            fields_.Raw("authority"), '\n', fields_.Raw("approval_id"));
    if (!start_ || terms != start_terms_) {
      auto start = Decode<StartRecord>(event);
      if (!start) return;
      start_ = std::make_shared<StartRecord>(*std::move(start));
      start_terms_ = std::move(terms);
    }
    TakeStart(entry.story);
  } else if (event.type == kHookStartEvent) {
    auto confinement = DecodeField<Confinement>(event, "confinement");
    if (confinement) entry.story.hooks.push_back(*std::move(confinement));
  } else if (event.type == kAskedEvent) {
    auto ask = Decode<Ask>(event);
    if (!ask) return;
    ask->session = record.session;
    ask->outcome.reset();  // Only approval/decided can say these.
    ask->by.reset();
    if (Fields arguments; arguments.Read(ask->arguments) && !arguments.Raw("command").empty()) {
      ask->command = arguments.Text("command");
    }
    record.approvals.push_back(*std::move(ask));
    record.status = CallStatus::kPending;
  } else if (event.type == kDecidedEvent || event.type == kVoidedEvent) {
    const auto ask = std::ranges::find(record.approvals, fields_.Text("id"), &Ask::id);
    if (ask != record.approvals.end()) TakeAnswer(event, *ask, record);
    if (foreign_ && entry.story.confinement) AssumeStarted(entry.story);  // Perhaps in a new mode.
  } else if (event.type == kJobStartEvent) {
    entry.has_job = true;
  } else if (event.type == kJobEndEvent) {
    entry.has_job = false;
    TakeEnd(Decode<Report>(event).value_or(Report()), entry.story);
  } else if (event.type == kResultEvent) {
    auto report = Decode<Report>(event);
    entry.has_result = true;
    if (!report) return;
    record.status = report->result.status;
    record.code = report->result.code;
    // A foreign log has no tool/start, so only the result shows that the call ran.
    if (foreign_ && record.status > CallStatus::kPending) {
      record.widened = record.mode == Mode::kDangerFullAccess && !OnlyReads(record.tool);
    }
    // A quick job may have ended already, and has more to tell.
    if (entry.story.report.result.call_id.empty()) TakeEnd(*std::move(report), entry.story);
  }
}

void CallFold::TakeStart(CallStory& story) {
  const StartRecord& start = *start_;
  CallRecord& record = story.record;
  const Confinement& confinement = start.confinement;
  record.mode = start.policy.mode;
  record.network = start.policy.network;
  record.authority.clear();
  for (const auto& [kind, seq, by] : start.authority) record.authority.push_back({kind, seq, by});
  record.status.reset();
  // The gate knows whether a host's tool mutates. What it makes of a command is only a guess.
  const bool host_reader =
      record.tool != "bash" && start.gate && start.gate->command_class == CommandClass::kReadOnly;
  if (!OnlyReads(record.tool) && !host_reader) story.confinement = {start_, &confinement};

  std::vector<fs::path> opened;
  for (const Ask& ask : record.approvals) {
    if (ask.id == start.approval_id) opened = ask.request.write_paths;
  }
  if (const Result<Standing>& standing = policy_.standing()) {
    for (const Setting<Grant>& grant : standing->grants) opened.push_back(grant.value.path);
  }
  const auto leads_out = [&](const fs::path& path) {
    return !IsWithin(path, confinement.workspace) && IsWithinAny(path, confinement.writable);
  };
  record.widened = !OnlyReads(record.tool) && (confinement.mode == Mode::kDangerFullAccess ||
                                               std::ranges::any_of(opened, leads_out));
}

void CallFold::TakeEnd(Report report, CallStory& story) const {
  CallRecord& record = story.record;
  const CallResult& result = report.result;
  if (result.sandbox) {
    record.denials_cut = result.sandbox->denials_cut;
    record.denied = result.sandbox->denied;
    record.denials = result.sandbox->denials;
  }
  if (result.changed_paths) record.changed_paths = *result.changed_paths;
  if (result.exit_code) record.exit_code = result.exit_code;
  record.changed_paths_cut = result.changed_paths_cut;

  story.lists_workspace_only = fields_.Raw("changed_paths_cut").empty();
  if (story.lists_workspace_only) {
    // That release cut its lists at these lengths, and did not say so.
    record.changed_paths_cut = record.changed_paths.size() >= 200;
    record.denials_cut = record.denials.size() >= 50;
  }
  story.report = std::move(report);
}

void CallFold::TakeAnswer(const Event& event, Ask& ask, CallRecord& record) {
  if (!fields_.Raw("reason").empty()) ask.reason = fields_.Text("reason");
  const auto outcome = Parse<Outcome>(fields_.Text("outcome"));
  // A deferred call that is never sent again has no result to say so.
  if (record.status == CallStatus::kPending && !(outcome && Allows(*outcome))) {
    record.status = CallStatus::kRefused;
  }
  if (event.type != kDecidedEvent || !outcome || ask.outcome) return;
  ask.outcome = *outcome;
  if (!fields_.Raw("by").empty()) ask.by = fields_.Text("by");
  if (foreign_ && Allows(*outcome)) {
    if (ask.request.mode) record.mode = ask.request.mode;
    record.authority.push_back({"approval", event.seq, ask.by.value_or("")});
  }
}

Status CallFold::Release() {
  constexpr size_t kMostHeldBack = 1000;
  while (!ended_.empty() && (ids_.empty() || ended_.begin()->first < ids_.begin()->first ||
                             ended_.size() > kMostHeldBack)) {
    TRY(sink_(ended_.begin()->second));
    ended_.erase(ended_.begin());
  }
  return {};
}

Status CallFold::Finish() {
  for (auto& [id, entry] : open_) {
    const std::int64_t seq = entry.story.record.seq;
    ended_[seq] = std::move(entry.story);
  }
  open_.clear();
  ids_.clear();
  return Release();
}

}  // namespace paddock
