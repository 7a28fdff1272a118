#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <paddock/engine.h>

#include "tools/paddock/mcp/narrowing.h"

namespace paddock::cli::mcp {

// The handle that asks for a session of one's own.
inline constexpr std::string_view kNewHandle = "new";

// The server's flags with their defaults filled in, or why no session could be made from them.
[[nodiscard]] Result<SessionOptions> ResolveOptions(const Engine& engine, SessionOptions options);

// The sessions that a client may reach. A handle is the random id of one. Not thread-safe.
class Sessions {
 public:
  // `options` come from ResolveOptions.
  Sessions(const Engine& engine, SessionOptions options);

  // The session of the calls that name none, made on first use.
  [[nodiscard]] Result<Session> Shared();

  // A child of the shared session, so that starting afresh escapes no lock or switch on that.
  [[nodiscard]] Result<Session> New();

  // A session that this server made, or an earlier one with the same flags. Any other is
  // kNotFound, in words that do not tell whether it exists.
  [[nodiscard]] Result<Session> Find(const std::string& handle) const;

  // To precede each call. Whatever has been taken from the shared session, or from an ancestor of
  // `session` such as the shared session of an earlier server, is then taken from `session` too.
  [[nodiscard]] Status Govern(const Session& session);

 private:
  Narrowing& NarrowingOf(const Session& source);

  const Engine& engine_;
  const SessionOptions options_;
  std::optional<Session> shared_;
  std::int64_t shared_from_ = 0;                 // The seq of the first event after its creation.
  std::map<std::string, Narrowing> narrowings_;  // By the source's id.
};

}  // namespace paddock::cli::mcp
