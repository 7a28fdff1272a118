// Reading a tenant's content store, which history/locked_store.h fills. It is a directory in the
// state directory, and so out of every command's reach:
//
//   history/STORE/objects/DIGEST         a content, as one zstd frame
//   history/STORE/latest/RULES           the last snapshot of a workspace, which spares others a
//   read history/STORE/sessions/NAME/seen     the snapshot up to which the session's log is
//   complete history/STORE/sessions/NAME/next     the one towards which changes are being logged
//   history/STORE/sessions/NAME/compared where the log stood when all of that was last looked at
//   history/STORE/sessions/NAME/claims   the contents that its events name, oldest first
//   history/STORE/sessions/NAME/runs/    a journal of what each open run has tried to change
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "engine/src/runtime/log.h"
#include "engine/src/runtime/settings.h"

namespace paddock {

using ByteSink = std::function<Status(std::string_view bytes)>;

// What PathState::digest is for the bytes that have this SHA-256, in hex.
inline std::string ContentDigest(const Log& log, std::string_view sha256) {
  return log.Digest({"content", sha256});
}

// Whether `name`, which a log gave, is fit to name a store, a session's directory or a content.
bool IsStoreName(std::string_view name);

// A session's view of its store. It takes no lock, and is cheap to make. Not for an imported
// session, whose header may name any store.
class Contents {
 public:
  Contents(const Log& log, const Settings& settings, const Header& header);

  bool Has(std::string_view digest) const;
  // Gives `sink` the content in pieces. Fails with kNotFound if it is not there, and with
  // kCorruptLog, perhaps after the last piece, if it does not match its digest.
  [[nodiscard]] Status Read(std::string_view digest, const ByteSink& sink) const;
  // The whole of it, or kLimitReached.
  [[nodiscard]] Result<std::string> Load(std::string_view digest, std::size_t max_bytes) const;

  // The contents that the session's events from this seq on call kept must be there. Earlier ones
  // may have been collected. It is kEndOfLog if this machine has none of them, and only ever grows,
  // so ask again before taking a content for lost.
  std::int64_t KeptFrom() const;

  const fs::path& store() const { return store_; }
  const fs::path& own_directory() const { return own_; }

 private:
  const Log& log_;
  fs::path store_;
  fs::path own_;
};

}  // namespace paddock
