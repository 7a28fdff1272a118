#include "engine/src/calls/precedent.h"

#include "engine/src/model/tags.h"
#include "engine/src/model/turn.h"
#include "sandbox/src/network/hosts.h"

namespace paddock {
namespace {

// How far back an earlier denial is looked for, so that the cost stays flat.
constexpr int kDeniedCallsSearched = 200;

Result<SandboxFacts> FactsOf(const Event& end) {
  const auto facts = [](const auto& ended) {
    if constexpr (requires { ended.report; }) {
      if (ended.report.result.sandbox) return *ended.report.result.sandbox;
    }
    return SandboxFacts();
  };
  return ReadRecord(end).map([&](const Record& record) { return std::visit(facts, record); });
}

// Those of the last call that was denied something in `request`, with only such denials.
Result<SandboxFacts> FactsAskedAbout(const SessionView& log, const Widening& request) {
  SandboxFacts facts;
  if (request.write_paths.empty() && request.hosts.empty()) return facts;
  int searched = 0;
  TRY(log.Scan({.tag = kDeniedTag, .newest_first = true}, [&](const Event& end) -> Result<bool> {
    facts = TRY(FactsOf(end));
    std::erase_if(facts.denials, [&](const Denial& denial) {
      return !IsWithinAny(denial.path, request.write_paths) &&
             !AnyHostCovers(request.hosts, denial.host);
    });
    return facts.denials.empty() && ++searched < kDeniedCallsSearched;
  }));
  return facts;
}

Result<std::optional<SandboxFacts>> FindGrounds(const SessionView& log, const Turn& turn,
                                                const Widening& request,
                                                const std::string& subject) {
  const std::optional<Event> failed = TRY(log.Last({.tag = FailedTag(subject)}));
  SandboxFacts facts;
  if (failed) facts = TRY(FactsOf(*failed));
  if (facts.denials.empty()) facts = TRY(FactsAskedAbout(log, request));
  if (failed || !facts.denials.empty()) return facts;
  const std::vector<Event> denied = TRY(Recent(log, turn, kDeniedTag, 1));
  if (denied.empty()) return std::nullopt;
  return TRY(FactsOf(denied.front()));
}

// Those of `wanted` that a recent call was not allowed to make as directories.
Result<std::vector<fs::path>> DeniedAmong(const SessionView& log, std::vector<fs::path> wanted) {
  std::vector<fs::path> denied;
  if (wanted.empty()) return denied;
  int searched = 0;
  TRY(log.Scan({.tag = kDeniedTag, .newest_first = true}, [&](const Event& end) -> Result<bool> {
    const SandboxFacts facts = TRY(FactsOf(end));
    for (const fs::path& path : facts.denied_directories) {
      if (std::erase(wanted, path) > 0) denied.push_back(path);
    }
    return !wanted.empty() && ++searched < kDeniedCallsSearched;
  }));
  return denied;
}

Result<std::optional<std::string>> WhoRejected(const SessionView& log, const Turn& turn,
                                               const std::string& subject) {
  // An ask of an earlier turn may have been answered in this one.
  constexpr std::int64_t kAsksSearched = 50;
  const std::vector<Event> asks = TRY(Recent(log, Turn{}, AskedTag(subject), kAsksSearched));
  for (const Event& asked : asks) {
    const CallState call = TRY(LoadCallOf(log, asked));
    for (const AskState& ask : call.asks) {
      if (ask.decided && ask.decided->value.outcome == Outcome::kRejected &&
          turn.Holds(ask.decided->seq, ask.decided->time)) {
        return ask.decided->value.actor.by;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

Result<Precedent> LoadPrecedent(const SessionView& log, const SessionPolicy& session,
                                const Widening& request, const std::vector<fs::path>& missing,
                                const std::string& subject) {
  const Turn turn = TRY(LoadTurn(log, session));
  std::optional<SandboxFacts> grounds = SandboxFacts();
  if (request != Widening()) grounds = TRY(FindGrounds(log, turn, request, subject));
  Precedent precedent;
  if (grounds) precedent.grounds = std::move(grounds->denials);
  precedent.denied_directories = TRY(DeniedAmong(log, missing));
  precedent.rejected_by = TRY(WhoRejected(log, turn, subject));
  return precedent;
}

}  // namespace paddock
