#include "engine/src/sessions/lifecycle.h"

#include "engine/src/policy/resolve.h"
#include "engine/src/records/codec.h"
#include "engine/src/records/tags.h"
#include "engine/src/sessions/describe.h"
#include "engine/src/sessions/locks.h"
#include "engine/src/sessions/placement.h"
#include "events/src/base/crypto.h"
#include "events/src/base/utf8.h"
#include "sandbox/src/knobs/grants.h"

namespace paddock {
namespace {

constexpr size_t kMostLabels = 64;
constexpr size_t kLongestLabel = 1024;

// What a session is given as it begins.
struct Endowment {
  Header header;
  std::optional<Preset> knobs;  // Absent: it follows the configured default.
  std::vector<Grant> grants;
  bool unconfirmed = false;
  std::optional<Chain> basis;  // Where the session that it inherits from stood.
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

Result<Header> NewHeader(const Core& core, const std::string& id) {
  if (!id.empty()) TRY(CheckSessionId(id));
  // The scratch directory's name is short, since the path of a Unix socket in it has to be.
  return Header{.id = id.empty() ? "s" + RandomHex(6) : id,
                .site = {.scratch = core.scratch_root() / RandomHex(6)}};
}

// The present state of `source`, for a child or a fork of it.
Result<Endowment> Inherit(const Core& core, const StoredSession& source, const Standing& standing,
                          const Header& fresh) {
  TRY(RequireUnlocked(source, standing.origin));
  const std::string preset = TRY(CurrentPreset(core, source, standing));
  Endowment endowment{.header = standing.origin.header,
                      .knobs = Preset{preset, standing.knobs.policy()},
                      .unconfirmed = standing.unconfirmed};
  endowment.basis = TRY(source.snapshot().Describe(source.id()));
  endowment.header.id = fresh.id;
  endowment.header.site.scratch = fresh.site.scratch;
  endowment.header.resolved = standing.config.value.resolved;
  for (const Setting<Grant>& grant : standing.grants) endowment.grants.push_back(grant.value);
  return endowment;
}

Status CheckDepth(const Snapshot& snapshot, std::optional<std::string> ancestor) {
  for (int depth = 0; ancestor; ++depth) {
    if (depth == kDeepestChild) {
      return Fail(Code::kInvalidArguments, "a session has at most ", kDeepestChild,
                  " ancestors; make this one a child of an earlier one");
    }
    const Result<Origin> origin = FoldOrigin(StoredSession(snapshot, *ancestor));
    ancestor = origin ? origin->header.parent : std::nullopt;
  }
  return {};
}

Result<Endowment> EndowChild(const Core& core, const Snapshot& snapshot,
                             const SessionOptions& options, const Header& fresh) {
  TRY(DescribeSession(core, snapshot, options.parent));
  const StoredSession log(snapshot, options.parent);
  const Standing parent = TRY(core.StandingOf(log));
  TRY(CheckDepth(snapshot, options.parent));
  Endowment child = TRY(Inherit(core, log, parent, fresh));
  child.header.parent = options.parent;
  if (!options.workspace.empty()) {
    child.header.site = TRY(PlaceChild(options.workspace, fresh.site.scratch, parent));
  }
  if (options.preset.empty()) return child;

  const Preset preset = TRY(FindPreset(core.config().presets, options.preset));
  const std::string wider = WiderKnob(preset.policy, parent.knobs.policy());
  if (!wider.empty()) {
    return Fail(Code::kInvalidArguments, "a child cannot be wider than its parent, and ", wider,
                "; leave the preset out, and narrow the child's knobs afterwards if need be");
  }
  if (preset.policy.mode < parent.knobs.mode.value) {
    std::erase_if(child.grants, [](const Grant& grant) { return !grant.path.empty(); });
  }
  child.knobs = preset;
  return child;
}

Result<Endowment> EndowRoot(const Core& core, const Snapshot& snapshot,
                            const SessionOptions& options, const Header& fresh) {
  const bool locked = TRY(FoldStoreLock(StoredSession(snapshot, std::string(kStoreChain))));
  if (locked) {
    return Fail(Code::kSessionLocked, "every session is locked; `paddock unlock --all` lifts that");
  }
  const Config& config = core.config();
  const ConfigRecord settings = core.settings().Record({});
  Endowment root{.header = fresh};
  root.header.resolved = settings.resolved;
  root.header.site = TRY(PlaceSession(options.workspace, fresh.site.scratch, settings.roots));
  Preset preset = config.default_preset;
  if (!options.preset.empty()) preset = TRY(FindPreset(config.presets, options.preset));
  TRY(CheckNotExposing(FileRules(preset.policy.mode, root.header.site, settings.roots),
                       settings.roots));
  if (config.pin_defaults || !options.preset.empty()) root.knobs = preset;
  return root;
}

// Logs the header, as `type` and with the fields of `more`, and then all that goes with it.
Status Begin(Writer& writer, const Endowment& endowment, std::string_view type, Json more,
             const Actor& by) {
  const Header& header = endowment.header;
  Transaction transaction(writer, header.id);
  Tags tags;
  if (header.parent) tags.push_back(ParentTag(*header.parent));
  for (const auto& [key, value] : header.labels) tags.push_back(LabelTag(key, value));
  more.update(Json(header));
  if (const std::optional<Chain>& basis = endowment.basis) {
    more["basis"] = {{"events", basis->events}, {"head", basis->head}};
  }
  TRY(transaction.AppendBy(by, type, std::move(more), tags));
  if (const std::optional<Preset>& knobs = endowment.knobs) {
    if (knobs->name != kCustomPreset) TRY(LogChosenPreset(transaction, knobs->name, by));
    TRY(TurnKnobs(transaction, std::nullopt, knobs->policy, by));
  }
  for (const Grant& grant : endowment.grants) TRY(AddGrant(transaction, grant, by));
  if (endowment.unconfirmed) TRY(transaction.AppendBy(by, kUnconfirmedEvent, Json::object()));
  return RecordInStoreChain(writer, kStoreCreatedEvent, header.id, by, Json::object());
}

// Copies events 0 to `last` in short writes.
Status CopyHistory(Core& core, const std::string& source, std::int64_t last, StagedSession staged) {
  constexpr std::int64_t kEventsPerWrite = 2000;
  for (std::int64_t from = 0; from <= last; from += kEventsPerWrite) {
    if (from > 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));  // Others' turn.
    const Query query{.from = from, .to = std::min(last, from + kEventsPerWrite - 1)};
    TRY(core.Read([&](const Snapshot& snapshot) {
      return core.Write([&](Writer& writer) {
        return snapshot.Scan(source, query, [&](const Event& event) {
          return writer.Copy(staged, event).map([] { return true; });
        });
      });
    }));
  }
  return {};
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

Result<std::string> CreateSession(Core& core, const SessionOptions& options) {
  const Header fresh = TRY(NewHeader(core, options.id));
  Actor by = core.ActorFor(options.by);
  if (!options.parent.empty()) by.source = "delegation";
  TRY(core.Write([&](Writer& writer) -> Status {
    const auto endow = options.parent.empty() ? EndowRoot : EndowChild;
    Endowment endowment = TRY(endow(core, writer, options, fresh));
    std::optional<std::string>& surface = endowment.header.surface;
    if (!options.surface.empty())
      surface = TRY(ChooseSurface(core.config(), options.surface, surface));
    for (const auto& [key, value] : options.labels) endowment.header.labels[key] = value;
    TRY(CheckLabels(endowment.header.labels));
    TRY(writer.Create(fresh.id));
    return Begin(writer, endowment, kCreatedEvent, Json::object(), by);
  }));
  return fresh.id;
}

Result<std::string> ForkSession(Core& core, const std::string& source, const ForkOptions& options) {
  const Header fresh = TRY(NewHeader(core, options.id));
  Actor by = core.ActorFor(options.by);
  by.source = "fork";
  const auto inherit = [&](const Snapshot& snapshot) -> Result<Endowment> {
    const StoredSession log(snapshot, source);
    const Standing standing = TRY(core.StandingOf(log));
    return Inherit(core, log, standing, fresh);
  };

  std::int64_t last = 0;
  const StagedSession staged = TRY(core.Write([&](Writer& writer) -> Result<StagedSession> {
    const SessionInfo info = TRY(DescribeSession(core, writer, source, options.at));
    last = info.events - 1;
    TRY(inherit(writer));  // Finds a lock before the copying and not after it.
    return writer.Stage();
  }));
  const Status forked = CopyHistory(core, source, last, staged).and_then([&] {
    return core.Write([&](Writer& writer) -> Status {
      const Endowment endowment = TRY(inherit(writer));
      TRY(writer.Publish(staged, fresh.id, /*sealed=*/false));
      return Begin(writer, endowment, kForkedEvent, {{"forked_from", source}, {"at", last}}, by);
    });
  });
  if (forked) return fresh.id;
  // If this fails too, the next purge after this engine's end takes the copy.
  if (core.Write([&](Writer& writer) { return writer.Discard(staged); })) {
    std::ignore = core.store().and_then(&Store::Purge);
  }
  return tl::unexpected(forked.error());
}

Status RecordInStoreChain(Writer& writer, std::string_view type, const std::string& session,
                          const Actor& by, Json more) {
  const Chain chain = TRY(writer.Describe(session));
  more.update({{"session", session}, {"events", chain.events}, {"head", chain.head}});
  TRY(Transaction(writer, std::string(kStoreChain)).AppendBy(by, type, std::move(more)));
  return {};
}

}  // namespace paddock
