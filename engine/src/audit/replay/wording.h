// The words for each kind of event, taken alone.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/audit.h>

#include "engine/src/audit/replay/logged_changes.h"
#include "engine/src/model/records.h"

namespace paddock {

// Stands in for the part of a text that is left out.
inline constexpr std::string_view kShortenedNote =
    "[shortened here; `paddock export` or `paddock diff` has it whole]";

// ", by" and the actor. Empty if it names nobody.
std::string ByWhom(const Actor& actor);

// What a call ran under, and why if the command gate made that less than the session had.
std::string PolicyInWords(Mode mode, Network network, std::optional<CommandClass> gate,
                          const Policy& session);

// A line for each, and one more if the list is cut.
std::vector<std::string> ConnectionsInWords(const CallResult& result);

// Empty unless the tool takes a command.
std::string CommandOf(const std::string& tool, const std::string& arguments);

// What came before an event, as far as its words depend on that.
struct WordingContext {
  Policy session;
  std::int64_t turn = 0;
  AuditDiffs* diffs = nullptr;  // Without it session/changed is passed over.
};

// Its `what` is empty for an event that is not worth a line.
TimelineEntry EventInWords(const Event& event, const Record& record, const WordingContext& context);

}  // namespace paddock
