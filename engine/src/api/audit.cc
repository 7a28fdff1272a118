#include <paddock/audit.h>

#include "engine/src/api/core.h"
#include "engine/src/audit/feed/log_feed.h"
#include "engine/src/audit/replay/replay.h"
#include "engine/src/audit/replay/search.h"
#include "engine/src/audit/report/report.h"
#include "engine/src/audit/verify/verify.h"
#include "engine/src/audit/verify/verify_export.h"
#include "engine/src/runtime/event_pager.h"
#include "engine/src/sessions/describe.h"
#include "engine/src/sessions/reindex.h"
#include "engine/src/sessions/retention.h"
#include "engine/src/sessions/store_chain.h"
#include "engine/src/transfer/signed_head.h"
#include "engine/src/transfer/transfer.h"

namespace paddock {
namespace {

// For a caller that takes only the ids.
Result<std::vector<std::string>> LogWarnings(const Log& log, Result<Erased> result) {
  Erased erased = TRY(std::move(result));
  for (const std::string& warning : erased.warnings) log.Warn(Severity::kWarning, warning);
  return std::move(erased.deleted);
}

}  // namespace

Audit::Audit(const Engine& engine, Progress progress)
    : core_(engine.core_), progress_(std::move(progress)) {}

Result<Verdict> Audit::Verify(const VerifyOptions& options) const {
  Verdict verdict = TRY(VerifyLog(core_->log(), core_->settings(), options, progress_));
  if (options.session) LinkToCalls(core_->log(), *options.session, verdict.findings);
  return verdict;
}

Result<std::string> Audit::Checkpoint(const std::string& by) const {
  return paddock::Checkpoint(core_->log(), core_->log().ActorFor(by));
}

Result<SignedHead> Audit::CheckpointSigned(std::string_view key, const std::string& by) const {
  const Ed25519Key signer = TRY(Ed25519Key::Private(key));
  const std::string head = TRY(Checkpoint(by));
  return SignHead(signer, head);
}

Result<Verdict> Audit::VerifyExport(int fd, const VerifyExportOptions& options) const {
  return VerifyExportBeside(&core_->log(), fd, options, progress_);
}

Result<Verdict> VerifyExport(int fd, const VerifyExportOptions& options, const Progress& progress) {
  return VerifyExportBeside(nullptr, fd, options, progress);
}

Result<SessionInfo> Audit::Describe(const std::string& session,
                                    std::optional<std::int64_t> at) const {
  return core_->log().Read([&](const Snapshot& snapshot) -> Result<SessionInfo> {
    Result<SessionInfo> info = DescribeSession(core_->settings(), snapshot, session, at);
    if (info || info.error().code != Code::kCorruptLog) return info;
    // A damaged session has no policy to show, but is the one that an auditor most needs to read.
    const std::int64_t seq = TRY(LastSeq(snapshot, session, at));
    const std::optional<Event> last = TRY(SessionView(snapshot, session, seq).Last({}));
    return SessionInfo{.id = session,
                       .unstated = UnstatedKnobs({}),
                       .events = seq + 1,
                       .head = last ? last->hash : ""};
  });
}

Result<Replay> Audit::Rebuild(const std::string& session, std::optional<std::int64_t> at) const {
  Replay replay;
  replay.session = TRY(Describe(session, at));
  const std::int64_t last = replay.session.events - 1;
  TRY(ReplayEvents(core_->log(), core_->settings(), progress_, replay));
  Verdict verdict = TRY(Verify({.session = session, .at = last}));
  replay.findings = std::move(verdict.findings);
  return replay;
}

Status Audit::Timeline(const std::string& session, std::optional<std::int64_t> at,
                       const Sink<TimelineEntry>& sink) const {
  return Narrate(core_->log(), core_->settings(), session, at, progress_, sink);
}

Status Audit::Follow(const std::string& session, const std::stop_token& stop,
                     const Sink<TimelineEntry>& sink) const {
  return NarrateUntil(core_->log(), core_->settings(), session, stop, sink);
}

Status Audit::Report(const std::string& session, std::optional<std::int64_t> at,
                     const Sink<std::string_view>& sink) const {
  const SessionInfo info = TRY(Describe(session, at));
  const Verdict verdict = TRY(Verify({.session = session, .at = info.events - 1}));
  return WriteReport(core_->log(), core_->settings(), info, verdict, progress_, sink);
}

Status Audit::Calls(const CallFilter& filter, const Sink<CallRecord>& sink) const {
  return SearchCalls(core_->log(), core_->config().presets, filter, progress_, sink);
}

Result<FeedPage> Audit::Feed(const FeedQuery& query) const { return ReadFeed(core_->log(), query); }

Status Audit::FollowFeed(const FeedQuery& query, const std::stop_token& stop,
                         const Sink<FeedPage>& sink) const {
  return paddock::FollowFeed(core_->log(), core_->settings().state(), core_->store_url(), query,
                             stop, sink);
}

Status Audit::Export(const std::string& session, const Sink<std::string_view>& sink) const {
  return ExportSession(core_->log(), session, progress_, sink);
}

Status Audit::ExportSigned(const std::string& session, std::string_view key,
                           const Sink<std::string_view>& sink) const {
  const Ed25519Key signer = TRY(Ed25519Key::Private(key));
  return ExportSession(core_->log(), session, progress_, sink, &signer);
}

Result<Imported> Audit::Import(int fd, const ImportOptions& options) const {
  Imported imported =
      TRY(ImportSession(core_->log(), core_->config().log_content, fd, options, progress_));
  imported.session = TRY(Describe(imported.session.id));
  return imported;
}

Result<Erased> Audit::Erase(const std::string& session, const std::string& by) const {
  return EraseSession(core_->log(), core_->settings(), session, core_->log().ActorFor(by),
                      progress_);
}

Result<Erased> Audit::EraseIdle(std::int64_t before, const std::string& by) const {
  return EraseIdleSessions(core_->log(), core_->settings(), before, core_->log().ActorFor(by),
                           progress_);
}

Result<std::vector<std::string>> Audit::Delete(const std::string& session,
                                               const std::string& by) const {
  return LogWarnings(core_->log(), Erase(session, by));
}

Result<std::vector<std::string>> Audit::Prune(std::int64_t before, const std::string& by) const {
  return LogWarnings(core_->log(), EraseIdle(before, by));
}

Result<std::int64_t> Audit::Compact() const {
  return ProgressMeter(progress_).Await(
      std::async([this] { return core_->log().store().and_then(&Store::Compact); }));
}

Result<std::vector<std::string>> Audit::Reindex() const {
  return paddock::Reindex(core_->log(), progress_);
}

}  // namespace paddock
