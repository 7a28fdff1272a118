#include "events/src/log/knob.h"

#include "events/src/base/json.h"

namespace paddock {

Result<Setting<std::string>> FoldText(const SessionView& log, Knob knob,
                                      std::string_view fallback) {
  const std::optional<Event> last = TRY(log.Last({.type = knob.type}));
  if (!last) return Setting<std::string>{std::string(fallback)};
  return DecodeWith(*last, [&](const Json& data) {
    return Setting<std::string>{data.at(knob.field), last->seq, data.value("by", "")};
  });
}

Status SetKnob(Transaction& transaction, Knob knob, std::string_view value, const Actor& by) {
  TRY(transaction.AppendBy(by, knob.type, {{knob.field, value}}));
  return {};
}

}  // namespace paddock
