#include "engine/src/audit/verify/verify_export.h"

#include <map>

#include "engine/src/audit/verify/chain_check.h"
#include "engine/src/audit/verify/meaning_check.h"
#include "engine/src/audit/verify/vouching.h"
#include "engine/src/sessions/store_chain.h"
#include "engine/src/transfer/log_file.h"
#include "engine/src/transfer/transfer.h"

namespace paddock {
namespace {

// The last head of each session that a checkpoint vouches for.
using VouchedHeads = std::map<std::string, ChainHead>;

// Absent unless a sound chain of the store's leads to the hash `checkpoint`.
Result<std::optional<VouchedHeads>> HeadsVouchedFor(const Snapshot& snapshot,
                                                    const std::string& checkpoint) {
  Verdict verdict;
  ChainCheck chain(Findings(verdict, kStoreChain));
  std::int64_t last = -1;
  TRY(snapshot.Scan(kStoreChain, {}, [&](const Event& event) {
    chain.Add(event);
    last = event.seq;
    return !chain.IsAt(checkpoint);
  }));
  if (!chain.IsAt(checkpoint) || !verdict.findings.empty()) return std::nullopt;
  VouchedHeads heads;
  TRY(ScanRecordedHeads(snapshot, 0, [&](std::int64_t recorded_at, const ChainHead& head) {
    if (recorded_at <= last) heads[head.session] = head;
    return Status();
  }));
  return heads;
}

class ExportVerifier {
 public:
  ExportVerifier(const Vouching& vouching, std::optional<VouchedHeads> vouched)
      : vouching_(vouching), vouched_(std::move(vouched)) {}

  Result<Verdict> Run(LineReader& lines) {
    const Result<LogFile> file =
        ReadExportAsStated(lines, [this](const Event& event) { return Add(event); });
    if (!file && file.error().code != Code::kCorruptLog) return tl::unexpected(file.error());
    TRY(meaning_.Finish());
    if (file) {
      CheckSignature(file->signature);
      if (vouching_.head) CheckHead(*vouching_.head);
    } else {
      findings_.Add(std::nullopt, FindingKind::kMalformed, file.error().message);
    }
    for (Finding& finding : verdict_.findings) finding.session = id_;
    verdict_.ok = verdict_.findings.empty();
    verdict_.signed_by_key = verdict_.ok && vouching_.key;
    return std::move(verdict_);
  }

 private:
  Status Add(const Event& event) {
    Record record = chain_.Add(event);
    if (const Header* const header = HeaderOf(record)) {
      id_ = FirstChars(header->id, 200);
      has_history_ = has_history_ || !header->history.empty();
      holds_vouched_ = false;
    }
    if (has_history_ &&
        (RunStartedBy(event, record) || std::holds_alternative<record::SessionRestore>(record))) {
      starts_[event.seq] = event;
    }
    if (vouching_.head && chain_.IsAt(vouching_.head->head)) holds_head_ = true;
    if (const ChainHead* const due = Vouched(); due != nullptr && chain_.IsAt(due->head))
      holds_vouched_ = true;
    ++verdict_.events;
    return meaning_.Add(event, std::move(record));
  }

  Result<Event> StartAt(std::int64_t seq) const {
    const auto found = starts_.find(seq);
    if (found == starts_.end()) return Fail(Code::kNotFound, "nothing started there");
    return found->second;
  }

  const ChainHead* Vouched() const {
    return vouched_ && vouched_->contains(id_) ? &vouched_->at(id_) : nullptr;
  }

  void CheckSignature(const std::optional<SignedHead>& signature) const {
    if (!signature) {
      if (!vouching_.key) return;
      findings_.Add(std::nullopt, FindingKind::kSignature,
                    "the file does not end with a signature: it was cut, or never signed");
    } else if (!chain_.IsAt(signature->head)) {
      findings_.Add(std::nullopt, FindingKind::kSignature,
                    "the signature is not of the last event: the file was cut, extended or "
                    "rewritten");
    } else {
      vouching_.CheckSignature(*signature, "the export", findings_);
    }
  }

  void CheckHead(const SignedHead& head) const {
    if (!head.signature.empty()) vouching_.CheckSignature(head, "the checkpoint", findings_);
    if (holds_head_ || holds_vouched_) return;
    if (const ChainHead* const due = Vouched()) {
      findings_.Add(std::nullopt, FindingKind::kRewrittenSession,
                    "the file is cut, rewritten or older than the checkpoint, which records ",
                    due->events, " events that end in the hash ", due->head);
    } else if (vouched_) {
      findings_.Add(std::nullopt, FindingKind::kUnrecordedSession,
                    "the checkpoint knows no such session; it may be older than the session");
    } else {
      findings_.Add(std::nullopt, FindingKind::kUnknownHead, "no event of the file has the hash \"",
                    head.head,
                    "\", and no log at hand has it as a checkpoint. A checkpoint vouches for an "
                    "export only beside its own log; elsewhere use `export --sign`");
    }
  }

  const Vouching& vouching_;
  const std::optional<VouchedHeads> vouched_;
  Verdict verdict_;
  const Findings findings_{verdict_, ""};  // The session is known only once its last header is.
  ChainCheck chain_{findings_};
  MeaningCheck meaning_{{.event_at = std::bind_front(&ExportVerifier::StartAt, this)}, findings_};
  std::string id_;
  bool has_history_ = false;
  std::map<std::int64_t, Event> starts_;  // The only events that a later one may refer to.
  bool holds_head_ = false;
  bool holds_vouched_ = false;
};

}  // namespace

Result<Verdict> VerifyExportBeside(const Log* log, int fd, const VerifyExportOptions& options,
                                   const Progress& progress) {
  const Vouching vouching = TRY(Vouching::Read(options.head, options.key));
  std::optional<VouchedHeads> vouched;
  if (log != nullptr && vouching.head) {
    vouched = TRY(log->Read(
        [&](const Snapshot& snapshot) { return HeadsVouchedFor(snapshot, vouching.head->head); }));
  }
  LineReader lines(BytesOfFile(fd, progress));
  return ExportVerifier(vouching, std::move(vouched)).Run(lines);
}

}  // namespace paddock
