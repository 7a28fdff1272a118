#include "engine/src/sessions/switches.h"

#include "approval/src/asks/asks.h"
#include "engine/src/calls/submission.h"
#include "engine/src/policy/widening.h"
#include "engine/src/sessions/describe.h"
#include "events/src/base/crypto.h"
#include "events/src/base/utf8.h"
#include "sandbox/src/knobs/grants.h"
#include "sandbox/src/network/hosts.h"

namespace paddock {
namespace {

Status SwitchTo(Transaction& transaction, const Standing& standing, const Policy& to, Actor by) {
  const Policy from = standing.knobs.policy();
  if (from == to) return {};
  TRY(TurnKnobs(transaction, from, to, by));
  by.source = "switch";
  for (const Setting<Grant>& grant : standing.grants) {
    if (to.mode < from.mode && !grant.value.path.empty()) {
      TRY(RevokeGrant(transaction, grant.value, by));
    }
  }
  return VoidOpenAsks(transaction, by, "the session's policy was switched");
}

}  // namespace

Status SwitchPreset(const Core& core, Transaction& transaction, std::string_view name,
                    const Actor& by) {
  const Standing standing = TRY(core.StandingOf(transaction));
  const Preset preset = TRY(FindPreset(core.config().presets, name));
  const std::string current = TRY(CurrentPreset(core, transaction, standing));
  if (current == preset.name) return {};
  TRY(LogChosenPreset(transaction, preset.name, by));
  return SwitchTo(transaction, standing, preset.policy, by);
}

Status SwitchKnobs(const Core& core, Transaction& transaction, const PolicyChange& change,
                   const Actor& by) {
  const Standing standing = TRY(core.StandingOf(transaction));
  return SwitchTo(transaction, standing, Changed(standing.knobs.policy(), change), by);
}

Result<Grant> ResolveGrant(const Grant& wanted, const Standing& standing) {
  Grant grant;
  if (wanted.path.empty()) {
    grant.host = TRY(ParseHostPattern(wanted.host));
    return grant;
  }
  std::error_code error;
  grant.path = fs::canonical(Anchored(wanted.path, standing.origin.header.site.workspace), error);
  if (error || Contains(wanted.path.native(), '\0')) {
    return Fail(Code::kNotFound, "cannot grant ", wanted.path,
                ", which does not exist; create it first, or grant a directory above it");
  }
  TRY(CheckGrantable(grant.path, standing));
  return grant;
}

Result<Grant> GrantOnce(const Core& core, Transaction& transaction, Grant resolved, const Actor& by,
                        std::string_view approval_id) {
  const Standing standing = TRY(core.StandingOf(transaction));
  for (const Setting<Grant>& grant : standing.grants) {
    if (grant.value.path == resolved.path && grant.value.host == resolved.host) return grant.value;
  }
  resolved.id = "g" + RandomHex(4);
  TRY(AddGrant(transaction, resolved, by, approval_id));
  return resolved;
}

Result<Grant> Revoke(const Core& core, Transaction& transaction, std::string_view id,
                     const Actor& by) {
  const Standing standing = TRY(core.StandingOf(transaction));
  for (const Setting<Grant>& grant : standing.grants) {
    if (grant.value.id != id) continue;
    TRY(RevokeGrant(transaction, grant.value, by));
    return grant.value;
  }
  return Fail(Code::kNotFound, "the session has no grant \"", FirstChars(id, 80),
              "\"; `paddock grants list ", transaction.id(), "` shows those that it has");
}

}  // namespace paddock
