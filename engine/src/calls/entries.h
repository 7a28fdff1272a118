// The events that a call leaves on its way to running.
#pragma once

#include "engine/src/calls/decide.h"

namespace paddock {

[[nodiscard]] Status LogCall(Transaction& transaction, const Config& config,
                             const Submission& call);

// Logs the ask, and the answer of a rule if there is one.
[[nodiscard]] Status LogAsk(Transaction& transaction, const Submission& call, const next::Put& put,
                            const Subject& subject);

// Logs tool/start, which spends the call's approval. The settings in `situation` have been logged.
[[nodiscard]] Status LogStart(Transaction& transaction, const Core& core, const Submission& call,
                              const Situation& situation, const next::Start& start,
                              const fs::path& workdir);

}  // namespace paddock
