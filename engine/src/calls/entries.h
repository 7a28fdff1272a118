// The events that a call leaves on its way to running.
#pragma once

#include "engine/src/calls/decide.h"

namespace paddock {

// The data of tool/call and approval/asked. Masking takes time, so they are made before the write.
Json CallEntry(const Config& config, const Submission& call);
Json AskEntry(const Submission& call, const next::Put& put);

[[nodiscard]] Status LogCall(Transaction& transaction, const Submission& call, Json entry);

// Logs the ask, and the answer of a rule if there is one.
[[nodiscard]] Status LogAsk(Transaction& transaction, const Submission& call, const next::Put& put,
                            const Subject& subject, Json entry);

// Logs tool/start, which spends the call's approval. The settings in `situation` have been logged.
[[nodiscard]] Status LogStart(Transaction& transaction, const Core& core, const Submission& call,
                              const Situation& situation, const next::Start& start);

}  // namespace paddock
