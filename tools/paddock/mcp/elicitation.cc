#include "tools/paddock/mcp/elicitation.h"

#include "tools/paddock/display/views.h"

namespace paddock::cli::mcp {

json ApprovalForm(const Ask& ask) {
  json decision = {{"type", "string"}, {"title", "Decision"}};
  const auto offer = [&decision](Outcome outcome, std::string_view title) {
    decision["enum"].push_back(Name(outcome));
    decision["enumNames"].push_back(title);
  };
  // A client that preselects the first choice should not preselect a yes.
  offer(Outcome::kRejected, "Reject");
  offer(Outcome::kAllowedOnce, "Allow once");
  if (ask.grantable) offer(Outcome::kAllowedSession, "Allow for the rest of this session");

  constexpr int kNoTerminal = -1;
  return {{"message", AskText(ask, kNoTerminal)},
          {"requestedSchema",
           {{"type", "object"},
            {"properties", {{"decision", std::move(decision)}}},
            {"required", {"decision"}}}}};
}

Outcome ReadApproval(const json& result, bool grantable) {
  const std::string action = Text(result, "action");
  if (action == "decline") return Outcome::kRejected;
  const Outcome chosen =
      Parse<Outcome>(Text(Member(result, "content"), "decision")).value_or(Outcome::kCancelled);
  const bool offered = chosen == Outcome::kRejected || chosen == Outcome::kAllowedOnce ||
                       (chosen == Outcome::kAllowedSession && grantable);
  return action == "accept" && offered ? chosen : Outcome::kCancelled;
}

}  // namespace paddock::cli::mcp
