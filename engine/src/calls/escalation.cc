#include "engine/src/calls/escalation.h"

#include "approval/src/asks/asks.h"
#include "engine/src/records/codec.h"
#include "engine/src/records/tags.h"
#include "sandbox/src/network/hosts.h"

namespace paddock {
namespace {

// How far back an earlier denial is looked for, so that the cost stays flat.
constexpr int kDeniedCallsSearched = 200;

Result<std::vector<Denial>> DenialsOf(const Event& end) {
  SandboxFacts facts = TRY(DecodeField<SandboxFacts>(end, "sandbox"));
  return std::move(facts.denials);
}

Result<std::vector<Denial>> DenialsAskedFor(const SessionView& log, const Widening& request) {
  std::vector<Denial> denials;
  if (request.write_paths.empty() && request.hosts.empty()) return denials;
  int searched = 0;
  TRY(log.Scan({.tag = kDeniedTag, .newest_first = true}, [&](const Event& end) -> Result<bool> {
    denials = TRY(DenialsOf(end));
    std::erase_if(denials, [&](const Denial& denial) {
      return !IsWithinAny(denial.path, request.write_paths) &&
             !AnyHostCovers(request.hosts, denial.host);
    });
    return denials.empty() && ++searched < kDeniedCallsSearched;
  }));
  return denials;
}

}  // namespace

Result<std::optional<std::vector<Denial>>> FindGrounds(const SessionView& log, const Turn& turn,
                                                       const Widening& request,
                                                       const std::string& subject) {
  const std::optional<Event> failed = TRY(log.Last({.tag = FailedTag(subject)}));
  std::vector<Denial> denials;
  if (failed) denials = TRY(DenialsOf(*failed));
  if (denials.empty()) denials = TRY(DenialsAskedFor(log, request));
  if (failed || !denials.empty()) return denials;
  const std::vector<Event> denied = TRY(Recent(log, turn, kDeniedTag, 1));
  if (denied.empty()) return std::nullopt;
  return TRY(DenialsOf(denied.front()));
}

Result<bool> WasRejected(const SessionView& log, const Turn& turn, const std::string& subject) {
  // An ask of an earlier turn may have been answered in this one.
  constexpr std::int64_t kAsksSearched = 50;
  std::vector<Event> asks = TRY(Recent(log, Turn{}, AskedTag(subject), kAsksSearched));
  for (Event& asked : asks) {
    const AskState ask = TRY(FoldAsk(log, std::move(asked)));
    if (ask.decision && ask.decision->value == Outcome::kRejected &&
        turn.Holds(ask.decision->seq, ask.decided_at)) {
      return true;
    }
  }
  return false;
}

}  // namespace paddock
