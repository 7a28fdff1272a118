#include "engine/src/calls/precedent.h"

#include "engine/src/model/tags.h"
#include "engine/src/model/turn.h"
#include "sandbox/src/network/hosts.h"

namespace paddock {
namespace {

// How far back an earlier denial is looked for, so that the cost stays flat.
constexpr int kDeniedCallsSearched = 200;

Result<std::vector<Denial>> DenialsOf(const Event& end) {
  const auto denials = [](const auto& ended) {
    if constexpr (requires { ended.report; }) {
      if (ended.report.result.sandbox) return ended.report.result.sandbox->denials;
    }
    return std::vector<Denial>();
  };
  return ReadRecord(end).map([&](const Record& record) { return std::visit(denials, record); });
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
  const std::vector<Event> asks = TRY(Recent(log, Turn{}, AskedTag(subject), kAsksSearched));
  for (const Event& asked : asks) {
    const CallState call = TRY(LoadCallOf(log, asked));
    for (const AskState& ask : call.asks) {
      if (ask.decided && ask.decided->value.outcome == Outcome::kRejected &&
          turn.Holds(ask.decided->seq, ask.decided->time)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

Result<Precedent> LoadPrecedent(const SessionView& log, const SessionPolicy& session,
                                const Widening& request, const std::string& subject) {
  const Turn turn = TRY(LoadTurn(log, session));
  Precedent precedent{.grounds = std::vector<Denial>()};
  if (request != Widening()) precedent.grounds = TRY(FindGrounds(log, turn, request, subject));
  precedent.rejected = TRY(WasRejected(log, turn, subject));
  return precedent;
}

}  // namespace paddock
