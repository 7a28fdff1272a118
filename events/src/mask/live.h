// What of a command or a change may act as code, and so must stay in sight. Each function may say
// too much, which costs a secret in the log, and should never say too little.
#pragma once

#include <string_view>

#include "events/src/mask/scan.h"

namespace paddock::mask {

// The parts of `command` that it runs, expands, or could read back and run. Merged.
Spans LiveParts(std::string_view command);

// Each of these returns `found` without what is, or may be, more than data in that kind of text.
Spans OnlyPlainWords(Spans found, std::string_view code);
Spans OnlyDataOfCommand(Spans found, std::string_view command);
Spans OnlyDataOfSource(Spans found, std::string_view source);
Spans OnlyDataOfChange(Spans found, std::string_view diff);

}  // namespace paddock::mask
