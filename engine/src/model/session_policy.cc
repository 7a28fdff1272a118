#include "engine/src/model/session_policy.h"

#include "engine/src/model/header.h"
#include "presets/src/knobs.h"

namespace paddock {
namespace {

Status ApplyEvent(const Event& event, SessionPolicy& policy) {
  const Record record = TRY(ReadRecord(event));
  policy.Apply(event, record);
  return {};
}

Status ApplyLast(const SessionView& log, const Query& query, SessionPolicy& policy) {
  const std::optional<Event> event = TRY(log.Last(query));
  return event ? ApplyEvent(*event, policy) : Status();
}

template <typename Locked, typename Unlocked>
Status ApplyLock(const SessionView& log, SessionPolicy& policy) {
  TRY(ApplyLast(log, {.type = Locked::kType, .from = policy.header.seq}, policy));
  if (!policy.lock) return {};
  return ApplyLast(log, {.type = Unlocked::kType, .from = *policy.lock}, policy);
}

// Returns the seq from which the grants and revocations are still to be applied.
Result<std::int64_t> ApplyCheckpoint(const SessionView& log, SessionPolicy& policy) {
  const std::optional<Event> last =
      TRY(log.Last({.type = record::GrantCheckpoint::kType, .from = policy.header.seq}));
  if (!last) return policy.header.seq;
  const auto checkpoint = TRY(ReadRecord<record::GrantCheckpoint>(*last));
  for (const std::int64_t seq : checkpoint.grants) {
    const Event event = TRY(log.At(seq));
    auto added = TRY(ReadRecord<record::GrantAdded>(event));
    policy.Apply(event, std::move(added));
  }
  return last->seq;
}

// `any_held` says whether something from before `since` could have been revoked.
template <typename Added, typename Revoked>
Status ApplyAddedAndRevoked(const SessionView& log, std::int64_t since, bool any_held,
                            SessionPolicy& policy) {
  std::vector<Event> events = TRY(log.All({.type = Added::kType, .from = since}));
  if (events.empty() && !any_held) return {};
  std::vector<Event> revoked = TRY(log.All({.type = Revoked::kType, .from = since}));
  std::ranges::move(revoked, std::back_inserter(events));
  std::ranges::sort(events, {}, &Event::seq);
  for (const Event& event : events) TRY(ApplyEvent(event, policy));
  return {};
}

Status ApplyGrants(const SessionView& log, SessionPolicy& policy) {
  const std::int64_t since = TRY(ApplyCheckpoint(log, policy));
  return ApplyAddedAndRevoked<record::GrantAdded, record::GrantRevoked>(
      log, since, !policy.grants.empty(), policy);
}

Status ApplyCredentials(const SessionView& log, SessionPolicy& policy) {
  return ApplyAddedAndRevoked<record::CredentialAdded, record::CredentialRevoked>(
      log, policy.header.seq, /*any_held=*/false, policy);
}

}  // namespace

Policy SessionPolicy::knobs() const {
  Policy policy = config.value.defaults;
  ForEachKnob([&](const auto& knob) {
    if (switches.contains(knob.name)) policy.*knob.value = turned.*knob.value;
  });
  return policy;
}

AuthoritySource SessionPolicy::SourceOf(std::string_view knob) const {
  const auto found = switches.find(knob);
  return found == switches.end() ? AuthoritySource{"default", config.seq, "config"} : found->second;
}

bool SessionPolicy::AllTurnedSince(std::int64_t seq) const {
  bool all = true;
  ForEachKnob([&](const auto& knob) {
    all = all && switches.contains(knob.name) && SourceOf(knob.name).seq >= seq;
  });
  return all;
}

std::int64_t SessionPolicy::last_switch() const {
  std::int64_t last = -1;
  for (const auto& [knob, source] : switches) last = std::max(last, source.seq);
  return last;
}

record::GrantCheckpoint SessionPolicy::checkpoint() const {
  record::GrantCheckpoint live;
  live.grants.reserve(grants.size());
  for (const ActiveGrant& active : grants) live.grants.push_back(active.source.seq);
  return live;
}

std::vector<CredentialBinding> SessionPolicy::bindings() const {
  std::vector<CredentialBinding> all;
  all.reserve(credentials.size());
  for (const auto& [name, active] : credentials) all.push_back(active.binding);
  return all;
}

Site SessionPolicy::site() const {
  Site site = header.value.site;
  if (!config.value.scratch.empty()) site.scratch = config.value.scratch;
  return site;
}

bool SessionPolicy::Apply(const Event& event, const Record& record) {
  if (const Header* begun = HeaderOf(record)) {
    *this = {.header = {event.seq, event.time, *begun},
             .config = {.value = {.resolved = begun->resolved}},
             .turned = turned,
             .switches = switches,
             .preset = preset};
    return true;
  }
  const auto turn = [&](const record::KnobTurned& knobs) {
    turned = Changed(turned, knobs.change);
    ForEachKnob([&](const auto& knob) {
      if (knobs.change.*knob.change) switches[knob.name] = {"switch", event.seq, knobs.actor.by};
    });
  };
  const auto grant = [&](const record::GrantAdded& added) {
    grants.push_back({added.grant, {"grant", event.seq, added.actor.by}});
  };
  const auto revoke = [&](const record::GrantRevoked& revoked) {
    revocations += std::erase_if(
        grants, [&](const ActiveGrant& active) { return active.grant.id == revoked.id; });
  };
  const auto bind = [&](const record::CredentialAdded& added) {
    credentials[added.binding.name] = {added.binding, {"credential", event.seq, added.actor.by}};
  };
  bool bears = true;
  std::visit(
      Overloaded{
          turn,
          grant,
          revoke,
          bind,
          [&](const record::CredentialRevoked& revoked) { credentials.erase(revoked.name); },
          [&](const record::SessionMoved& moved) { header.value = Moved(header.value, moved); },
          [&](const record::GrantCheckpoint&) { revocations = 0; },
          [&](const record::PolicyConfig& given) { config = {event.seq, event.time, given}; },
          [&](const record::PresetChosen& chosen) { preset = chosen.preset; },
          [&](const record::SandboxUnconfirmed&) { unconfirmed = true; },
          [&](const record::SessionLocked&) { lock = event.seq; },
          [&](const record::StoreLocked&) { lock = event.seq; },
          [&](const record::SessionUnlocked&) { lock.reset(); },
          [&](const record::StoreUnlocked&) { lock.reset(); },
          [&](const auto&) { bears = false; },
      },
      record);
  return bears;
}

Result<SessionPolicy> LoadHeaderAndLock(const SessionView& log) {
  SessionPolicy policy;
  TRY(ApplyLast(log, {.type = record::SessionForked::kType}, policy));
  if (policy.header.seq < 0) TRY(ApplyLast(log, {.type = record::SessionCreated::kType}, policy));
  if (policy.header.seq < 0) {
    return Fail(Code::kCorruptLog, "the session has no ", record::SessionCreated::kType,
                "; run `paddock verify`");
  }
  TRY(ApplyLast(log, {.type = record::SessionMoved::kType, .from = policy.header.seq}, policy));
  TRY(ApplyLock<record::SessionLocked, record::SessionUnlocked>(log, policy));
  return policy;
}

Result<SessionPolicy> LoadPolicy(const SessionView& log) {
  SessionPolicy policy = TRY(LoadHeaderAndLock(log));
  const std::int64_t since = policy.header.seq;
  std::vector<Query> queries = {{.type = record::PolicyConfig::kType, .from = since},
                                {.type = record::SandboxUnconfirmed::kType, .from = since},
                                {.type = record::PresetChosen::kType}};
  ForEachKnob([&](const auto& knob) { queries.push_back({.type = knob.event}); });
  for (const Query& query : queries) TRY(ApplyLast(log, query, policy));
  TRY(ApplyGrants(log, policy));
  TRY(ApplyCredentials(log, policy));
  return policy;
}

Result<bool> LoadStoreLock(const SessionView& store_chain) {
  SessionPolicy policy;
  TRY(ApplyLock<record::StoreLocked, record::StoreUnlocked>(store_chain, policy));
  return policy.lock.has_value();
}

}  // namespace paddock
