#include "engine/src/sessions/answers.h"

#include <set>

#include "engine/src/records/codec.h"
#include "engine/src/sessions/describe.h"
#include "engine/src/sessions/switches.h"
#include "events/src/base/clock.h"

namespace paddock {
namespace {

Result<AskState> AskAt(const Snapshot& snapshot, const EventAddress& address) {
  const StoredSession log(snapshot, address.session);
  Event asked = TRY(log.At(address.seq));
  return FoldAsk(log, std::move(asked));
}

// Logs the expiry of those asks that nobody is waiting on, so that they are not read again.
Status SweepExpired(Writer& writer, const std::vector<EventAddress>& expired) {
  for (const EventAddress& address : expired) {
    const AskState ask = TRY(AskAt(writer, address));
    if (!ask.waiting()) continue;
    Transaction transaction(writer, address.session);
    TRY(VoidAsk(transaction, ask, Core::Itself(), std::string(kExpiredReason)));
  }
  return {};
}

Status GrantRequest(const Core& core, Transaction& transaction, const Ask& ask, Actor by) {
  by.source = "approval";
  for (const fs::path& path : ask.request.write_paths) {
    TRY(GrantOnce(core, transaction, {.path = path}, by, ask.id));
  }
  for (const std::string& host : ask.request.hosts) {
    TRY(GrantOnce(core, transaction, {.host = host}, by, ask.id));
  }
  return {};
}

}  // namespace

Result<Ask> DescribeAsk(const std::string& session, const AskState& state) {
  Ask ask = TRY(DecodeWith(state.asked, [](const Json& data) {
    Ask decoded = data;
    if (decoded.tool == "bash") ReadField(data.at("arguments"), "command", decoded.command);
    return decoded;
  }));
  ask.session = session;
  ask.reason = state.reason;
  if (state.decision) {
    ask.outcome = state.decision->value;
    ask.by = state.decision->by;
  } else if (NowMs() >= state.expires_at) {
    ask.outcome = Outcome::kCancelled;
    ask.by = Core::Itself().by;
    ask.reason = kExpiredReason;
  }
  return ask;
}

Result<Ask> GetAsk(const Core& core, const std::string& id) {
  return core.Read([&](const Snapshot& snapshot) -> Result<Ask> {
    const EventAddress address = TRY(LocateAsk(snapshot, id));
    const AskState state = TRY(AskAt(snapshot, address));
    return DescribeAsk(address.session, state);
  });
}

Result<std::vector<Ask>> ListAsks(Core& core, const std::string& session) {
  std::vector<Ask> waiting;
  std::vector<EventAddress> expired;
  TRY(core.Read([&](const Snapshot& snapshot) -> Status {
    std::vector<std::string> tree;
    if (!session.empty()) tree = TRY(SessionTree(snapshot, session));
    const std::set<std::string> wanted(tree.begin(), tree.end());
    const std::vector<EventAddress> open = TRY(LocateOpenAsks(snapshot));
    for (const EventAddress& address : open) {
      if (!session.empty() && !wanted.contains(address.session)) continue;
      const AskState state = TRY(AskAt(snapshot, address));
      if (!state.waiting()) continue;
      Ask ask = TRY(DescribeAsk(address.session, state));
      ask.outcome ? expired.push_back(address) : waiting.push_back(std::move(ask));
    }
    return {};
  }));
  // The list is right without it, as it must be for a reader who cannot write.
  if (!expired.empty()) {
    std::ignore = core.Write([&](Writer& writer) { return SweepExpired(writer, expired); });
  }
  return waiting;
}

void ConsultAnswerers(Core& core, const Ask& ask, std::function<void()> unanswered) {
  Consultation consultation{.post = core.callbacks().executor()};
  const auto shared = std::make_shared<const Ask>(ask);
  for (Answerer& answerer : core.answerers()) {
    consultation.answerers.emplace_back([shared, answerer = std::move(answerer)](Reply reply) {
      answerer(*shared, std::move(reply));
    });
  }
  // A Reply can outlive the engine.
  consultation.conclude = [weak = core.weak_from_this(), shared,
                           unanswered = std::move(unanswered)](std::optional<Answer> answer) {
    const std::shared_ptr<Core> living = weak.lock();
    if (!living) return;
    if (!answer) {
      unanswered();
      return;
    }
    if (answer->outcome == Outcome::kAllowedSession && !shared->grantable) {
      answer->outcome = Outcome::kAllowedOnce;
    }
    const Result<Ask> decided = DecideAsk(*living, shared->id, *answer);
    if (decided || decided.error().code == Code::kAlreadyDecided) return;
    living->Log(Severity::kError, Cat("the answer to the ask ", shared->id,
                                      " was not logged: ", decided.error().message));
  };
  Consult(std::move(consultation));
}

Result<Ask> DecideAsk(Core& core, const std::string& id, const Answer& answer) {
  const Actor by = core.ActorFor(answer.by);
  return core.Write([&](Writer& writer) -> Result<Ask> {
    const EventAddress address = TRY(LocateAsk(writer, id));
    AskState state = TRY(AskAt(writer, address));
    const Ask ask = TRY(DescribeAsk(address.session, state));
    if (state.waiting() && ask.outcome) {
      return Fail(Code::kAlreadyDecided, "the ask ", id, " has expired; a new call can ask again");
    }
    const bool for_session = answer.outcome == Outcome::kAllowedSession;
    if (for_session && !ask.grantable && state.waiting()) {
      return Fail(Code::kInvalidArguments,
                  "only paths and hosts can be allowed for a session; allow this ask once, or "
                  "switch the session's policy");
    }
    Transaction transaction(writer, address.session);
    const Standing logged = TRY(FoldStanding(transaction));
    if (state.waiting() && Allows(answer.outcome) &&
        logged.knobs.approval.value == Approval::kNever) {
      return Fail(Code::kAlreadyDecided, "the ask ", id,
                  " is void: its session's approval policy has become \"never\"");
    }
    TRY(AnswerAsk(transaction, state, answer.outcome, by, answer.reason));
    if (for_session) TRY(GrantRequest(core, transaction, ask, by));
    state = TRY(AskAt(writer, address));
    return DescribeAsk(address.session, state);
  });
}

}  // namespace paddock
