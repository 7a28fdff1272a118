#include "engine/src/history/recorder.h"

#include "engine/src/history/changes.h"
#include "engine/src/history/comparison.h"
#include "engine/src/history/snapshot.h"

namespace paddock {

// Gives `body` an open comparison, which either `stop` or Close cuts short.
template <typename Body>
Status Recorder::Compare(const Header& header, const std::stop_token& stop,
                         const Body& body) const {
  const std::stop_source either;
  const auto forward = [&] { either.request_stop(); };
  const std::stop_callback on_stop(stop, forward);
  const std::stop_callback on_close(closed_.get_token(), forward);
  Comparison comparison(log_, settings_, header, [&] { return room_(header); }, either.get_token());
  TRY(comparison.Open());
  const Status done = body(comparison);
  if (either.stop_requested()) return done;
  if (const Status trimmed = comparison.Trim(); !trimmed)
    log_.Warn(Severity::kWarning, Cat("cannot trim a history: ", trimmed.error().message));
  return done;
}

Recording Recorder::Begin(const Header& header, ChangeAuthor author, RunKind kind,
                          const std::stop_token& stop) const {
  return BeginAfter(header, std::move(author), kind, stop, nullptr);
}

Recording Recorder::BeginAt(const Header& header, ChangeAuthor author,
                            const std::vector<fs::path>& paths) const {
  JournalledRun only{.attempts = AttemptedPaths(header.site.workspace)};
  for (const fs::path& path : paths) only.attempts.AddPath(path.native());
  only.attempts.Seal();
  return BeginAfter(header, std::move(author), RunKind::kCall, {}, &only);
}

Recording Recorder::BeginAfter(const Header& header, ChangeAuthor author, RunKind kind,
                               const std::stop_token& stop, const JournalledRun* only) const {
  Recording recording{header, std::move(author)};
  const Status begun = Compare(header, stop, [&](Comparison& comparison) -> Status {
    TRY(comparison.Run(only));
    const fs::path runs = Contents(log_, settings_, header).own_directory() / "runs";
    recording.journal = TRY(RunJournal::Create(runs, recording.author, kind));
    return {};
  });
  if (!begun) recording.failure = begun.error();
  return recording;
}

void Recorder::End(const Recording& recording, CallResult& result) const {
  const Status logged = recording.journal ? LogChanges(recording, result) : LogFailure(recording);
  if (recording.journal && logged) return;
  const std::string& why = recording.journal ? logged.error().message : recording.failure.message;
  log_.Warn(Severity::kWarning,
            Cat("cannot record the changes of the session ", recording.header.id, ": ", why),
            recording.header.id, result.call_id);
  result.changes.reset();
  result.not_kept = {recording.header.site.workspace};
  AddNote(result, Cat("[history has not kept what this changed: ", why, "]"));
}

Status Recorder::CatchUp(const Header& header, const std::stop_token& stop) const {
  return Compare(header, stop, [](Comparison& comparison) { return comparison.Run(); });
}

Status Recorder::CatchUpOnRuns(const Header& header) const {
  const fs::path own = Contents(log_, settings_, header).own_directory();
  const std::vector<std::string> runs = TRY(ListStoreDirectory(own / "runs"));
  const bool settled = runs.empty() && !SnapshotReader(own / "next").exists();
  return settled ? Status() : CatchUp(header);
}

Status Recorder::LogChanges(const Recording& recording, CallResult& result) const {
  const Header& header = recording.header;
  const fs::path& journal = recording.journal->path();
  recording.journal->Finish();
  // If it is gone, another comparison has logged all.
  const std::optional<JournalledRun> run = TRY(ReadJournal(journal, header.site.workspace));
  if (run && !run->blind && run->attempts.empty()) {
    ::unlink(journal.c_str());
    result.changes.emplace();
    // What it wrote elsewhere may have left history less room.
    if (header.limits.contains(TenantLimit::kDiskMb))
      std::ignore = Compare(header, {}, [](Comparison&) { return Status(); });
    return {};
  }
  if (run) TRY(Compare(header, {}, [&](Comparison& comparison) { return comparison.Run(&*run); }));
  if (!recording.author.start_seq) return {};
  const Contents contents(log_, settings_, header);
  return log_.Read([&](const Snapshot& snapshot) {
    return SummarizeChanges(SessionView(snapshot, header.id), header.site.workspace,
                            {*recording.author.start_seq, run && run->blind}, &contents, result);
  });
}

// The run's changes will look like somebody else's, so the log has to say that some are missing.
Status Recorder::LogFailure(const Recording& recording) const {
  const bool unreadable = recording.failure.code == Code::kNotReadable;
  const PathState whole{.kind = PathKind::kDirectory,
                        .not_kept = unreadable ? Omission::kUnreadable : Omission::kNoRoom};
  const auto append = [&](Transaction& transaction) -> Status {
    TRY(RequireSameSession(transaction, recording.header));
    TRY(transaction.Append(record::SessionChanged{recording.author, {{".", whole, whole}}}));
    return {};
  };
  return log_.Change(recording.header.id, append, Priority::kStop);
}

}  // namespace paddock
