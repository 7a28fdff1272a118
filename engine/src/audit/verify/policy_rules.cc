#include "engine/src/audit/verify/policy_rules.h"

#include "engine/src/policy/resolve.h"
#include "engine/src/records/codec.h"
#include "sandbox/src/knobs/grants.h"

namespace paddock {
namespace {

// The first field in which two objects differ, in words.
std::string FirstDifference(const Json& logged, const Json& due) {
  const auto words = [&](const std::string& key) {
    return Cat(key, " ", Dump(logged[key]), ", but the events before it give ", Dump(due[key]));
  };
  if (logged["mode"] != due["mode"]) return words("mode");
  for (const auto& member : due.items()) {
    if (logged[member.key()] != member.value()) return words(member.key());
  }
  return {};
}

bool IsInherited(const Fields& fields) {
  const std::string source = fields.Text("source");
  return source == "delegation" || source == "fork";
}

}  // namespace

void PolicyRules::Add(const Event& event, const Fields& fields) {
  const bool first = !std::exchange(begun_, true);
  if (first != (event.type == kCreatedEvent)) {
    findings_.Add(event.seq, Fault::kHeader, "a session begins with ", kCreatedEvent,
                  ", and has only one");
  }
  if (first) foreign_ = imported_ && !fields.Raw("format").empty();
  if (event.type == kLockedEvent) locked_at_ = last_voiding_ = event.seq;
  if (event.type == kUnlockedEvent) locked_at_.reset();
  if (event.type == kGrantEvent) AddGrant(event, fields);
  if (!fold_.Add(event, fields)) return;

  passed_.clear();
  if (IsHeader(event)) {
    AddHeader(event, fields);
  } else if (const KnobKind* kind = FindKnob(event.type)) {
    AddKnob(event, fields, *kind);
  } else if (event.type == kConfigEvent) {
    const auto config = Decode<ConfigRecord>(event);
    if (!config) findings_.Add(event.seq, Fault::kMalformed, config.error().message);
  }
}

void PolicyRules::AddHeader(const Event& event, const Fields& fields) {
  locked_at_.reset();
  source_.reset();
  const Result<Header> header = Decode<Header>(event);
  if (!header) return findings_.Add(event.seq, Fault::kMalformed, header.error().message);
  inherits_ = event.type == kForkedEvent || header->parent;
  if (inherits_) FindSource(event, fields, *header);
  if (source_ && !IsWithin(header->site.workspace, source_->origin.header.site.workspace)) {
    findings_.Add(event.seq, Fault::kInheritance, "its workspace is not within that of ",
                  source_->origin.header.id);
  }
}

// The hash tells the source from any other session of that name, so nothing is taken on trust.
void PolicyRules::FindSource(const Event& event, const Fields& fields, const Header& header) {
  Fields basis;
  basis.Read(fields.Raw("basis"));
  const std::int64_t events = basis.Integer("events").value_or(0);
  if (events <= 0) return;
  const StoredSession source(
      snapshot_,
      event.type == kForkedEvent ? fields.Text("forked_from") : header.parent.value_or(""),
      events - 1);
  const Result<Event> last = source.At(events - 1);
  if (!last || last->hash != basis.Text("head")) return;
  if (Result<Standing> standing = FoldStanding(source)) source_ = *std::move(standing);
}

void PolicyRules::AddKnob(const Event& event, const Fields& fields, const KnobKind& kind) {
  last_voiding_ = event.seq;
  const Policy limit = source_ ? source_->knobs.policy() : Policy();
  Policy turned = limit;
  if (const Status known = kind.turn(turned, fields.Text(kind.knob.field)); !known) {
    return findings_.Add(event.seq, Fault::kMalformed, known.error().message);
  }
  // An unpinned source followed its engine's defaults, which it need not have logged yet.
  if (!source_ || !IsInherited(fields) ||
      std::min({source_->knobs.mode.seq, source_->knobs.network.seq, source_->knobs.approval.seq,
                source_->knobs.gate.seq}) < 0) {
    return;
  }
  if (const std::string wider = WiderKnob(turned, limit); !wider.empty()) {
    findings_.Add(event.seq, Fault::kInheritance, "it inherits more than ",
                  source_->origin.header.id, " had: ", wider);
  }
}

void PolicyRules::AddGrant(const Event& event, const Fields& fields) {
  const Grant grant{fields.Text("id"), fields.Text("path"), fields.Text("host")};
  if (grant.id.empty() || grant.path.empty() == grant.host.empty()) {
    findings_.Add(event.seq, Fault::kMalformed, "a grant has an id, and a path or a host");
  } else if (fold_.HasGrant(grant.id)) {
    findings_.Add(event.seq, Fault::kGrant, "the grant ", grant.id, " is made twice");
  } else if (source_ && IsInherited(fields) &&
             std::ranges::count(source_->grants, grant, &Setting<Grant>::value) == 0) {
    findings_.Add(event.seq, Fault::kInheritance, "it inherits a grant of ", grant.path, grant.host,
                  " that ", source_->origin.header.id, " did not have");
  }
}

bool PolicyRules::NeverAsks() {
  const Result<Standing>& standing = fold_.standing();
  return standing && standing->knobs.approval.value == Approval::kNever &&
         (standing->knobs.approval.seq >= 0 || standing->config.seq >= 0);
}

void PolicyRules::CheckUnlocked(const Event& event) const {
  if (locked_at_) {
    findings_.Add(event.seq, Fault::kLocked, "it started under the lock at #", *locked_at_);
  } else if (const std::string* holder = outer_locks_.HolderAt(event.time)) {
    findings_.Add(event.seq, Fault::kLocked, "it started while ", *holder, " was locked");
  }
}

const Standing* PolicyRules::StandingFor(const Event& event) {
  const Result<Standing>& standing = fold_.standing();
  if (!standing || standing->config.seq < 0) {
    findings_.Add(event.seq, Fault::kPolicy, "its policy cannot be derived: ",
                  standing ? "no settings were logged before it" : standing.error().message);
    return nullptr;
  }
  const Knobs& knobs = standing->knobs;
  if (inherits_ && std::min({knobs.mode.seq, knobs.network.seq, knobs.approval.seq,
                             knobs.gate.seq}) < standing->origin.seq) {
    findings_.Add(event.seq, Fault::kInheritance,
                  "it started under a knob that the session neither inherited nor set");
    return nullptr;
  }
  return &*standing;
}

bool PolicyRules::CheckConfinement(const Event& event, const Confinement& logged,
                                   const Confinement& due) const {
  if (logged == due) return true;
  findings_.Add(event.seq, Fault::kPolicy, "it started with ", FirstDifference(logged, due));
  return false;
}

bool PolicyRules::CheckPolicy(const Event& event, const StartRecord& start,
                              const Standing& standing,
                              const std::optional<SpentApproval>& approval) const {
  const auto fault = [&](Fault kind, const auto&... parts) {
    findings_.Add(event.seq, kind, parts...);
    return false;
  };
  const Confinement confinement =
      ResolveConfinement(standing, start.gate, approval ? approval->request : Widening());
  const Policy policy = ResolvePolicy(standing, confinement);
  if (start.policy != policy) {
    return fault(Fault::kPolicy, "it started with ", FirstDifference(start.policy, policy));
  }
  if (!CheckConfinement(event, start.confinement, confinement)) return false;

  if (policy.gate != Gate::kNone) {
    if (!start.gate) return fault(Fault::kPolicy, "it started with no verdict of the gate");
    const CommandClass judged = start.gate->command_class;
    const GateAction action = ActionFor(policy.gate, {judged});
    if (action == GateAction::kRefuse ||
        (action == GateAction::kRunReadOnly && start.gate->write)) {
      return fault(Fault::kPolicy, "the gate ", policy.gate, " does not let a ", judged,
                   " call run so");
    }
    if (action == GateAction::kAsk && !approval) {
      return fault(Fault::kApproval, "the gate asks about a ", judged,
                   " call, and nobody allowed it");
    }
  }

  std::vector<AuthorityRecord> authority = StandingAuthority(standing, confinement);
  if (approval) authority.push_back(approval->authority);
  return std::ranges::is_permutation(start.authority, authority) ||
         fault(Fault::kAuthority, "it names ", Dump(start.authority),
               ", but the events before it give ", Dump(authority));
}

std::optional<Mode> PolicyRules::CheckStart(const Event& event, const Fields& fields,
                                            const std::optional<SpentApproval>& approval) {
  CheckUnlocked(event);
  const auto claims = std::tuple(fields.Raw("policy"), fields.Raw("confinement"),
                                 fields.Raw("gate"), fields.Raw("authority"));
  for (const Claim& claim : passed_) {
    if (!approval &&
        claims == std::tie(claim.policy, claim.confinement, claim.gate, claim.authority)) {
      return claim.mode;
    }
  }
  const Result<StartRecord> start = Decode<StartRecord>(event);
  if (!start) {
    findings_.Add(event.seq, Fault::kMalformed, start.error().message);
    return std::nullopt;
  }
  const Standing* const standing = StandingFor(event);
  if (standing == nullptr || !CheckPolicy(event, *start, *standing, approval)) return std::nullopt;
  constexpr size_t kMostClaims = 16;
  if (!approval && passed_.size() < kMostClaims) {
    Claim& claim = passed_.emplace_back(Claim{.mode = start->policy.mode});
    std::tie(claim.policy, claim.confinement, claim.gate, claim.authority) = claims;
  }
  return start->policy.mode;
}

void PolicyRules::CheckHookStart(const Event& event) {
  CheckUnlocked(event);
  const Result<Confinement> logged = DecodeField<Confinement>(event, "confinement");
  if (!logged) return findings_.Add(event.seq, Fault::kMalformed, logged.error().message);
  if (const Standing* standing = StandingFor(event)) {
    CheckConfinement(event, *logged, ResolveConfinement(*standing));
  }
}

}  // namespace paddock
