#include "engine/src/sessions/lifecycle.h"

#include "engine/src/history/collection.h"
#include "engine/src/model/header.h"
#include "engine/src/runtime/event_pager.h"
#include "engine/src/runtime/machine.h"
#include "engine/src/sessions/credentials.h"
#include "engine/src/sessions/describe.h"
#include "engine/src/sessions/lineage.h"
#include "engine/src/sessions/locks.h"
#include "engine/src/sessions/placement.h"
#include "engine/src/sessions/staging.h"
#include "engine/src/sessions/store_chain.h"
#include "engine/src/sessions/switches.h"
#include "events/src/base/crypto.h"
#include "events/src/base/utf8.h"
#include "presets/src/knobs.h"

namespace paddock {
namespace {

constexpr size_t kMostLabels = 64;
constexpr size_t kLongestLabel = 1024;

struct InitialState {
  Header header;
  std::optional<Preset> knobs;  // Absent: it follows the configured default.
  std::vector<Grant> grants;
  std::vector<CredentialBinding> credentials;
  bool unconfirmed = false;
  std::optional<ChainHead> basis;  // Where the session that it inherits from stood.
};

Status CheckLabels(const Labels& labels) {
  if (labels.size() > kMostLabels) {
    return Fail(Code::kInvalidArguments, "a session has at most ", kMostLabels, " labels");
  }
  for (const auto& [key, value] : labels) {
    const std::string label = Cat(key, "=", value);
    if (key.empty() || Contains(key, '=') || label.size() > kLongestLabel || !IsUtf8(label) ||
        Contains(label, '\0')) {
      return Fail(Code::kInvalidArguments, "the label \"", FirstChars(label, 80),
                  "\" needs a key without \"=\", and at most ", kLongestLabel, " bytes of text");
    }
  }
  return {};
}

Result<Header> NewHeader(const Settings& settings, const std::string& id) {
  if (!id.empty()) TRY(CheckSessionId(id));
  // The scratch directory's name is short, since the path of a Unix socket in it has to be.
  return Header{.id = id.empty() ? "s" + RandomHex(6) : id,
                .machine = settings.machine(),
                .site = {.scratch = settings.scratch_root() / RandomHex(6)}};
}

// A tenant's content store is named like the scratch directory of its root.
void SetHistory(bool enabled, const Header& root, Header& header) {
  header.history = enabled ? root.site.scratch.filename().native() : "";
  std::erase(header.features, kHistoryFeature);
  if (enabled) header.features.emplace_back(kHistoryFeature);
}

// The policy of a session that may have a child or a fork.
Result<SessionPolicy> PolicyToInherit(const Settings& settings, const SessionView& source) {
  TRY(FindSession(source.snapshot(), source.id()));
  TRY(RequireNotImported(source));
  SessionPolicy policy = TRY(settings.PolicyOf(source));
  TRY(RequireThisMachine(settings, source.snapshot(), policy.header.value));
  TRY(RequireUnlocked(source, policy));
  TRY(CheckFeatures(policy.header.value));
  return policy;
}

// The present state of `source`, unless it is no longer the session that `earlier` was read from.
Result<InitialState> Inherit(const Settings& settings, const SessionView& source,
                             const SessionPolicy& earlier, const Header& fresh) {
  const SessionPolicy policy = TRY(PolicyToInherit(settings, source));
  if (policy.header != earlier.header) {
    return Fail(Code::kNotFound, "the session \"", source.id(), "\" has been deleted or moved");
  }
  const Chain chain = TRY(source.snapshot().Describe(source.id()));
  InitialState heir{.header = policy.header.value,
                    .knobs = Preset{CurrentPreset(settings.config(), policy), policy.knobs()},
                    .unconfirmed = policy.unconfirmed,
                    .basis = ChainHead{.events = chain.events, .head = chain.head}};
  heir.header.id = fresh.id;
  if (!fresh.machine.empty()) heir.header.machine = fresh.machine;
  heir.header.site.scratch = fresh.site.scratch;
  heir.header.resolved = policy.config.value.resolved;
  for (const ActiveGrant& active : policy.grants) heir.grants.push_back(active.grant);
  heir.credentials = policy.bindings();
  return heir;
}

Status CheckDepth(const Snapshot& snapshot, std::optional<std::string> ancestor) {
  for (int depth = 0; ancestor; ++depth) {
    if (depth == kDeepestChild) {
      return Fail(Code::kInvalidArguments, "a session has at most ", kDeepestChild,
                  " ancestors; make this one a child of an earlier one");
    }
    const Result<SessionPolicy> policy = LoadHeaderAndLock(SessionView(snapshot, *ancestor));
    ancestor = policy ? policy->header.value.parent : std::nullopt;
  }
  return {};
}

Status Narrow(InitialState& child, const Preset& preset) {
  const Policy parent = child.knobs.value_or(Preset()).policy;
  if (const std::string wider = WiderKnob(preset.policy, parent); !wider.empty()) {
    return Fail(Code::kInvalidArguments, "a child cannot be wider than its parent, and ", wider,
                "; leave the preset out, and narrow the child's knobs afterwards if need be");
  }
  if (preset.policy.mode < parent.mode) {
    std::erase_if(child.grants, [](const Grant& grant) { return !grant.path.empty(); });
  }
  child.knobs = preset;
  return {};
}

Status KeepOnlyCredentials(const std::vector<std::string>& names, InitialState& child) {
  for (const std::string& name : names) {
    if (std::ranges::count(child.credentials, name, &CredentialBinding::name) > 0) continue;
    return Fail(Code::kInvalidArguments,
                "a new session can get only its parent's credentials, and \"",
                FirstChars(name, 140),
                "\" is not one; leave it out, and add it to the new session afterwards");
  }
  std::erase_if(child.credentials,
                [&](const CredentialBinding& binding) { return !Contains(names, binding.name); });
  return {};
}

// Gives a new session's state within the write that makes it. What needs the disk is done before.
using StateMaker = std::function<Result<InitialState>(const Snapshot&)>;

Result<StateMaker> PrepareChild(const Log& log, const Settings& settings,
                                const SessionOptions& options, const BackendProbe& probe,
                                const Header& fresh) {
  const SessionPolicy parent = TRY(log.Read([&](const Snapshot& snapshot) {
    return PolicyToInherit(settings, SessionView(snapshot, options.parent));
  }));
  Header own = parent.header.value;
  own.site.scratch = fresh.site.scratch;
  if (!options.workspace.empty())
    own.site = TRY(PlaceChild(options.workspace, fresh.site.scratch, parent));
  Roots roots = parent.roots();
  roots.system = settings.system();
  TRY(ApplyTenancy(options, roots, probe, own));
  if (const std::string excess = ExcessOver(parent.header.value, own, parent.roots());
      !excess.empty()) {
    return Fail(Code::kInvalidArguments, "a child cannot be wider than its parent, and ", excess,
                "; leave that out, or make a new tenant");
  }
  return [&, parent, own](const Snapshot& snapshot) -> Result<InitialState> {
    TRY(CheckDepth(snapshot, options.parent));
    InitialState child =
        TRY(Inherit(settings, SessionView(snapshot, options.parent), parent, fresh));
    child.header.parent = options.parent;
    child.header.site = own.site;
    child.header.limits = own.limits;
    child.header.features = own.features;
    if (options.history) {
      const std::string tenant = TRY(FindTenant(snapshot, options.parent));
      const SessionPolicy root = TRY(LoadHeaderAndLock(SessionView(snapshot, tenant)));
      SetHistory(*options.history, root.header.value, child.header);
    }
    // What was granted to a parent that sees the whole machine is not the tenant's.
    if (own.site.isolated && !parent.site().isolated) child.grants.clear();
    if (options.preset.empty()) return child;
    const Preset preset = TRY(FindPreset(settings.config().presets, options.preset));
    TRY(Narrow(child, preset));
    return child;
  };
}

Result<StateMaker> PrepareRoot(const Settings& settings, const SessionOptions& options,
                               const BackendProbe& probe, const Header& fresh) {
  const Config& config = settings.config();
  record::PolicyConfig present = settings.RecordFor(settings.ResolveRoots());
  present.roots.system = settings.system();
  InitialState root{.header = fresh};
  root.header.resolved = present.resolved;
  root.header.site = TRY(PlaceSession(options.workspace, fresh.site.scratch, present.roots));
  TRY(ApplyTenancy(options, present.roots, probe, root.header));
  SetHistory(options.history.value_or(config.history.enabled), fresh, root.header);
  Preset preset = config.default_preset;
  if (!options.preset.empty()) preset = TRY(FindPreset(config.presets, options.preset));
  TRY(CheckNotExposing(FileRules(preset.policy.mode, root.header.site, present.roots),
                       present.roots));
  if (config.pin_defaults || !options.preset.empty() || root.header.site.isolated)
    root.knobs = preset;
  return [root](const Snapshot& snapshot) -> Result<InitialState> {
    const bool locked = TRY(LoadStoreLock(SessionView(snapshot, kStoreChain)));
    if (locked) return Fail(Code::kSessionLocked, kAllLocked);
    return root;
  };
}

Status RequireFreeId(const Snapshot& snapshot, const std::string& id) {
  if (!snapshot.Describe(id)) return {};
  return Fail(Code::kAlreadyExists, "the session \"", id, "\" exists; choose another id");
}

// Where a fork of `source` lives if it is given a workspace. It keeps all else of its source's.
Result<Site> PlaceFork(const Log& log, const Settings& settings, const SessionPolicy& source,
                       const Header& fresh, const ForkPlace& place) {
  Header own = source.header.value;
  const std::optional<SessionPolicy> parent =
      TRY(log.Read([&](const Snapshot& snapshot) -> Result<std::optional<SessionPolicy>> {
        TRY(RequireThisMachine(settings, snapshot, own));
        TRY(RequireFreeId(snapshot, fresh.id));
        if (!own.parent) return std::nullopt;
        return PolicyToInherit(settings, SessionView(snapshot, *own.parent));
      }));
  Roots roots = source.roots();
  roots.system = settings.system();
  const Site found = TRY(parent ? PlaceChild(place.workspace, fresh.site.scratch, *parent)
                                : PlaceSession(place.workspace, fresh.site.scratch, roots));
  Site& site = own.site;
  site.workspace = found.workspace;
  site.scratch = found.scratch;
  site.git_dir = found.git_dir;
  site.protect = found.protect;
  site.hide = found.hide;
  // Unless they are its parent's, its bounds start at its workspace, and are worked out again.
  if (!parent || !parent->site().isolated) site.bounds.clear();
  TRY(ApplyTenancy({.image = site.image}, roots, place.probe, own));
  TRY(CheckNotExposing(FileRules(source.knobs().mode, site, roots), roots));
  return site;
}

// Logs `header`, and then all that goes with it.
Status LogBeginning(Writer& writer, Record header, const InitialState& state, const Actor& by) {
  if (state.knobs) TRY(CheckStaysIsolated(state.header, state.knobs->policy));
  if (!state.header.features.empty()) TRY(writer.Upgrade());
  Transaction transaction(writer, state.header.id);
  TRY(transaction.Append(std::move(header)));
  if (const std::optional<Preset>& knobs = state.knobs) {
    if (knobs->name != kCustomPreset)
      TRY(transaction.Append(record::PresetChosen{knobs->name, by}));
    TRY(TurnKnobs(transaction, std::nullopt, knobs->policy, by));
  }
  for (const Grant& grant : state.grants) {
    TRY(transaction.Append(record::GrantAdded{.grant = grant, .actor = by}));
  }
  for (const CredentialBinding& binding : state.credentials)
    TRY(LogBinding(transaction, binding, by));
  if (state.unconfirmed) TRY(transaction.Append(record::SandboxUnconfirmed{.actor = by}));
  const ChainHead head = TRY(HeadOf(writer, state.header.id));
  return AppendToStoreChain(writer, record::StoreCreated{head, by});
}

}  // namespace

Status CheckSessionId(std::string_view id) {
  const auto plain = [](char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  };
  const auto allowed = [&](char c) { return plain(c) || Contains(std::string_view("._-:@"), c); };
  if (!id.empty() && id.size() <= 128 && plain(id[0]) && std::ranges::all_of(id, allowed))
    return {};
  return Fail(Code::kInvalidArguments, "\"", FirstChars(id, 140),
              "\" cannot be a session's id; use 1 to 128 letters, digits and ._-:@, starting with "
              "a letter or digit");
}

Result<std::string> CreateSession(Log& log, const Settings& settings, const SessionOptions& options,
                                  const BackendProbe& probe) {
  const Header fresh = TRY(NewHeader(settings, options.id));
  Actor by = log.ActorFor(options.by);
  WriteScope scope{{fresh.id, std::string(kStoreChain)}};
  if (!options.parent.empty()) {
    by.source = "delegation";
    scope.relies_on = {options.parent};
  }
  Result<StateMaker> prepared = options.parent.empty()
                                    ? PrepareRoot(settings, options, probe, fresh)
                                    : PrepareChild(log, settings, options, probe, fresh);
  // Hosts open a session by trying to make it. If it is on another machine, so is its workspace,
  // and that must not hide that it exists.
  if (!prepared &&
      (prepared.error().code == Code::kNotFound || prepared.error().code == Code::kWrongMachine)) {
    TRY(log.Read([&](const Snapshot& snapshot) { return RequireFreeId(snapshot, fresh.id); }));
  }
  const StateMaker make_state = TRY(std::move(prepared));
  TRY(log.Write(scope, [&](Writer& writer) -> Status {
    InitialState state = TRY(make_state(writer));
    TRY(KeepOnlyCredentials(options.credentials, state));
    Header& header = state.header;
    if (!options.surface.empty()) {
      header.surface = TRY(ChooseSurface(settings.config(), options.surface, header.surface));
    }
    for (const auto& [key, value] : options.labels) header.labels[key] = value;
    TRY(CheckLabels(header.labels));
    TRY(writer.Create(fresh.id));
    return LogBeginning(writer, record::SessionCreated{header, state.basis, {}, by}, state, by);
  }));
  return fresh.id;
}

Result<std::string> ForkSession(Log& log, const Settings& settings, const std::string& source,
                                const ForkOptions& options, const ForkPlace* place) {
  const Header fresh = TRY(NewHeader(settings, options.id));
  Actor by = log.ActorFor(options.by);
  by.source = "fork";
  std::int64_t last = 0;
  const SessionPolicy policy = TRY(log.Read([&](const Snapshot& snapshot) -> Result<SessionPolicy> {
    const SessionInfo info = TRY(DescribeSession(settings, snapshot, source, options.at));
    last = info.events - 1;
    return PolicyToInherit(settings, SessionView(snapshot, source));
  }));
  std::optional<Site> site;
  if (place != nullptr) {
    site = TRY(PlaceFork(log, settings, policy, fresh, *place));
    TRY(place->fill(policy, last, *site));
  }
  Staging copy(log);
  Header made;
  TRY(EventPager(log, source).Advance(last, [&](const Event& event) { return copy.Add(event); }));
  TRY(copy.Publish(fresh.id, /*sealed=*/false, {source}, [&](Writer& writer) -> Status {
    InitialState state = TRY(Inherit(settings, SessionView(writer, source), policy, fresh));
    if (!state.header.parent) SetHistory(!state.header.history.empty(), fresh, state.header);
    if (site) state.header.site = *site;
    made = state.header;
    return LogBeginning(
        writer,
        record::SessionForked{state.header, state.basis, source, last, by, site.has_value()}, state,
        by);
  }));
  // Without them its earlier turns are like any whose contents have been collected.
  if (!made.history.empty()) {
    const Status inherited = InheritContents(log, settings, policy.header.value, made, last);
    if (!inherited)
      log.Warn(Severity::kWarning,
               Cat("the fork lacks its source's kept contents: ", inherited.error().message),
               fresh.id);
  }
  return fresh.id;
}

}  // namespace paddock
