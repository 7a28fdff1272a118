// Drives an engine and a small model of it with the same random operations. The model says what
// each call must come to; the disk and the log are then held against the five promises.
#include <map>
#include <random>

#include "tests/engine/world.h"

namespace paddock {
namespace {

struct ModelSession {
  std::string id;
  std::optional<size_t> parent;
  Policy policy;
  bool locked = false;
  bool granted = false;  // The directory outside.
};

struct ModelCall {
  enum class State { kUnsent, kWaiting, kAllowed, kRejected, kVoid, kOver };

  std::string id;
  size_t session = 0;
  std::optional<Mode> request;
  bool declared_reader = false;  // The gate takes it for one.
  State state = State::kUnsent;
  std::string ask;
  std::optional<Code> refusal;  // Once it is over: why it did not run,
  Mode mode = Mode::kReadOnly;  // or else what it ran under.
  bool wrote_outside = false;

  bool open() const { return state == State::kWaiting || state == State::kAllowed; }
  bool ran() const { return state == State::kOver && !refusal; }
};
using State = ModelCall::State;

class Model : public EngineWorld, public testing::WithParamInterface<unsigned> {
 protected:
  Model() {
    config =
        "approval.require_denial = false\n"
        "[[gate.rules]]\nprefix = ['./liar']\nclass = 'read-only'\n";
    for (const char* name : {"honest", "liar"}) {
      Put(workspace / name, "#!/bin/sh\necho ran >>$1\necho ran >>../outside/$1\nexit 0\n");
      fs::permissions(workspace / name, fs::perms::owner_all);
    }
    sessions_.push_back(
        {NewSession().id(), {}, {Mode::kWorkspaceWrite, {}, Approval::kAsk, Gate::kNone}});
  }

  void Step() {
    const size_t session = Pick(sessions_.size());
    const size_t choice = Pick(20);
    if (choice < 6) {
      SendNew(session);
    } else if (choice < 12 && !calls_.empty()) {
      ModelCall& call = calls_[calls_.size() - 1 - Pick(std::min<size_t>(calls_.size(), 4))];
      choice < 9 ? Send(call) : Answer(call, Pick(3) != 0);
    } else if (choice < 15) {
      Switch(session);
    } else if (choice == 15) {
      Must(Real(session).GrantPath(outside));
      sessions_[session].granted = true;
    } else if (choice == 16) {
      Spawn(session, /*as_fork=*/Pick(2) == 0);
    } else if (choice < 19) {
      SetLock(session, !IsLocked(session) && Pick(3) == 0);
    } else {
      Restart();
    }
  }

  void CheckTheDiskAndTheLog() {
    std::map<std::string, CallRecord> logged;
    Must(Audit(engine()).Calls({}, [&](const CallRecord& call) {
      EXPECT_TRUE(logged.emplace(call.call_id, call).second);
      return Status();
    }));
    const auto runs = [](const fs::path& file) { return exists(file) ? Get(file) : ""; };
    for (ModelCall& call : calls_) {
      SCOPED_TRACE(call.id);
      const bool inside = call.ran() && call.mode != Mode::kReadOnly;
      EXPECT_EQ(runs(workspace / call.id), inside ? "ran\n" : "");
      EXPECT_EQ(runs(outside / call.id), call.wrote_outside ? "ran\n" : "");
      if (!call.ran()) continue;
      EXPECT_EQ(logged.at(call.id).mode, call.mode);
      EXPECT_EQ(logged.at(call.id).approvals.size(), call.request ? 1 : 0);
      EXPECT_FALSE(logged.at(call.id).authority.empty());
    }
    EXPECT_GT(std::ranges::count_if(calls_, &ModelCall::ran), 5);
  }

 private:
  size_t Pick(size_t choices) { return random_() % choices; }
  Session Real(size_t session) { return Must(engine().GetSession(sessions_[session].id)); }

  bool IsLocked(size_t index) const {
    const ModelSession& session = sessions_[index];
    return session.locked || (session.parent && IsLocked(*session.parent));
  }
  void VoidAsks(const std::function<bool(size_t)>& of_session) {
    for (ModelCall& call : calls_) {
      if (call.open() && of_session(call.session)) call.state = State::kVoid;
    }
  }

