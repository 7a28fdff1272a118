// The methods of Session by which a host uses its files.
#include <future>

#include <paddock/session.h>

#include "engine/src/api/core.h"
#include "engine/src/sessions/host_files.h"

namespace paddock {
namespace {

// Has `use` run on a thread of the file tools, and waits for it. If it `changes` a workspace with
// history, that is a thread of history's.
template <typename Use>
auto UseHostFiles(Core& core, const Session& owner, const fs::path& path, const std::string& by,
                  const Use& use, bool changes = false)
    -> std::invoke_result_t<Use, const HostFiles&> {
  using Used = std::invoke_result_t<Use, const HostFiles&>;
  if (path.empty() || Contains(path.native(), '\0')) {
    return Fail(Code::kInvalidArguments,
                "a path is not empty and has no NUL; \".\" is the workspace");
  }
  const SessionPolicy session = TRY(core.log().Peek([&](const Snapshot& snapshot) {
    return PolicyForHostFiles(core.settings(), SessionView(snapshot, owner.id()));
  }));
  const auto open_and_use = [&](ChangeAnnouncer announce) {
    return HostFiles::Open(core.log(), core.settings(), session, core.log().ActorFor(by),
                           std::move(announce))
        .and_then(use);
  };
  const bool recorded = changes && !session.header.value.history.empty();
  auto task = std::make_shared<std::packaged_task<Used()>>([&] {
    if (!recorded) return open_and_use(nullptr);
    const Recording recording = core.recorder().Begin(session.header.value, {ChangeOwner::kHost});
    Used used = open_and_use([&](const fs::path& changed) {
      if (recording.journal) recording.journal->Announce(changed);
    });
    CallResult unread;
    core.recorder().End(recording, unread);
    return used;
  });
  std::future<Used> used = task->get_future();
  FairPool& pool = recorded ? core.pools().history : core.pools().files;
  const FairPool::Turn turn = pool.Post(owner.tenant(), [task = std::move(task)] { (*task)(); });
  try {
    return used.get();
  } catch (const std::future_error&) {  // The pool has stopped, and dropped the task.
    return Fail(Code::kEngineClosed, "the engine has been closed");
  }
}

Status CheckAmount(std::string_view name, std::int64_t amount, std::int64_t most) {
  if (amount < 0) return Fail(Code::kInvalidArguments, "`", name, "` cannot be negative");
  if (amount <= most) return {};
  return Fail(Code::kLimitReached, "`", name, "` comes to ", amount, ", and a request takes ", most,
              " at most; go in pieces");
}

}  // namespace

Result<FilePiece> Session::ReadFile(const fs::path& path, const FileRange& range,
                                    const std::string& by) const {
  TRY(CheckAmount("offset", range.offset, std::numeric_limits<std::int64_t>::max()));
  TRY(CheckAmount("length", range.length.value_or(0), kMaxTransferBytes));
  return UseHostFiles(*core_, *this, path, by,
                      [&](const HostFiles& files) { return files.Read(path, range); });
}

Result<FileEntry> Session::WriteFile(const fs::path& path, std::string_view data, WriteMode mode,
                                     const std::string& by) const {
  TRY(CheckAmount("data", std::ssize(data), kMaxTransferBytes));
  const auto write = [&](const HostFiles& files) -> Result<FileEntry> {
    const DiskRoom room = TRY(MeasureDiskRoom(core_->log(), core_->settings(), files.header()));
    return files.Write(path, data, mode, room);
  };
  return UseHostFiles(*core_, *this, path, by, write, /*changes=*/true);
}

Result<std::vector<FileEntry>> Session::ListFiles(const fs::path& path, const FilePage& page,
                                                  const std::string& by) const {
  TRY(CheckAmount("limit", page.limit.value_or(0), kMaxListedFiles));
  return UseHostFiles(*core_, *this, path, by,
                      [&](const HostFiles& files) { return files.List(path, page); });
}

Result<FileEntry> Session::StatFile(const fs::path& path, const std::string& by) const {
  return UseHostFiles(*core_, *this, path, by,
                      [&](const HostFiles& files) { return files.Stat(path); });
}

Status Session::DeleteFile(const fs::path& path, const std::string& by) const {
  const auto remove = [&](const HostFiles& files) { return files.Delete(path); };
  return UseHostFiles(*core_, *this, path, by, remove, /*changes=*/true);
}

}  // namespace paddock
