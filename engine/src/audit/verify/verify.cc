#include <future>
#include <limits>

#include <paddock/audit.h>

#include "engine/src/audit/base/history.h"
#include "engine/src/audit/verify/call_rules.h"
#include "engine/src/audit/verify/ledger.h"
#include "events/src/log/hash.h"

namespace paddock {
namespace {

// Goes through one snapshot, so that what engines write meanwhile cannot look like damage.
class Verifier {
 public:
  Verifier(const Snapshot& snapshot, const VerifyOptions& options, Meter& meter, Verdict& verdict)
      : snapshot_(snapshot),
        options_(options),
        meter_(meter),
        verdict_(verdict),
        store_findings_(verdict, kStoreChain),
        outer_locks_(snapshot) {
    if (options.head) wanted_head_ = AsciiLower(Trim(*options.head));
  }

  Status Run() {
    Ledger ledger(store_findings_, options_.session);
    const Result<std::vector<std::string>> sessions = Sessions();
    TRY(Noting(store_findings_, WalkChain(store_findings_, kEndOfLog, [&](const Event& event) {
                 ledger.Add(event, fields_);
               })));
    if (options_.session) verdict_.events = 0;

    const bool missing = !sessions && sessions.error().code == Code::kNotFound &&
                         options_.session && ledger.Expects(*options_.session);
    if (!sessions && !missing) return tl::unexpected(sessions.error());
    const std::vector<std::string> present = sessions.value_or(std::vector<std::string>());
    TRY(Noting(store_findings_, ledger.Check(snapshot_, present)));
    for (const std::string& session : present) {
      const Findings findings = store_findings_.About(session);
      TRY(Noting(findings, CheckSession(findings)));
    }
    if (wanted_head_) {
      store_findings_.Add(std::nullopt, Fault::kUnknownHead, "no event has the hash \"",
                          *wanted_head_,
                          "\": the log was cut, rewritten or replaced, or that is another log's");
    }
    return {};
  }

  // Turns damage that stops the reading into a finding.
  static Status Noting(const Findings& findings, Status status) {
    if (status || status.error().code != Code::kCorruptLog) return status;
    findings.Add(std::nullopt, Fault::kStorage, status.error().message);
    return {};
  }

 private:
  Result<std::vector<std::string>> Sessions() {
    if (options_.session == kStoreChain)
      return Fail(Code::kNotFound, kStoreChain, " is not a session");
    std::vector<std::string> sessions =
        TRY(options_.session ? std::vector{*options_.session} : snapshot_.List());
    for (const std::string& session : sessions) {
      const std::int64_t last = TRY(LastSeq(snapshot_, session, options_.at));
      meter_.Expect(last + 1);
    }
    meter_.Expect(snapshot_.Describe(kStoreChain).value_or(Chain()).events);
    return sessions;
  }

  // Calls `visit` with each event, whose members are then in `fields_`. Each hash is checked
  // against the one stored before it, so that an edit shows where it is and nowhere else.
  template <typename Visit>
  Status WalkChain(const Findings& findings, std::int64_t last, const Visit& visit) {
    std::optional<std::int64_t> last_seq;
    std::string previous;
    const Query all{.from = std::numeric_limits<std::int64_t>::min(), .to = last};
    return snapshot_.Scan(findings.session(), all, [&](const Event& event) {
      const std::int64_t due = last_seq ? *last_seq + 1 : 0;
      if (event.seq != due) {
        findings.Add(due, Fault::kGap, "this event is missing; the next is #", event.seq);
      } else if (event.hash != ChainHash(previous, event.seq, event.time, event.type, event.data)) {
        findings.Add(event.seq, Fault::kHash, "its hash does not match: the event was changed");
      } else if (event.hash == wanted_head_) {
        wanted_head_.reset();
      }
      if (!fields_.Read(event.data)) {
        findings.Add(event.seq, Fault::kMalformed,
                     "its data is not a JSON object in canonical form");
      }
      visit(event);
      last_seq = event.seq;
      previous = event.hash;
      ++verdict_.events;
      meter_.Advance();
      return event.seq < last;
    });
  }

  Status CheckSession(const Findings& findings) {
    const StoredSession log(snapshot_, findings.session());
    const Chain chain = TRY(snapshot_.Describe(log.id()));
    // An import ran elsewhere, under locks that this store knows nothing of.
    outer_locks_.SelectNone();
    if (!chain.sealed) TRY(outer_locks_.Select(log.id()));
    PolicyRules policy(snapshot_, outer_locks_, findings, chain.sealed);
    CallRules calls(log, policy, findings);
    return WalkChain(findings, options_.at.value_or(kEndOfLog), [&](const Event& event) {
      policy.Add(event, fields_);
      calls.Add(event, fields_);
    });
  }

  const Snapshot& snapshot_;
  const VerifyOptions& options_;
  Meter& meter_;
  Verdict& verdict_;
  const Findings store_findings_;
  OuterLocks outer_locks_;
  Fields fields_;
  std::optional<std::string> wanted_head_;  // Until it is found.
};

}  // namespace

Result<Verdict> Audit::Verify(const VerifyOptions& options) const {
  if (options.at && !options.session) return Fail(Code::kInvalidArguments, "`at` needs a session");
  // Engines read through indexes, which no hash covers. That check is as long as all the others.
  std::future<Result<std::vector<std::string>>> storage;
  if (!options.session) {
    storage = std::async([this] { return core_->store().and_then(&Store::CheckStorage); });
  }
  Verdict verdict;
  const Findings findings(verdict, kStoreChain);
  Meter meter(progress_);
  TRY(Verifier::Noting(findings, core_->Read([&](const Snapshot& snapshot) {
    return Verifier(snapshot, options, meter, verdict).Run();
  })));
  if (storage.valid()) {
    const auto report = [&](const std::vector<std::string>& faults) {
      for (const std::string& fault : faults) findings.Add(std::nullopt, Fault::kStorage, fault);
    };
    TRY(Verifier::Noting(findings, meter.Await(std::move(storage)).map(report)));
  }
  verdict.ok = verdict.findings.empty();
  return verdict;
}

}  // namespace paddock
