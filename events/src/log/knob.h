// What the four knobs share: a value that is its event type's last, in one field.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "events/src/base/fail.h"
#include "events/src/log/session_log.h"

namespace paddock {

template <typename Value>
struct Setting {
  Value value{};
  std::int64_t seq = -1;  // Of the event that set it. -1: none did, and `value` is the fallback.
  std::string by;

  bool operator==(const Setting&) const = default;
};

struct Knob {
  std::string_view type;
  const char* field;
};

[[nodiscard]] Result<Setting<std::string>> FoldText(const SessionView& log, Knob knob,
                                                    std::string_view fallback);

// An unknown value is kCorruptLog.
template <NamedEnum Enum>
[[nodiscard]] Result<Setting<Enum>> FoldKnob(const SessionView& log, Knob knob, Enum fallback) {
  Setting<std::string> text = TRY(FoldText(log, knob, Name(fallback)));
  const Result<Enum> value = Parse<Enum>(text.value);
  if (!value) return Fail(Code::kCorruptLog, "event ", text.seq, " has an ", value.error().message);
  return Setting<Enum>{*value, text.seq, std::move(text.by)};
}

[[nodiscard]] Status SetKnob(Transaction& transaction, Knob knob, std::string_view value,
                             const Actor& by);

}  // namespace paddock
