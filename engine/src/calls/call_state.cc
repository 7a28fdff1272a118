#include "engine/src/calls/call_state.h"

#include "engine/src/records/records.h"
#include "engine/src/records/tags.h"
#include "events/src/base/json.h"

namespace paddock {

Result<CallState> FoldCall(const SessionView& log, std::string_view call_id) {
  CallState state;
  TRY(log.Scan({.tag = CallTag(call_id)}, [&](Event& event) -> Result<bool> {
    if (event.type == kCallEvent) {
      state.call_seq = event.seq;
      state.digest = TRY(DecodeField<std::string>(event, "digest"));
    } else if (event.type == kAskedEvent) {
      state.ask = TRY(FoldAsk(log, std::move(event)));
    } else if (event.type == kStartEvent) {
      state.start_seq = event.seq;
      state.engine = TRY(DecodeField<std::string>(event, "engine"));
    } else if (event.type == kCancelEvent) {
      state.cancelled = TRY(DecodeField<std::string>(event, "reason"));
    } else if (event.type == kResultEvent) {
      state.result = std::move(event);
    }
    return true;
  }));
  return state;
}

}  // namespace paddock
