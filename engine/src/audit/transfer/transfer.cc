#include <sys/stat.h>
#include <unistd.h>

#include <paddock/audit.h>
#include <paddock/json.h>

#include "engine/src/audit/base/fields.h"
#include "engine/src/audit/base/history.h"
#include "engine/src/audit/transfer/log_file.h"
#include "engine/src/sessions/lifecycle.h"
#include "events/src/base/json.h"

namespace paddock {
namespace {

// Copies events into a session that nobody sees yet. Each write is short, and other writers have
// their turn while the next events are parsed.
class Staging {
 public:
  explicit Staging(Core& core) : core_(core) {}
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  // If this fails, the next purge after this engine's end takes the copy.
  ~Staging() {
    if (staged_ && core_.Write([&](Writer& writer) { return writer.Discard(*staged_); })) {
      std::ignore = core_.store().and_then(&Store::Purge);
    }
  }

  Status Add(Event event) {
    constexpr size_t kBytesPerWrite = size_t{1} << 20U;
    bytes_ += sizeof event + event.type.size() + event.data.size();
    batch_.push_back(std::move(event));
    if (bytes_ < kBytesPerWrite) return {};
    staged_ = TRY(core_.Write([&](Writer& writer) { return CopyBatch(writer); }));
    batch_.clear();
    bytes_ = 0;
    return {};
  }

  Status Publish(const std::string& id, std::string_view format, const Actor& by) {
    TRY(core_.Write([&](Writer& writer) -> Status {
      const StagedSession staged = TRY(CopyBatch(writer));
      TRY(writer.Publish(staged, id, /*sealed=*/true));
      return RecordInStoreChain(writer, kStoreImportedEvent, id, by, {{"format", format}});
    }));
    staged_.reset();
    return {};
  }

 private:
  Result<StagedSession> CopyBatch(Writer& writer) const {
    const StagedSession staged = TRY(staged_ ? *staged_ : writer.Stage());
    for (const Event& event : batch_) TRY(writer.Copy(staged, event));
    return staged;
  }

  Core& core_;
  std::optional<StagedSession> staged_;
  std::vector<Event> batch_;
  size_t bytes_ = 0;
};

ByteSource BytesOf(int fd, const Progress& progress) {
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

Status CheckImportId(const Core& core, const std::string& id) {
  constexpr std::string_view kWayOut = "; name the import with --id";
  if (const Status valid = CheckSessionId(id); !valid) {
    return Fail(Code::kInvalidArguments, valid.error().message, kWayOut);
  }
  if (!core.Read([&](const Snapshot& snapshot) { return snapshot.Describe(id); })) return {};
  return Fail(Code::kAlreadyExists, "the session \"", id, "\" exists", kWayOut);
}

}  // namespace

Status Audit::Export(const std::string& session, const Sink<std::string_view>& sink) const {
  Fields fields;
  return ReadHistory(*core_, session, std::nullopt, progress_, [&](const Event& event) -> Status {
    // Data that was tampered with could otherwise pass for further lines.
    if (!fields.Read(event.data)) return Malformed(event, "its data is not canonical JSON");
    return sink(ToJson(event));
  });
}

Result<Imported> Audit::Import(int fd, const ImportOptions& options) const {
  if (!options.id.empty()) TRY(CheckImportId(*core_, options.id));
  Staging staging(*core_);
  LineReader lines(BytesOf(fd, progress_));
  LogFile file = TRY(ReadLogFile(lines, options.id, core_->config().log_content,
                                 [&](Event event) { return staging.Add(std::move(event)); }));
  const std::string& id = options.id.empty() ? file.id : options.id;
  TRY(CheckImportId(*core_, id));
  TRY(staging.Publish(id, file.format, core_->ActorFor(options.by)));
  SessionInfo session = TRY(Describe(id));
  return Imported{std::move(session), std::move(file.warnings)};
}

}  // namespace paddock
