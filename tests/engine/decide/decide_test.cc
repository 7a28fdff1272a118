// The decision, with no log, disk or thread: each row changes one plain call, and names the step.
#include "engine/src/calls/decide.h"

#include "tests/support/testing.h"

namespace paddock {
namespace {

using Slot = PipelineState::Slot;

class DeclaredTool final : public Tool {
 public:
  explicit DeclaredTool(const BuiltInTool& tool) : Tool(SpecOf(tool, "")) {}
  Work Plan(const ToolInvocation& /*call*/) const override {
    throw std::logic_error("a decision plans nothing");
  }
};

// A first send of a command under workspace-write, which holds its slot.
struct Situation {
  Situation() {
    Use(kBashTool);
    policy.header = {0, 0, {.site = {.workspace = "/w", .scratch = "/state/scratch/s"}}};
    policy.config = {
        1, 0, {.defaults = kKnobs, .roots = {.state = "/state", .sensitive = {"/state"}}}};
  }

  void Use(const BuiltInTool& tool) {
    call.tool_name = tool.name;
    call.tool = std::make_shared<DeclaredTool>(tool);
  }
  void Log(const Record& record) { seen.call.Apply({.seq = seen.call.last_seq + 10}, record); }
  void Sent() { Log(record::ToolCall{.call_id = "c", .digest = "same"}); }
  void Started() {
    Sent();
    Log(record::ToolStart{.call_id = "c"});
  }
  Inspection& Inspected() {
    state.inspection = Inspection{.policy = policy, .operands = call.OperandsIn({"/w"})};
    for (const fs::path& path : call.request.write_paths) state.inspection->paths.push_back({path});
    return *state.inspection;
  }
  // It wants to write to /out, and has been denied that.
  void Wants(const Widening& request = {.write_paths = {"/out"}}) {
    call.request = request;
    Inspected();
    state.precedent = Precedent{.grounds = std::vector<Denial>()};
    state.rehearsal = Status();
  }
  void Asked() {
    Wants();
    Sent();
    Log(record::ApprovalAsked{
        {.id = "a", .call_id = "c", .request = call.request, .expires_at = 100}});
  }
  void Answered(Outcome outcome) {
    Asked();
    Log(record::ApprovalDecided{"a", "c", outcome});
  }

