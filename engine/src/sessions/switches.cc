#include "engine/src/sessions/switches.h"

#include <set>

#include "engine/src/model/header.h"
#include "engine/src/sessions/asks.h"
#include "engine/src/sessions/describe.h"
#include "events/src/base/crypto.h"
#include "events/src/base/utf8.h"
#include "presets/src/knobs.h"

namespace paddock {
namespace {

Status SwitchTo(Transaction& transaction, const SessionPolicy& session, const Policy& to,
                Actor by) {
  const Policy from = session.knobs();
  if (from == to) return {};
  TRY(CheckStaysIsolated(session.header.value, to));
  TRY(TurnKnobs(transaction, from, to, by));
  by.source = "switch";
  for (const auto& [grant, source] : session.grants) {
    if (to.mode < from.mode && !grant.path.empty()) {
      TRY(transaction.Append(record::GrantRevoked{grant.id, by}));
    }
  }
  const std::vector<AskState> asks = TRY(LoadOpenAsks(transaction));
  for (const AskState& ask : asks) {
    TRY(VoidAsk(transaction, ask, by, "the session's policy was switched"));
  }
  return {};
}

}  // namespace

Status TurnKnobs(Transaction& transaction, const std::optional<Policy>& from, const Policy& to,
                 const Actor& by) {
  std::vector<PolicyChange> changes;
  ForEachKnob([&](const auto& knob) {
    if (!from || (*from).*knob.value != to.*knob.value)
      changes.emplace_back().*knob.change = to.*knob.value;
  });
  for (const PolicyChange& change : changes)
    TRY(transaction.Append(record::KnobTurned{change, by}));
  return {};
}

Status SwitchPreset(const Settings& settings, Transaction& transaction, std::string_view name,
                    const Actor& by) {
  const SessionPolicy session = TRY(settings.PolicyOf(transaction));
  const Preset preset = TRY(FindPreset(settings.config().presets, name));
  if (CurrentPreset(settings.config(), session) == preset.name) return {};
  TRY(transaction.Append(record::PresetChosen{preset.name, by}));
  return SwitchTo(transaction, session, preset.policy, by);
}

Status SwitchKnobs(const Settings& settings, Transaction& transaction, const PolicyChange& change,
                   const Actor& by) {
  const SessionPolicy session = TRY(settings.PolicyOf(transaction));
  return SwitchTo(transaction, session, Changed(session.knobs(), change), by);
}

Status SwitchTree(Transaction& root, const Actor& by, const Switch& change) {
  TRY(change(root, by));
  Actor through = by;
  through.source = "ancestor";
  // A child or a fork can be made of any session that is not claimed yet, so look until none is
  // new.
  std::set<std::string> switched = {root.id()};
  for (size_t known = 0; known != switched.size();) {
    known = switched.size();
    const std::vector<std::string> tree = TRY(SessionTree(root.snapshot(), root.id()));
    for (const std::string& id : tree) {
      if (!switched.insert(id).second) continue;
      Transaction descendant = TRY(Transaction::Claim(root.writer(), id));
      TRY(change(descendant, through));
    }
  }
  return {};
}

Result<Grant> GrantOnce(Transaction& transaction, Grant resolved, const Actor& by,
                        const std::string& approval_id) {
  const SessionPolicy session = TRY(LoadPolicy(transaction));
  for (const auto& [grant, source] : session.grants) {
    if (grant.path == resolved.path && grant.host == resolved.host) return grant;
  }
  resolved.id = "g" + RandomHex(4);
  TRY(transaction.Append(record::GrantAdded{resolved, approval_id, by}));
  return resolved;
}

Result<Grant> RevokeGrant(Transaction& transaction, std::string_view id, const Actor& by) {
  SessionPolicy session = TRY(LoadPolicy(transaction));
  TRY(CheckpointGrants(transaction, session));
  for (const auto& [grant, source] : session.grants) {
    if (grant.id != id) continue;
    TRY(transaction.Append(record::GrantRevoked{grant.id, by}));
    return grant;
  }
  return Fail(Code::kNotFound, "the session has no grant \"", FirstChars(id, 80),
              "\"; `paddock grants list ", transaction.id(), "` shows those that it has");
}

}  // namespace paddock
