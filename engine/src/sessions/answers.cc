#include "engine/src/sessions/answers.h"

#include <set>

#include "engine/src/model/tags.h"
#include "engine/src/sessions/asks.h"
#include "engine/src/sessions/describe.h"
#include "engine/src/sessions/switches.h"
#include "events/src/base/utf8.h"
#include "events/src/mask/cuts.h"
#include "events/src/mask/mask.h"

namespace paddock {
namespace {

constexpr size_t kLongestReason = 4096;

Result<EventAddress> LocateAsk(const Snapshot& snapshot, std::string_view id) {
  const std::vector<EventAddress> events = TRY(snapshot.Find(AskTag(id)));
  if (!events.empty()) return events.front();
  return Fail(Code::kNotFound, "no ask \"", FirstChars(id, 200),
              "\"; `paddock approvals list` shows those that wait");
}

Result<AskState> AskAt(const Snapshot& snapshot, const EventAddress& address) {
  const SessionView log(snapshot, address.session);
  const auto asked = TRY(log.At(address.seq).and_then(ReadRecord<record::ApprovalAsked>));
  const CallState call = TRY(LoadCall(log, asked.ask.call_id));
  if (const AskState* state = call.FindAsk(asked.ask.id)) return *state;
  return Fail(Code::kCorruptLog, "the index lacks the ask ", asked.ask.id,
              "; run `paddock reindex`");
}

Result<Ask> DescribeAskAt(const Snapshot& snapshot, const EventAddress& address) {
  const AskState state = TRY(AskAt(snapshot, address));
  return state.Describe(address.session, snapshot.Now());
}

// Logs the expiry of those asks that nobody is waiting on, so that they are not read again.
Status SweepExpired(Writer& writer, const std::vector<EventAddress>& expired) {
  for (const EventAddress& address : expired) {
    Transaction transaction = TRY(Transaction::Claim(writer, address.session));
    const AskState ask = TRY(AskAt(writer, address));
    if (ask.waiting()) TRY(VoidAsk(transaction, ask, EngineItself(), std::string(kExpiredReason)));
  }
  return {};
}

Status CheckAnswerable(const Transaction& transaction, const Ask& ask, Outcome outcome) {
  if (transaction.now() >= ask.expires_at) {
    return Fail(Code::kAlreadyDecided, "the ask ", ask.id,
                " has expired; a new call can ask again");
  }
  if (outcome == Outcome::kAllowedSession && !ask.grantable) {
    return Fail(Code::kInvalidArguments,
                "only paths and hosts can be allowed for a session; allow this ask once, or "
                "switch the session's policy");
  }
  const SessionPolicy logged = TRY(LoadPolicy(transaction));
  if (!Allows(outcome) || logged.knobs().approval != Approval::kNever) return {};
  return Fail(Code::kAlreadyDecided, "the ask ", ask.id,
              " is void: its session's approval policy has become \"never\"");
}

Status GrantRequest(Transaction& transaction, const Ask& ask, Actor by) {
  by.source = "approval";
  for (const fs::path& path : ask.request.write_paths) {
    TRY(GrantOnce(transaction, {.path = path}, by, ask.id));
  }
  for (const std::string& host : ask.request.hosts) {
    TRY(GrantOnce(transaction, {.host = host}, by, ask.id));
  }
  return {};
}

void LogAnswer(Log& log, const Ask& ask, Answer answer) {
  if (answer.outcome == Outcome::kAllowedSession && !ask.grantable) {
    answer.outcome = Outcome::kAllowedOnce;
  }
  // An answerer cannot be told that its reason is too long, and its answer must not be lost.
  if (answer.reason) answer.reason = std::string(MaskableHead(*answer.reason, kLongestReason));
  const Result<Ask> decided = DecideAsk(log, ask.id, answer);
  if (decided ||
      Contains(std::array{Code::kAlreadyDecided, Code::kEngineClosed}, decided.error().code))
    return;
  log.Warn(Severity::kError,
           Cat("the answer to the ask ", ask.id, " was not logged: ", decided.error().message),
           ask.session, ask.call_id);
}

}  // namespace

Result<Ask> GetAsk(const Log& log, const std::string& id) {
  return log.Read([&](const Snapshot& snapshot) -> Result<Ask> {
    const EventAddress address = TRY(LocateAsk(snapshot, id));
    return DescribeAskAt(snapshot, address);
  });
}

Result<std::vector<Ask>> ListAsks(Log& log, const std::string& session) {
  std::vector<Ask> waiting;
  std::vector<EventAddress> expired;
  TRY(log.Read([&](const Snapshot& snapshot) -> Status {
    std::vector<std::string> tree;
    if (!session.empty()) tree = TRY(SessionTree(snapshot, session));
    const std::set<std::string> wanted(tree.begin(), tree.end());
    const std::vector<EventAddress> open = TRY(snapshot.Find(kOpenAskTag));
    for (const EventAddress& address : open) {
      if (!session.empty() && !wanted.contains(address.session)) continue;
      const AskState state = TRY(AskAt(snapshot, address));
      if (!state.waiting()) continue;
      Ask ask = state.Describe(address.session, snapshot.Now());
      ask.outcome ? expired.push_back(address) : waiting.push_back(std::move(ask));
    }
    return {};
  }));
  // The list is right without it, as it must be for a reader who cannot write.
  if (!expired.empty()) {
    std::ignore = log.Write({}, [&](Writer& writer) { return SweepExpired(writer, expired); });
  }
  return waiting;
}

Result<Ask> DecideAsk(Log& log, const std::string& id, const Answer& answer) {
  const Actor by = log.ActorFor(answer.by);
  std::optional<std::string> reason = answer.reason;
  if (reason && FirstChars(*reason, kLongestReason).size() < reason->size()) {
    return Fail(Code::kInvalidArguments, "a reason is at most ", kLongestReason,
                " characters; the ask still waits for its answer");
  }
  if (reason) reason = MaskText(ToUtf8(*reason));
  return log.Write({}, [&](Writer& writer) -> Result<Ask> {
    const EventAddress address = TRY(LocateAsk(writer, id));
    Transaction transaction = TRY(Transaction::Claim(writer, address.session));
    const AskState state = TRY(AskAt(writer, address));
    if (state.waiting()) TRY(CheckAnswerable(transaction, state.ask(), answer.outcome));
    TRY(AnswerAsk(transaction, state, answer.outcome, by, reason));
    if (answer.outcome == Outcome::kAllowedSession) TRY(GrantRequest(transaction, state.ask(), by));
    return DescribeAskAt(writer, address);
  });
}

void Answerers::Add(Answerer answerer) {
  const std::scoped_lock lock(mutex_);
  if (answerer && !closed_) chain_.push_back(std::move(answerer));
}

void Answerers::Consult(const Ask& ask, Task unanswered) const {
  const auto shared = std::make_shared<const Ask>(ask);
  Consultation consultation{.post = callbacks_};
  consultation.conclude = [log = log_, shared,
                           unanswered = std::move(unanswered)](std::optional<Answer> answer) {
    if (!answer) {
      unanswered();
    } else if (const std::shared_ptr<Log> open = log.lock()) {
      LogAnswer(*open, *shared, *std::move(answer));
    }
  };
  std::unique_lock lock(mutex_);
  for (const Answerer& answerer : chain_) {
    consultation.answerers.emplace_back(
        [shared, answerer](Reply reply) { answerer(*shared, std::move(reply)); });
  }
  lock.unlock();
  paddock::Consult(std::move(consultation));
}

void Answerers::Close() {
  std::vector<Answerer> dropped;  // Destroyed outside the lock.
  const std::scoped_lock lock(mutex_);
  dropped.swap(chain_);
  closed_ = true;
}

}  // namespace paddock