  static constexpr Policy kKnobs = {Mode::kWorkspaceWrite, Network::kOff, Approval::kAsk,
                                    Gate::kNone};
  Config config = Must(ParseConfig("", ""));
  Submission call{.session = "s", .call_id = "c", .digest = "same"};
  PipelineState state{.slot = Slot::kHeld};
  Observation& seen = state.seen;
  SessionPolicy& policy = seen.policy;
};

std::string Ending(const Report& report) {
  const CallResult& result = report.result;
  return Cat(result.status, result.code ? Cat(' ', *result.code) : "",
             result.replayed ? " replayed" : "");
}

std::string InWords(const Step& next) {
  const auto start = [](const step::Start& step) {
    return Cat("start ", step.confinement.mode,
               Contains(step.confinement.writable, "/out") ? " with /out" : "");
  };
  return std::visit(
      Overloaded{start, [](const step::Return& step) { return "return " + Ending(step.report); },
                 [](const step::End& step) { return "end " + Ending(step.report); },
                 [](const step::OpenAsk& step) {
                   return Cat("ask", step.ruling ? Cat(", ruled ", step.ruling->outcome) : "");
                 },
                 [](const step::SettleAsk& step) { return Cat("settle ", step.outcome); },
                 [](const step::Ready&) { return Cat("ready"); },
                 [](const step::Inspect&) { return Cat("inspect"); },
                 [](const step::LoadPrecedent&) { return Cat("load precedent"); },
                 [](const step::Rehearse&) { return Cat("rehearse"); },
                 [](const step::MakeDirectories&) { return Cat("make directories"); },
                 [](const step::ClaimSlot&) { return Cat("claim slot"); },
                 [](const step::CloseOrphans&) { return Cat("close orphans"); },
                 [](const step::Enqueue&) { return Cat("enqueue"); },
                 [](const step::AwaitOwner&) { return Cat("await owner"); },
                 [](const step::AwaitAnswer&) { return Cat("await answer"); },
                 [](const step::AwaitSlot&) { return Cat("await slot"); },
                 [](const step::AwaitRestore&) { return Cat("await restore"); },
                 [](const step::CatchUp&) { return Cat("catch up"); },
                 [](const step::RunHooks&) { return Cat("run hooks"); }},
      next);
}

struct Row {
  const char* what;
  void (*arrange)(Situation&);
  const char* step;
};

void ExpectSteps(std::initializer_list<Row> rows) {
  for (const Row& row : rows) {
    Situation it;
    row.arrange(it);
    EXPECT_EQ(InWords(Decide(it.config, it.call, it.state)), row.step) << row.what;
  }
}

// clang-format off
TEST(Decide, AFirstSend) {
  ExpectSteps({
      {"plain", [](Situation&) {}, "start workspace-write"},
      {"no slot", [](Situation& it) { it.state.slot = Slot::kNone; }, "claim slot"},
      {"queued", [](Situation& it) { it.state.slot = Slot::kQueued; }, "enqueue"},
      {"queued and logged", [](Situation& it) { it.state.slot = Slot::kQueued; it.Sent(); },
       "await slot"},
      {"in a restore", [](Situation& it) { it.seen.restoring = true; }, "enqueue"},
      {"in a restore, and logged", [](Situation& it) { it.seen.restoring = true; it.Sent(); },
       "await restore"},
      {"a job tool", [](Situation& it) { it.state.slot = Slot::kNone; it.Use(kJobListTool); },
       "start workspace-write"},
      {"only prepared, which takes no slot",
       [](Situation& it) { it.state.slot = Slot::kNone; it.call.only_prepares = true; }, "ready"},
      {"locked", [](Situation& it) { it.seen.lock = "it is locked"; },
       "end refused SESSION_LOCKED"},
      {"faulty", [](Situation& it) { it.call.fault = Error{Code::kUnknownTool, ""}; },
       "end error UNKNOWN_TOOL"},
      {"off its surface", [](Situation& it) { it.policy.header.value.surface = "gone"; },
       "end refused TOOL_NOT_EXPOSED"},
      {"an edit in an outage",
       [](Situation& it) { it.Use(kPatchTool); it.seen.sandbox_failed = true; },
       "end refused EDIT_UNVERIFIABLE"},
      {"beside orphans", [](Situation& it) { it.seen.orphans = true; }, "close orphans"},
  });
}

TEST(Decide, AResend) {
  ExpectSteps({
      {"other arguments", [](Situation& it) { it.Sent(); it.call.digest = "other"; },
       "return error CALL_CONFLICT"},
      {"running", [](Situation& it) { it.Started(); }, "await owner"},
      {"running under a lock", [](Situation& it) { it.Started(); it.seen.lock = "locked"; },
       "await owner"},
      {"abandoned", [](Situation& it) {
         it.Started();
         it.seen.abandoned = Report{{.status = CallStatus::kInterrupted}};
       }, "end interrupted"},
      {"ended", [](Situation& it) {
         it.Started();
         it.Log(record::ToolResult{{{.status = CallStatus::kFailed}}});
       }, "return failed replayed"},
      {"to an engine without its tool",
       [](Situation& it) { it.Sent(); it.call.fault = Error{Code::kUnknownTool, ""}; },
       "return error UNKNOWN_TOOL"},
  });
}

TEST(Decide, AStop) {
  ExpectSteps({
      {"a logged cancel", [](Situation& it) { it.Sent(); it.Log(record::ToolCancel{"c"}); },
       "end cancelled"},
      {"a cancel from this engine",
       [](Situation& it) { it.state.interruption.cancelled = Cancellation(); }, "end cancelled"},
      {"closing", [](Situation& it) { it.state.interruption.closing = true; },
       "return cancelled ENGINE_CLOSED"},
      {"draining, with a slot", [](Situation& it) { it.state.interruption.draining = true; },
       "start workspace-write"},
      {"draining, queued", [](Situation& it) {
         it.state.interruption.draining = true;
         it.state.slot = Slot::kQueued;
       }, "return cancelled ENGINE_CLOSED"},
      {"closing, with a waiting ask",
       [](Situation& it) { it.Asked(); it.state.interruption.closing = true; }, "return pending"},
      {"a cancel of an allowed call", [](Situation& it) {
         it.Answered(Outcome::kAllowedOnce);
         it.state.interruption.cancelled = Cancellation();
       }, "settle cancelled"},
  });
}

TEST(Decide, TheGateAndTheHooks) {
  ExpectSteps({
      {"gated", [](Situation& it) { it.policy.config.value.defaults.gate = Gate::kAsk; },
       "inspect"},
      {"refused by the gate",
       [](Situation& it) { it.Inspected().gating = Fail(Code::kCommandRefused); },
       "end refused COMMAND_REFUSED"},
      {"narrowed by the gate", [](Situation& it) { it.Inspected().gating = Gating{GateVerdict()}; },
       "start read-only"},
      {"questioned by the gate",
       [](Situation& it) { it.Wants({}); it.Inspected().gating = Gating{GateVerdict(), "why"}; },
       "ask"},
      {"a before hook", [](Situation& it) { it.config.hooks = {{.when = HookTime::kBefore}}; },
       "run hooks"},
      {"a hook that passed", [](Situation& it) {
         it.config.hooks = {{.when = HookTime::kBefore}};
         it.state.before_hooks = Status();
       }, "start workspace-write"},
      {"a hook that failed",
       [](Situation& it) { it.state.before_hooks = Fail(Code::kHookRefused); },
       "end refused HOOK_REFUSED"},
  });
}

TEST(Decide, ARequestForMore) {
  ExpectSteps({
      {"not looked at", [](Situation& it) { it.Wants(); it.state.inspection.reset(); }, "inspect"},
      {"past unknown", [](Situation& it) { it.Wants(); it.state.precedent.reset(); },
       "load precedent"},
      {"grounded", [](Situation& it) { it.Wants(); }, "ask"},
      {"not tried out", [](Situation& it) {
         it.Wants();
         it.state.inspection->operands.command = "make";
         it.state.rehearsal.reset();
       }, "rehearse"},
      {"cannot be given",
       [](Situation& it) { it.Wants(); it.state.rehearsal = Fail(Code::kSandboxUnavailable); },
       "end error SANDBOX_UNAVAILABLE"},
      {"ungrounded", [](Situation& it) { it.Wants(); it.state.precedent = Precedent(); },
       "end refused ESCALATION_UNGROUNDED"},
      {"rejected before", [](Situation& it) { it.Wants(); it.state.precedent->rejected_by = "someone"; },
       "end refused ALREADY_REJECTED"},
      {"never asks", [](Situation& it) {
         it.policy.config.value.defaults.approval = Approval::kNever;
         it.Wants();
       }, "end refused APPROVAL_DISABLED"},
      {"no wider", [](Situation& it) {
         it.config.ignore_redundant_escalation = false;
         it.Wants({.mode = Mode::kWorkspaceWrite});
       }, "end refused ESCALATION_NOT_WIDER"},
      {"the state directory", [](Situation& it) { it.Wants({.write_paths = {"/state"}}); },
       "end error STATE_EXPOSED"},
      {"under a rule", [](Situation& it) {
         it.config.approval_rules = {{.mode = Mode::kDangerFullAccess, .allow = false}};
         it.Wants({.mode = Mode::kDangerFullAccess});
       }, "ask, ruled rejected"},
  });
}

TEST(Decide, AnAsk) {
  ExpectSteps({
      {"waiting", [](Situation& it) { it.Asked(); }, "await answer"},
      {"deferred", [](Situation& it) { it.Asked(); it.call.on_ask = OnAsk::kDefer; },
       "return pending"},
      {"nobody answers",
       [](Situation& it) { it.Asked(); it.state.unanswered = it.state.asked_here = true; },
       "settle unavailable"},
      {"nobody answers an earlier send's",
       [](Situation& it) { it.Asked(); it.state.unanswered = true; }, "return pending"},
      {"expired", [](Situation& it) { it.Asked(); it.seen.now = 100; }, "settle cancelled"},
      {"rejected", [](Situation& it) { it.Answered(Outcome::kRejected); },
       "end refused APPROVAL_REJECTED"},
      {"allowed", [](Situation& it) { it.Answered(Outcome::kAllowedOnce); },
       "start workspace-write with /out"},
      {"allowed too long ago",
       [](Situation& it) { it.Answered(Outcome::kAllowedOnce); it.seen.now = 100; },
       "settle cancelled"},
      {"allowed, then voided", [](Situation& it) {
         it.Answered(Outcome::kAllowedOnce);
         it.Log(record::ApprovalVoided{"a", "c"});
       }, "end refused APPROVAL_CANCELLED"},
      {"allowed, but it leads elsewhere now", [](Situation& it) {
         it.Answered(Outcome::kAllowedOnce);
         it.state.inspection->target_digest = "elsewhere";
       }, "end error ROOT_CHANGED"},
  });
}
// clang-format on

}  // namespace
}  // namespace paddock
