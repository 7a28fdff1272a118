// The rules for what became of a workspace, and for restores.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <unordered_set>

#include "engine/src/audit/verify/policy_rules.h"
#include "engine/src/history/contents.h"

namespace paddock {

class HistoryRules {
 public:
  // Gives an earlier event of the session. It may fail for one that starts nothing.
  using EventAt = std::function<Result<Event>(std::int64_t seq)>;

  // `contents` is null unless they are on this machine.
  HistoryRules(EventAt event_at, const PolicyRules& policy, const Contents* contents,
               Findings findings)
      : event_at_(std::move(event_at)),
        policy_(policy),
        contents_(contents),
        findings_(std::move(findings)) {}

  // Takes each event in turn, after `policy` has.
  void Add(const Event& event, const Record& record);

 private:
  void Check(const Event& event, const record::SessionChanged& changed);
  void Check(const Event& event, const record::SessionRestore& restore);
  void Check(const Event& event, const record::SessionRestored& restored);
  void CheckAuthor(const Event& event, const ChangeAuthor& author) const;
  void CheckContent(const Event& event, const std::string& digest);
  bool MustBeHere(const Event& event, const std::string& digest);
  void Refuse(const Event& event, const auto&... parts) const;

  const EventAt event_at_;
  const PolicyRules& policy_;
  const Contents* const contents_;
  Findings findings_;
  bool recorded_ = false;                      // The session has history.
  std::unordered_set<std::uint64_t> running_;  // The fingerprints of its calls and jobs.
  std::optional<std::int64_t> restoring_;
  std::unordered_set<std::uint64_t> checked_;  // The fingerprints of digests.
  bool roams_ = false;                         // Other machines may have kept some of its contents.
  std::optional<std::unordered_set<std::uint64_t>>
      claimed_;  // The fingerprints of those kept here.
};

}  // namespace paddock
