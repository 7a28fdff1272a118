// An ask's life in the log: asked, decided, and if it was allowed, spent or voided. What it asks
// for is the caller's business.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/approval.h>

#include "events/src/log/knob.h"

namespace paddock {

inline constexpr std::string_view kAskedEvent = "approval/asked";
inline constexpr std::string_view kDecidedEvent = "approval/decided";
inline constexpr std::string_view kVoidedEvent = "approval/voided";

inline bool Allows(Outcome outcome) { return outcome >= Outcome::kAllowedOnce; }

struct AskState {
  std::string id;
  std::string call_id;
  std::int64_t expires_at = 0;
  Event asked;
  std::optional<Setting<Outcome>> decision;
  std::int64_t decided_at = 0;
  bool voided = false;  // It was allowed, and that was withdrawn.
  std::optional<std::string> reason;

  bool waiting() const { return !decision; }
  bool approved() const { return decision && Allows(decision->value) && !voided; }
  bool operator==(const AskState&) const = default;
};

// Logs an ask with a fresh id, and `details` as its other fields.
[[nodiscard]] Result<AskState> OpenAsk(Transaction& transaction, std::string_view call_id,
                                       std::int64_t expires_at, Json details, Tags tags);

// The present state of the ask that `asked` opened.
[[nodiscard]] Result<AskState> FoldAsk(const SessionView& log, Event asked);

// Where the ask `id` was opened, or kNotFound.
[[nodiscard]] Result<EventAddress> LocateAsk(const Snapshot& snapshot, std::string_view id);

// The asks that wait, or are allowed and not yet spent: of one session, or where those of all are.
[[nodiscard]] Result<std::vector<AskState>> OpenAsks(const SessionView& log);
[[nodiscard]] Result<std::vector<EventAddress>> LocateOpenAsks(const Snapshot& snapshot);

// The first answer stands: a second is kAlreadyDecided.
[[nodiscard]] Status AnswerAsk(Transaction& transaction, const AskState& ask, Outcome outcome,
                               const Actor& by, const std::optional<std::string>& reason = {});

// Cancels an open ask, or withdraws its approval.
[[nodiscard]] Status VoidAsk(Transaction& transaction, const AskState& ask, const Actor& by,
                             const std::string& reason);
[[nodiscard]] Status VoidOpenAsks(Transaction& transaction, const Actor& by,
                                  const std::string& reason);

// Takes an approved ask out of the open ones. The caller logs what spent it.
[[nodiscard]] Status SpendApproval(Transaction& transaction, const AskState& ask);

}  // namespace paddock
