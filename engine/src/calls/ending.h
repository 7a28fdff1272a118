// Logging the end of a call or a job, indexed for the decisions that will look back on it.
#pragma once

#include <cstdint>
#include <string>

#include "engine/src/calls/submission.h"

namespace paddock {

// Logs tool/result, unless the call has one. If this refusal or denial trips the breaker, that is
// logged and noted in `report`.
[[nodiscard]] Status LogResult(Transaction& transaction, const Config& config, Report& report,
                               const Subject& subject);

[[nodiscard]] Status LogJobEnd(Transaction& transaction, const Config& config, const Report& report,
                               const std::string& subject, std::int64_t start_seq);

// Logs that a process may have outlived the call.
[[nodiscard]] Status LogUnconfirmed(Transaction& transaction, const std::string& call_id);

}  // namespace paddock
