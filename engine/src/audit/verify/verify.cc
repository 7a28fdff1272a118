#include "engine/src/audit/verify/verify.h"

#include <future>
#include <limits>

#include "engine/src/audit/replay/logged_changes.h"
#include "engine/src/audit/verify/chain_check.h"
#include "engine/src/audit/verify/ledger.h"
#include "engine/src/audit/verify/meaning_check.h"
#include "engine/src/audit/verify/vouching.h"
#include "engine/src/model/tag_check.h"
#include "engine/src/runtime/event_pager.h"

namespace paddock {
namespace {

// Goes through one snapshot, so that what engines write meanwhile cannot look like damage.
class Verifier {
 public:
  Verifier(const Log& log, const Settings& settings, const Snapshot& snapshot,
           const VerifyOptions& options, const Vouching& vouching, ProgressMeter& meter,
           Verdict& verdict)
      : log_(log),
        settings_(settings),
        snapshot_(snapshot),
        options_(options),
        meter_(meter),
        verdict_(verdict),
        store_findings_(verdict, kStoreChain),
        outer_locks_(snapshot) {
    if (vouching.head) wanted_head_ = vouching.head->head;
  }

  Status Run() {
    Ledger ledger(store_findings_, options_.session);
    const Result<std::vector<std::string>> sessions = Sessions();
    TRY(Noting(store_findings_,
               WalkChain(store_findings_, kEndOfLog, [&](const Event& event, const Record& record) {
                 ledger.Add(event, record);
                 return Status();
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
      store_findings_.Add(std::nullopt, FindingKind::kUnknownHead, "no event has the hash \"",
                          *wanted_head_,
                          "\": the log was cut, rewritten or replaced, or that is another log's");
    }
    return {};
  }

  // Turns damage that stops the reading into a finding.
  static Status Noting(const Findings& findings, Status status) {
    if (status || status.error().code != Code::kCorruptLog) return status;
    findings.Add(std::nullopt, FindingKind::kStorage, status.error().message);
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

  // Calls `visit` with each event and its record, which is Other if it is malformed.
  template <typename Visit>
  Status WalkChain(const Findings& findings, std::int64_t last, const Visit& visit) {
    ChainCheck chain(findings);
    const Query all{.from = std::numeric_limits<std::int64_t>::min(), .to = last};
    return snapshot_.Scan(findings.session(), all, [&](const Event& event) -> Result<bool> {
      Record record = chain.Add(event);
      if (wanted_head_ && chain.IsAt(*wanted_head_)) wanted_head_.reset();
      TRY(visit(event, std::move(record)));
      ++verdict_.events;
      meter_.Advance();
      return event.seq < last;
    });
  }

  Status CheckSession(const Findings& findings) {
    const SessionView log(snapshot_, findings.session());
    const Chain chain = TRY(snapshot_.Describe(log.id()));
    // An import ran elsewhere, under locks that this store knows nothing of.
    outer_locks_.SelectNone();
    if (!chain.sealed) TRY(outer_locks_.Select(log.id()));
    TagSum derived;
    const TagDeriver tags = TRY(TagDeriver::For(log, derived.Adder()));
    const Result<Contents> contents = ContentsForAudit(log_, settings_, snapshot_, log.id());
    MeaningCheck meaning({.store = &snapshot_,
                          .outer_locks = &outer_locks_,
                          .contents = contents ? &*contents : nullptr,
                          .imported = chain.sealed,
                          .event_at = [&](std::int64_t seq) { return log.At(seq); },
                          .on_closed = [&](const CallState& call) { return tags.AddCall(call); }},
                         findings);
    TRY(WalkChain(findings, options_.at.value_or(kEndOfLog),
                  [&](const Event& event, Record&& record) -> Status {
                    TRY(tags.AddEvent(event, record));
                    return meaning.Add(event, std::move(record));
                  }));
    TRY(meaning.Finish());
    // Tags are those of the present, and of events that are in order.
    if (options_.at || findings.any()) return {};
    TagSum stored;
    TRY(ScanDerivedTags(log, stored.Adder()));
    if (stored != derived) {
      findings.Add(std::nullopt, FindingKind::kStorage,
                   "its index does not match its events (it has ", stored.count(),
                   " tags, and they give ", derived.count(), "); run `paddock reindex`");
    }
    return {};
  }

  const Log& log_;
  const Settings& settings_;
  const Snapshot& snapshot_;
  const VerifyOptions& options_;
  ProgressMeter& meter_;
  Verdict& verdict_;
  const Findings store_findings_;
  OuterLocks outer_locks_;
  std::optional<std::string> wanted_head_;  // Until it is found.
};

}  // namespace

Result<Verdict> VerifyLog(const Log& log, const Settings& settings, const VerifyOptions& options,
                          const Progress& progress) {
  if (options.at && !options.session) return Fail(Code::kInvalidArguments, "`at` needs a session");
  const Vouching vouching = TRY(Vouching::Read(options.head, options.key));
  if (vouching.key && (!vouching.head || vouching.head->signature.empty())) {
    return Fail(Code::kInvalidArguments,
                "the key has no signature to check; give the line of `checkpoint --sign` as the "
                "head, or a signed export as the file");
  }
  // Engines read through indexes, which no hash covers. That check is as long as all the others.
  std::future<Result<std::vector<std::string>>> storage;
  if (!options.session) {
    storage = std::async([&] { return log.store().and_then(&Store::CheckStorage); });
  }
  Verdict verdict;
  const Findings findings(verdict, kStoreChain);
  if (vouching.head) vouching.CheckSignature(*vouching.head, "the checkpoint", findings);
  ProgressMeter meter(progress);
  TRY(Verifier::Noting(findings, log.Read([&](const Snapshot& snapshot) {
    return Verifier(log, settings, snapshot, options, vouching, meter, verdict).Run();
  })));
  if (storage.valid()) {
    const auto report = [&](const std::vector<std::string>& faults) {
      for (const std::string& fault : faults)
        findings.Add(std::nullopt, FindingKind::kStorage, fault);
    };
    TRY(Verifier::Noting(findings, meter.Await(std::move(storage)).map(report)));
  }
  verdict.ok = verdict.findings.empty();
  verdict.signed_by_key = verdict.ok && vouching.key;
  return verdict;
}

}  // namespace paddock