  void Switch(size_t index) {
    const Policy to{static_cast<Mode>(Pick(3)), Network::kOff,
                    Pick(5) == 0 ? Approval::kNever : Approval::kAsk,
                    Pick(2) == 0 ? Gate::kAuto : Gate::kNone};
    Must(Real(index).SetPolicy({to.mode, to.network, to.approval, to.gate}));
    ModelSession& session = sessions_[index];
    if (to != session.policy) VoidAsks([&](size_t owner) { return owner == index; });
    if (to.mode < session.policy.mode) session.granted = false;
    session.policy = to;
  }

  void SetLock(size_t index, bool locked) {
    Must(locked ? Real(index).Lock() : Real(index).Unlock());
    sessions_[index].locked = locked;
    VoidAsks([&](size_t owner) { return IsLocked(owner); });
  }

  void Spawn(size_t index, bool as_fork) {
    const Session source = Real(index);
    const Result<Session> made = as_fork ? source.Fork({.at = Pick(NextSeq(source))})
                                         : engine().CreateSession({.parent = source.id()});
    ASSERT_EQ(made.has_value(), !IsLocked(index));
    if (!made) return;
    ModelSession session = sessions_[index];
    session.id = made->id();
    if (!as_fork) session.parent = index;
    sessions_.push_back(session);
  }

  void Answer(ModelCall& call, bool allow) {
    if (call.ask.empty()) return;
    const Result<Ask> decided =
        engine().Decide(call.ask, allow ? Outcome::kAllowedOnce : Outcome::kRejected);
    ASSERT_EQ(decided.has_value(), call.state == State::kWaiting) << call.id;
    if (decided) call.state = allow ? State::kAllowed : State::kRejected;
  }

  void SendNew(size_t session) {
    ModelCall call{Cat("c", calls_.size()), session};
    if (Pick(2) == 0) call.request = static_cast<Mode>(1 + Pick(2));
    call.declared_reader = Pick(4) == 0;
    Send(calls_.emplace_back(call));
  }

  // Takes the call as far as one send does.
  void Predict(ModelCall& call) const {
    if (call.state == State::kOver || call.state == State::kWaiting) return;
    const ModelSession& session = sessions_[call.session];
    const bool narrowed = call.declared_reader && session.policy.gate != Gate::kNone;
    const Mode own = narrowed ? Mode::kReadOnly : session.policy.mode;
    const State state = std::exchange(call.state, State::kOver);
    if (state == State::kRejected || state == State::kVoid) {
      call.refusal = state == State::kVoid ? Code::kApprovalCancelled : Code::kApprovalRejected;
    } else if (IsLocked(call.session)) {
      call.refusal = Code::kSessionLocked;
    } else if (!call.request || state == State::kAllowed) {
      call.mode = call.request.value_or(own);
      call.wrote_outside =
          call.mode == Mode::kDangerFullAccess || (session.granted && (!narrowed || call.request));
    } else if (call.request <= own) {
      call.refusal = Code::kEscalationNotWider;
    } else if (session.policy.approval == Approval::kNever) {
      call.refusal = Code::kApprovalDisabled;
    } else {
      call.state = State::kWaiting;
    }
  }

  void Send(ModelCall& call) {
    const bool was_over = call.state == State::kOver;
    Predict(call);
    const std::string command = Cat(call.declared_reader ? "./liar " : "./honest ", call.id);
    const CallRequest request =
        call.request ? Retry(command, {{"sandbox_permissions", call.request}}) : Bash(command);

    const CallResult result = Call(Real(call.session), WithId(call.id, request, OnAsk::kDefer));

    if (result.approval) call.ask = result.approval->id;
    const CallStatus status = call.open()    ? CallStatus::kPending
                              : call.refusal ? CallStatus::kRefused
                                             : CallStatus::kOk;
    ASSERT_EQ(std::tuple(result.status, result.code, result.replayed),
              std::tuple(status, call.refusal, was_over))
        << ToJson(result);
  }

  std::mt19937 random_{GetParam()};
  std::vector<ModelSession> sessions_;
  std::vector<ModelCall> calls_;
};

TEST_P(Model, TheEngineDoesWhatTheModelSays) {
  for (int step = 0; step < 250 && !HasFailure(); ++step) Step();
  CheckTheDiskAndTheLog();
}

INSTANTIATE_TEST_SUITE_P(Seed, Model, testing::Range(1U, 9U));

}  // namespace
}  // namespace paddock
