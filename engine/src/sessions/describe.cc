#include "engine/src/sessions/describe.h"

#include "engine/src/records/tags.h"
#include "engine/src/sessions/locks.h"
#include "events/src/base/json.h"

namespace paddock {
namespace {

Result<Standing> RecordedStanding(const Core& core, const SessionView& log, bool imported) {
  Standing standing = TRY(FoldStanding(log));
  // Until it has logged the defaults, an unpinned session of this store follows today's.
  if (standing.config.seq < 0 && !imported) return core.StandingOf(log);
  return standing;
}

std::vector<std::string> UnsetKnobs(const Knobs& knobs) {
  std::vector<std::string> unset;
  if (knobs.mode.seq < 0) unset.emplace_back("mode");
  if (knobs.network.seq < 0) unset.emplace_back("network");
  if (knobs.approval.seq < 0) unset.emplace_back("approval");
  if (knobs.gate.seq < 0) unset.emplace_back("gate");
  return unset;
}

// Fills in what the folds say. `live` is for the present of a session that is not an import.
Status DescribePolicy(const Core& core, const StoredSession& log, bool live, SessionInfo& info) {
  const Standing standing =
      TRY(live ? core.StandingOf(log) : RecordedStanding(core, log, info.imported));
  const Header& header = standing.origin.header;
  info.workspace = header.site.workspace;
  info.parent = header.parent;
  info.surface = header.surface;
  info.labels = header.labels;
  info.created_at = standing.origin.time;
  info.policy = standing.knobs.policy();
  if (info.policy.mode == Mode::kDangerFullAccess) info.policy.network = Network::kHost;
  const bool has_defaults = !info.imported || standing.config.seq >= 0;
  info.unstated = has_defaults ? std::vector<std::string>() : UnsetKnobs(standing.knobs);
  if (info.unstated.empty()) {
    info.preset = TRY(CurrentPreset(core, log, standing));
  } else if (standing.knobs.mode.seq >= 0) {
    info.preset = TRY(ChosenPreset(log, kCustomPreset));
  }
  for (const Setting<Grant>& grant : standing.grants) info.grants.push_back(grant.value);
  if (live) {
    const std::optional<std::string> lock = TRY(FindLock(log, standing.origin));
    info.locked = lock.has_value();
    info.running = TRY(RunningCalls(core, log));
  } else if (!info.imported) {
    info.locked = TRY(FoldLock(log, standing.origin));
  }
  return {};
}

}  // namespace

Result<SessionInfo> DescribeSession(const Core& core, const Snapshot& snapshot,
                                    const std::string& id, std::optional<std::int64_t> at) {
  if (id == kStoreChain) {
    return Fail(Code::kNotFound, id, " is the store's own chain, and not a session");
  }
  const Chain chain = TRY(snapshot.Describe(id));
  SessionInfo info{.id = id,
                   .locked = chain.sealed,
                   .imported = chain.sealed,
                   .unstated = UnsetKnobs({}),
                   .events = chain.events,
                   .head = chain.head};
  const StoredSession log(snapshot, id, at.value_or(kEndOfLog));
  if (at) {
    if (*at < 0 || *at >= chain.events) {
      return Fail(Code::kInvalidArguments, "the session ", id, " has no event ", *at,
                  "; choose from 0 to ", chain.events - 1);
    }
    const Event last = TRY(log.At(*at));
    info.events = *at + 1;
    info.head = last.hash;
  }
  const Status described = DescribePolicy(core, log, !at && !chain.sealed, info);
  // An import may hold anything; `verify` says what is wrong with it.
  if (!described && !(chain.sealed && described.error().code == Code::kCorruptLog)) TRY(described);
  return info;
}

Result<std::string> CurrentPreset(const Core& core, const SessionView& log,
                                  const Standing& standing) {
  const std::string chosen = TRY(ChosenPreset(log, standing.config.value.default_preset));
  return PresetName(core.config().presets, standing.knobs.policy(), chosen);
}

Result<std::vector<std::string>> RunningCalls(const Core& core, const SessionView& log) {
  std::vector<std::string> running;
  TRY(log.Scan({.tag = kRunningTag}, [&](const Event& event) {
    return DecodeWith(event, [&](const Json& data) {
      const std::string call_id = data.at("call_id");
      if (core.IsAlive(data.at("engine").get<std::string>()) && !Contains(running, call_id)) {
        running.push_back(call_id);
      }
      return true;
    });
  }));
  return running;
}

Result<std::vector<std::string>> SessionTree(const Snapshot& snapshot, const std::string& id) {
  TRY(snapshot.Describe(id));
  std::vector<std::string> tree = {id};
  for (size_t next = 0; next < tree.size(); ++next) {
    const std::vector<EventAddress> children = TRY(snapshot.Find(ParentTag(tree[next])));
    for (const EventAddress& child : children) {
      // An id can be used again after a deletion, and so could close a circle.
      if (child.session != id) tree.push_back(child.session);
    }
  }
  return tree;
}

}  // namespace paddock
