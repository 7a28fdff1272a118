#include "engine/src/sessions/describe.h"

#include "engine/src/model/tags.h"
#include "engine/src/runtime/machine.h"
#include "engine/src/sessions/asks.h"
#include "engine/src/sessions/locks.h"
#include "presets/src/knobs.h"

namespace paddock {
namespace {

// `live` is for the present of a session that is not an import.
Status DescribePolicy(const Settings& settings, const SessionView& log, bool live,
                      SessionInfo& info) {
  SessionPolicy session = TRY(live ? settings.PolicyOf(log) : LoadPolicy(log));
  // Until it has logged the defaults, an unpinned session of this store follows today's.
  if (!live && !info.imported && session.config.seq < 0) session = TRY(settings.PolicyOf(log));
  const Header& header = session.header.value;
  info.workspace = header.site.workspace;
  std::string machine = header.machine;
  if (live && !settings.machine().empty()) machine = TRY(MachineOf(log.snapshot(), header));
  if (!machine.empty()) info.machine = std::move(machine);
  info.parent = header.parent;
  info.surface = header.surface;
  info.labels = header.labels;
  info.isolated = header.site.isolated;
  info.env = header.site.env;
  info.read = header.site.read;
  info.write = header.site.write;
  info.home = header.site.home;
  info.image = header.site.image;
  info.limits = header.limits;
  info.history = !header.history.empty();
  info.created_at = session.header.time;
  info.policy = session.knobs();
  if (info.policy.mode == Mode::kDangerFullAccess) info.policy.network = Network::kHost;
  info.unstated = info.imported ? UnstatedKnobs(session) : std::vector<std::string>();
  if (info.unstated.empty()) {
    info.preset = CurrentPreset(settings.config(), session);
  } else if (session.States(kModeKnob.name)) {
    info.preset = session.preset.value_or(std::string(kCustomPreset));
  }
  for (const ActiveGrant& active : session.grants) info.grants.push_back(active.grant);
  info.locked = info.imported || session.lock;
  if (!live) return {};
  const std::optional<std::string> lock = TRY(FindLock(log, session));
  info.locked = lock.has_value();
  info.running = TRY(RunningCalls(log));
  const std::vector<AskState> asks = TRY(LoadOpenAsks(log));
  for (const AskState& open : asks) {
    if (open.waiting() && log.snapshot().Now() < open.ask().expires_at)
      info.waiting.push_back(open.ask().call_id);
  }
  return {};
}

}  // namespace

Result<Chain> FindSession(const Snapshot& snapshot, const std::string& id) {
  if (id != kStoreChain) return snapshot.Describe(id);
  return Fail(Code::kNotFound, id, " is the store's own chain, and not a session");
}

Result<SessionInfo> DescribeSession(const Settings& settings, const Snapshot& snapshot,
                                    const std::string& id, std::optional<std::int64_t> at) {
  const Chain chain = TRY(FindSession(snapshot, id));
  SessionInfo info{.id = id,
                   .locked = chain.sealed,
                   .imported = chain.sealed,
                   .unstated = UnstatedKnobs({}),
                   .events = chain.events,
                   .head = chain.head};
  const SessionView log(snapshot, id, at.value_or(kEndOfLog));
  if (at) {
    if (*at < 0 || *at >= chain.events) {
      return Fail(Code::kInvalidArguments, "the session ", id, " has no event ", *at,
                  "; choose from 0 to ", chain.events - 1);
    }
    const Event last = TRY(log.At(*at));
    info.events = *at + 1;
    info.head = last.hash;
  }
  const Status described = DescribePolicy(settings, log, !at && !chain.sealed, info);
  // An import may hold anything; `verify` says what is wrong with it.
  if (!described && !(chain.sealed && described.error().code == Code::kCorruptLog)) TRY(described);
  return info;
}

std::vector<std::string> UnstatedKnobs(const SessionPolicy& session) {
  std::vector<std::string> unstated;
  ForEachKnob([&](const auto& knob) {
    if (!session.States(knob.name)) unstated.emplace_back(knob.name);
  });
  return unstated;
}

std::string CurrentPreset(const Config& config, const SessionPolicy& session) {
  return PresetName(config.presets, session.knobs(),
                    session.preset.value_or(session.config.value.default_preset));
}

Result<std::vector<std::string>> RunningCalls(const SessionView& log) {
  const std::vector<RunAddress> runs = TRY(ListOpenRuns(log));
  std::vector<std::string> running;
  for (const RunAddress& run : runs) {
    if (log.snapshot().IsPresent(run.engine) && !Contains(running, run.call_id)) {
      running.push_back(run.call_id);
    }
  }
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
