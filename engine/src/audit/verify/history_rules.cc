#include "engine/src/audit/verify/history_rules.h"

#include "engine/src/history/claims.h"
#include "events/src/base/crypto.h"

namespace paddock {
namespace {

bool StaysInWorkspace(std::string_view path) {
  return path == "." || std::ranges::none_of(Split(path, '/'), [](std::string_view name) {
           return name.empty() || name == "." || name == "..";
         });
}

std::uint64_t RunKey(std::string_view kind, std::string_view call_id) {
  return Fingerprint(Cat(kind, call_id));
}

}  // namespace

void HistoryRules::Refuse(const Event& event, const auto&... parts) const {
  findings_.Add(event.seq, FindingKind::kHistory, parts...);
}

void HistoryRules::Add(const Event& event, const Record& record) {
  if (const Header* const header = HeaderOf(record)) {
    recorded_ = !header->history.empty();
    roams_ = roams_ || !header->machine.empty();
    running_.clear();
    restoring_.reset();
  }
  const auto check = [&](const auto& kind) {
    if (recorded_) return Check(event, kind);
    Refuse(event, "the session has no history");
  };
  const auto rules = Overloaded{
      [&](const record::ToolStart& start) {
        if (restoring_) Refuse(event, "it started during the restore at #", *restoring_);
        if (recorded_) running_.insert(RunKey("c", start.call_id));
      },
      [&](const record::JobStart& start) {
        if (recorded_) running_.insert(RunKey("j", start.call_id));
      },
      [&](const record::ToolResult&) {
        if (recorded_) running_.erase(RunKey("c", CallIdOf(record)));
      },
      [&](const record::JobEnd&) {
        if (recorded_) running_.erase(RunKey("j", CallIdOf(record)));
      },
      [&](const record::SessionMoved&) { roams_ = true; },
      [&](const record::SessionChanged& changed) { check(changed); },
      [&](const record::SessionRestore& restore) { check(restore); },
      [&](const record::SessionRestored& restored) { check(restored); },
      [](const auto&) {},
  };
  std::visit(rules, record);
}

void HistoryRules::Check(const Event& event, const record::SessionChanged& changed) {
  CheckAuthor(event, changed.author);
  CheckContent(event, changed.names);
  for (const Transition& change : changed.changes) {
    if (changed.names.empty() && !StaysInWorkspace(change.path))
      Refuse(event, "\"", change.path, "\" is no path in the workspace");
    for (const PathState* state : {&change.before, &change.after}) {
      if (!state->not_kept) CheckContent(event, state->digest);
    }
  }
}

void HistoryRules::CheckAuthor(const Event& event, const ChangeAuthor& author) const {
  if (!author.start_seq) {
    if (author.owner == ChangeOwner::kSession || !author.call_id.empty())
      Refuse(event, "it puts a change down to the session, and names no start");
    return;
  }
  if (author.owner == ChangeOwner::kOther || author.owner == ChangeOwner::kHost)
    return Refuse(event, "it names a start for a change that is not the session's");
  const Result<Record> start = event_at_(*author.start_seq).and_then(DecodeRecord);
  const bool starts =
      start && *author.start_seq < event.seq && CallIdOf(*start) == author.call_id &&
      (RunStartedBy({}, *start) || std::holds_alternative<record::SessionRestore>(*start));
  if (!starts) Refuse(event, "the run that it names did not start at #", *author.start_seq);
}

bool HistoryRules::MustBeHere(const Event& event, const std::string& digest) {
  if (event.seq < contents_->KeptFrom()) return false;  // It may have been collected just now.
  if (!roams_) return true;
  if (!claimed_) {
    std::unordered_set<std::uint64_t>& claimed = claimed_.emplace();
    std::ignore = ScanClaims(contents_->own_directory(), [&](const ContentClaim& claim) {
      claimed.insert(Fingerprint(UnpackDigest(claim.digest)));
      return true;
    });
  }
  return claimed_->contains(Fingerprint(digest));
}

void HistoryRules::CheckContent(const Event& event, const std::string& digest) {
  if (contents_ == nullptr || digest.empty() || checked_.contains(Fingerprint(digest))) return;
  const Status read = contents_->Read(digest, [](std::string_view) { return Status(); });
  if (!read && read.error().code == Code::kNotFound && !MustBeHere(event, digest)) return;
  checked_.insert(Fingerprint(digest));
  if (read) return;
  findings_.Add(event.seq, FindingKind::kContent,
                read.error().code == Code::kNotFound ? Cat("the content ", digest, " is missing")
                                                     : read.error().message);
}

void HistoryRules::Check(const Event& event, const record::SessionRestore& restore) {
  policy_.CheckUnlocked(event, "the workspace was restored");
  if (restore.to < 0 || restore.to >= event.seq)
    Refuse(event, "it restores to #", restore.to, ", which is not before it");
  if (restoring_) Refuse(event, "it began during the restore at #", *restoring_);
  if (!running_.empty()) Refuse(event, "it began while a call or a job was running");
  restoring_ = event.seq;
}

void HistoryRules::Check(const Event& event, const record::SessionRestored& restored) {
  if (std::exchange(restoring_, std::nullopt) != restored.start_seq)
    Refuse(event, "no restore was open at #", restored.start_seq);
}

}  // namespace paddock
