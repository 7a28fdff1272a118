// Where the values of credentials come from. None is ever logged or written to a file.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <paddock/engine.h>

#include "engine/src/config/config.h"
#include "engine/src/model/report.h"
#include "engine/src/runtime/log.h"
#include "events/src/base/thread_pool.h"

namespace paddock {

// The value as it is now, unchecked, or else the reason for a note. Blocks.
[[nodiscard]] Result<std::string> ReadConfiguredValue(const CredentialOrigin& origin);

// Thread-safe.
class CredentialValues {
 public:
  // Files are read, and `host` is called, on `callbacks`.
  CredentialValues(const Config& config, const ThreadPool& callbacks, CredentialSource host);

  // `reply` may be called on any thread, and after this object's end.
  void Get(const std::string& tenant, CredentialRequest request, CredentialReply reply) const;

  // Blanks the configured values, and the latest that the host gave for `tenant`, in what one of
  // its calls gave.
  void BlankKnown(const std::string& tenant, Report& report) const;

  // Lets go of the host's function, once `callbacks` has stopped.
  void Close() { host_ = nullptr; }

 private:
  class Known;

  const ThreadPool& callbacks_;
  const std::map<std::string, CredentialOrigin>& origins_;
  std::map<std::string, Result<std::string>> from_env_;  // By the credentials' names.
  CredentialSource host_;
  const std::shared_ptr<Known> known_;
};

// The names of the credentials that have been revoked from the event `from` on.
[[nodiscard]] Result<std::vector<std::string>> RevokedSince(const SessionView& log,
                                                            std::int64_t from);

// Fails, with the reason for a note, if a run that started at `start_seq` may no longer use the
// credential.
[[nodiscard]] Status CheckStillBound(const SessionView& log, std::int64_t start_seq,
                                     const std::string& name);

}  // namespace paddock
