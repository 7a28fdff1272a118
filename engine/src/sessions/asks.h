// Ending asks.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/src/runtime/transaction.h"

namespace paddock {

// Those that wait, or are allowed and not yet spent.
[[nodiscard]] Result<std::vector<AskState>> LoadOpenAsks(const SessionView& log);

// Fails with kAlreadyDecided.
[[nodiscard]] Status AnswerAsk(Transaction& transaction, const AskState& state, Outcome outcome,
                               const Actor& by, const std::optional<std::string>& reason = {});

// Cancels an ask that waits, or takes back its approval.
[[nodiscard]] Status VoidAsk(Transaction& transaction, const AskState& state, const Actor& by,
                             const std::string& reason);

}  // namespace paddock
