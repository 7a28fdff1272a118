#include "engine/src/transfer/transfer.h"

#include <sys/stat.h>
#include <unistd.h>

#include <paddock/json.h>

#include "engine/src/runtime/event_pager.h"
#include "engine/src/sessions/lifecycle.h"
#include "engine/src/sessions/staging.h"
#include "engine/src/sessions/store_chain.h"
#include "engine/src/transfer/log_file.h"
#include "engine/src/transfer/signed_head.h"
#include "events/src/base/fields.h"
#include "events/src/log/hash.h"

namespace paddock {
namespace {

Status CheckImportId(const Log& log, const std::string& id) {
  constexpr std::string_view kWayOut = "; name the import with --id";
  if (const Status valid = CheckSessionId(id); !valid) {
    return Fail(Code::kInvalidArguments, valid.error().message, kWayOut);
  }
  if (!log.Read([&](const Snapshot& snapshot) { return snapshot.Describe(id); })) return {};
  return Fail(Code::kAlreadyExists, "the session \"", id, "\" exists", kWayOut);
}

}  // namespace

ByteSource BytesOfFile(int fd, const Progress& progress) {
  struct stat file = {};
  const std::int64_t size = ::fstat(fd, &file) == 0 && S_ISREG(file.st_mode) ? file.st_size : 0;
  return [fd, size, &progress, done = std::int64_t{0}](char* buffer,
                                                       size_t most) mutable -> Result<size_t> {
    ssize_t count = ::read(fd, buffer, most);
    while (count < 0 && errno == EINTR) count = ::read(fd, buffer, most);
    if (count < 0) return FailErrno(Code::kInvalidArguments, "cannot read the file");
    if (progress) progress(done += count, size);
    return count;
  };
}

Status ExportSession(const Log& log, const std::string& session, const Progress& progress,
                     const Sink<std::string_view>& sink, const Ed25519Key* key) {
  Fields fields;
  std::string head;
  TRY(VisitEvents(log, session, std::nullopt, progress, [&](const Event& event) -> Status {
    // Data that was tampered with could otherwise pass for further lines.
    if (!fields.Read(event.data)) TRY(ReadRecord(event));
    // A signature must not vouch for a chain that is broken.
    if (key != nullptr &&
        event.hash != ChainHash(head, event.seq, event.time, event.type, event.data)) {
      return Fail(Code::kCorruptLog, "the chain is broken at event ", event.seq,
                  ", so it is not signed; run `paddock verify`");
    }
    head = event.hash;
    return sink(ToJson(event));
  }));
  if (key == nullptr) return {};
  const SignedHead signature = TRY(SignHead(*key, head));
  return sink(ToJson(signature));
}

Result<Imported> ImportSession(Log& log, LogContent content, int fd, const ImportOptions& options,
                               const Progress& progress) {
  if (!options.id.empty()) TRY(CheckImportId(log, options.id));
  Staging staging(log);
  LineReader lines(BytesOfFile(fd, progress));
  LogFile file = TRY(ReadLogFile(lines, options.id, content,
                                 [&](Event event) { return staging.Add(std::move(event)); }));
  const std::string& id = options.id.empty() ? file.id : options.id;
  TRY(CheckImportId(log, id));
  const Actor by = log.ActorFor(options.by);
  TRY(staging.Publish(id, /*sealed=*/true, {}, [&](Writer& writer) -> Status {
    const ChainHead head = TRY(HeadOf(writer, id));
    return AppendToStoreChain(writer, record::StoreImported{head, std::string(file.format), by});
  }));
  return Imported{{.id = id}, std::move(file.warnings)};
}

}  // namespace paddock
