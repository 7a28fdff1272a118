// The reducer of everything in a session's log that shapes a call.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/src/model/records.h"
#include "events/src/log/session_view.h"

namespace paddock {

// How many ancestors a session may have.
inline constexpr int kDeepestChild = 32;

struct ActiveGrant {
  Grant grant;
  AuthoritySource source;

  bool operator==(const ActiveGrant&) const = default;
};

struct ActiveCredential {
  CredentialBinding binding;
  AuthoritySource source;

  bool operator==(const ActiveCredential&) const = default;
};

struct SessionPolicy {
  // From session/created or the last fork mark. Before that, only knobs and the preset count.
  Stamped<Header> header;
  // The settings in force. Its seq is -1 if they are not the ones last logged.
  Stamped<record::PolicyConfig> config;
  Policy turned;  // The values of the knobs that are in `switches`.
  std::map<std::string_view, AuthoritySource> switches;  // By the knob's name.
  std::optional<std::string> preset;  // The last one chosen, which may no longer match.
  std::vector<ActiveGrant> grants;    // Oldest first.
  bool unconfirmed = false;           // A process may have outlived its call.
  std::optional<std::int64_t> lock;   // The seq of its own lock, while that is on.
  std::size_t revocations = 0;        // Since the last checkpoint of the grants.
  std::map<std::string, ActiveCredential> credentials;  // By their names.

  // Each knob as it was last turned, or else as the settings have it.
  Policy knobs() const;
  // The event that gave the knob of this name its value.
  AuthoritySource SourceOf(std::string_view knob) const;
  // Whether the log says what that value is.
  bool States(std::string_view knob) const { return switches.contains(knob) || config.seq >= 0; }
  // Whether every knob was turned at or after `seq`.
  bool AllTurnedSince(std::int64_t seq) const;
  // The seq of the last event that turned any, or -1.
  std::int64_t last_switch() const;
  // The checkpoint of `grants`.
  record::GrantCheckpoint checkpoint() const;
  // Those of `credentials`.
  std::vector<CredentialBinding> bindings() const;

  // Where the session lives now.
  Site site() const;
  const fs::path& workspace() const { return header.value.site.workspace; }
  const Roots& roots() const { return config.value.roots; }

  // The reducer. Returns whether `record` bears on the policy.
  bool Apply(const Event& event, const Record& record);

  bool operator==(const SessionPolicy&) const = default;
};

// Each of these applies only the events that still count, which it finds by their types.

[[nodiscard]] Result<SessionPolicy> LoadPolicy(const SessionView& log);
// Only the header and the lock.
[[nodiscard]] Result<SessionPolicy> LoadHeaderAndLock(const SessionView& log);
// For the store's own chain, which has nothing but a lock.
[[nodiscard]] Result<bool> LoadStoreLock(const SessionView& store_chain);

}  // namespace paddock
