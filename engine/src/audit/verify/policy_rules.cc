#include "engine/src/audit/verify/policy_rules.h"

#include "engine/src/model/header.h"
#include "engine/src/model/host_reach.h"
#include "engine/src/model/resolve.h"
#include "engine/src/model/shapes.h"
#include "engine/src/model/widening.h"
#include "engine/src/runtime/machine.h"
#include "sandbox/src/network/credentials/binding.h"

namespace paddock {
namespace {

// The first field in which two values differ, in words.
template <typename T>
std::string FirstDifference(const T& logged, const T& due) {
  JsonMembers has;
  JsonMembers wants;
  Shape(FieldWriter(has), logged);
  Shape(FieldWriter(wants), due);
  const auto [one, other] = std::ranges::mismatch(has, wants);
  if (one == has.end() && other == wants.end()) return "a path that the log cannot spell";
  if (one == has.end()) return Cat("no ", other->first, ", but the events before it give some");
  if (other == wants.end()) return Cat(one->first, ", but the events before it give none");
  return Cat(one->first, " ", one->second, ", but the events before it give ", other->second);
}

bool IsInherited(const Actor& actor) {
  return actor.source == "delegation" || actor.source == "fork";
}

// The hash tells the source from any other session of that name, so nothing is taken on trust.
std::optional<SessionPolicy> FindSource(const Snapshot& snapshot, const std::string& id,
                                        const ChainHead& basis) {
  if (basis.events <= 0) return std::nullopt;
  const SessionView source(snapshot, id, basis.events - 1);
  const Result<Event> last = source.At(basis.events - 1);
  if (!last || last->hash != basis.head) return std::nullopt;
  Result<SessionPolicy> policy = LoadPolicy(source);
  return policy ? std::optional(*std::move(policy)) : std::nullopt;
}

}  // namespace

void PolicyRules::Add(const Event& event, const Record& record) {
  const bool first = !std::exchange(begun_, true);
  if (first != (event.type == record::SessionCreated::kType)) {
    findings_.Add(event.seq, FindingKind::kHeader, "a session begins with ",
                  record::SessionCreated::kType, ", and has only one");
  }
  const auto rules = Overloaded{
      [&](const record::SessionCreated& created) {
        if (first) foreign_ = imported_ && !created.format.empty();
        AddHeader(event, created.header, created.header.parent, created.basis);
      },
      [&](const record::SessionForked& forked) {
        AddHeader(event, forked.header, forked.forked_from, forked.basis, forked.own_workspace);
      },
      [&](const record::SessionMoved& moved) { AddMove(event, moved); },
      [&](const record::SessionLocked&) { last_lock_ = event.seq; },
      [&](const record::KnobTurned& turn) { AddKnob(event, turn); },
      [&](const record::GrantAdded& added) { AddGrant(event, added); },
      [&](const record::CredentialAdded& added) { AddCredential(event, added); },
      [&](const record::CredentialRevoked& revoked) { AddRevocation(event, revoked); },
      [&](const record::GrantCheckpoint& checkpoint) { AddCheckpoint(event, checkpoint); },
      [&](const record::HostFileUse& use) { AddFileUse(event, use); },
      [](const auto&) {},
  };
  std::visit(rules, record);
  policy_.Apply(event, record);
}

void PolicyRules::AddHeader(const Event& event, const Header& header,
                            const std::optional<std::string>& source,
                            const std::optional<ChainHead>& basis, bool own_workspace) {
  inherits_ = source.has_value();
  source_ = source && basis && snapshot_ != nullptr ? FindSource(*snapshot_, *source, *basis)
                                                    : std::nullopt;
  Header heir = header;
  if (own_workspace) {
    CheckWithinParent(event, header);
    // The first of its bounds is its workspace.
    if (source_ && !heir.site.bounds.empty() && heir.site.bounds.front() == heir.site.workspace) {
      heir.site.bounds = source_->site().bounds;
    }
  } else if (source_ && !IsWithin(header.site.workspace, source_->workspace())) {
    findings_.Add(event.seq, FindingKind::kInheritance, "its workspace is not within that of ",
                  source_->header.value.id);
  }
  // The roots of a source that has not logged its settings yet are not known in full.
  if (!source_ || (source_->config.seq < 0 && !source_->site().isolated)) return;
  if (const std::string excess = ExcessOver(source_->header.value, heir, source_->roots());
      !excess.empty()) {
    findings_.Add(event.seq, FindingKind::kInheritance, "it has more than ",
                  source_->header.value.id, ": ", excess);
  }
}

// The fork's log does not say where a parent was that has been moved.
void PolicyRules::CheckWithinParent(const Event& event, const Header& header) const {
  if (!source_ || !source_->header.value.parent) return;
  const SessionView parent(*snapshot_, *source_->header.value.parent);
  const Result<SessionPolicy> policy = LoadHeaderAndLock(parent);
  const Result<std::optional<Event>> moved = parent.Last({.type = record::SessionMoved::kType});
  if (!policy || !moved || *moved || IsWithin(header.site.workspace, policy->workspace())) return;
  findings_.Add(event.seq, FindingKind::kInheritance, "its workspace is not within that of ",
                parent.id());
}

void PolicyRules::AddMove(const Event& event, const record::SessionMoved& moved) const {
  if (!CheckMachineName(moved.machine) || !moved.workspace.is_absolute()) {
    findings_.Add(event.seq, FindingKind::kMalformed,
                  "a move names a machine and an absolute path");
    return;
  }
  // Its tenant's workspace was this one, or for a child some directory above.
  const Header& header = policy_.header.value;
  const Site after = Moved(header, moved).site;
  for (fs::path from = header.site.workspace, to = moved.workspace;;
       from = from.parent_path(), to = to.parent_path()) {
    if (Moved(header, Rebased(header.site, from, to)).site == after) return;
    if (!header.parent || !from.has_relative_path() || from.filename() != to.filename()) break;
  }
  findings_.Add(event.seq, FindingKind::kPolicy,
                "the move changes more than where the session's files are");
}

void PolicyRules::AddKnob(const Event& event, const record::KnobTurned& turn) const {
  // An unpinned source followed its engine's defaults, which it need not have logged yet.
  if (!source_ || !IsInherited(turn.actor) || !source_->AllTurnedSince(0)) return;
  const Policy limit = source_->knobs();
  if (const std::string wider = WiderKnob(Changed(limit, turn.change), limit); !wider.empty()) {
    findings_.Add(event.seq, FindingKind::kInheritance, "it inherits more than ",
                  source_->header.value.id, " had: ", wider);
  }
}

void PolicyRules::AddGrant(const Event& event, const record::GrantAdded& added) const {
  const Grant& grant = added.grant;
  const auto same_id = [&](const ActiveGrant& active) { return active.grant.id == grant.id; };
  if (grant.id.empty() || grant.path.empty() == grant.host.empty()) {
    findings_.Add(event.seq, FindingKind::kMalformed, "a grant has an id, and a path or a host");
  } else if (std::ranges::any_of(policy_.grants, same_id)) {
    findings_.Add(event.seq, FindingKind::kGrant, "the grant ", grant.id, " is made twice");
  } else if (source_ && IsInherited(added.actor) &&
             std::ranges::count(source_->grants, grant, &ActiveGrant::grant) == 0) {
    findings_.Add(event.seq, FindingKind::kInheritance, "it inherits a grant of ", grant.path,
                  grant.host, " that ", source_->header.value.id, " did not have");
  }
}

void PolicyRules::AddCredential(const Event& event, const record::CredentialAdded& added) const {
  const CredentialBinding& binding = added.binding;
  const auto old = policy_.credentials.find(binding.name);
  if (const Result<CredentialBinding> parsed = ParseBinding(binding); !parsed) {
    findings_.Add(event.seq, FindingKind::kCredential, parsed.error().message);
  } else if (old != policy_.credentials.end() && !BindingCovers(binding, old->second.binding)) {
    findings_.Add(event.seq, FindingKind::kCredential, "the credential ", binding.name,
                  " loses a host without a revocation");
  } else if (source_ && IsInherited(added.actor) && !Contains(source_->bindings(), binding)) {
    findings_.Add(event.seq, FindingKind::kInheritance, "it inherits a binding of ", binding.name,
                  " that ", source_->header.value.id, " did not have");
  }
}

void PolicyRules::AddRevocation(const Event& event,
                                const record::CredentialRevoked& revoked) const {
  if (policy_.credentials.contains(revoked.name)) return;
  findings_.Add(event.seq, FindingKind::kCredential, "it revokes the credential ", revoked.name,
                ", which is not bound");
}

void PolicyRules::AddCheckpoint(const Event& event,
                                const record::GrantCheckpoint& checkpoint) const {
  const record::GrantCheckpoint due = policy_.checkpoint();
  if (checkpoint.grants == due.grants) return;
  findings_.Add(event.seq, FindingKind::kGrant, "it lists the grants at ",
                Encode(checkpoint.grants), ", but those in force are at ", Encode(due.grants));
}

void PolicyRules::AddFileUse(const Event& event, const record::HostFileUse& use) const {
  // An operator may clear the whole scratch directory, even under a lock.
  if (use.op == FileOp::kDelete && use.area == FileArea::kScratch && use.path == ".") return;
  if (ChangesFiles(use.op)) CheckUnlocked(event, "the host changed a file");
  if (policy_.config.seq < 0) {
    findings_.Add(event.seq, FindingKind::kPolicy, "no settings were logged before it");
    return;
  }
  const HostReach reach(policy_);
  if (const Status within = reach.Check(use.op, reach.PathOf(use)); !within) {
    findings_.Add(event.seq, FindingKind::kPolicy, "the host may not ", use.op, ' ', use.path,
                  ", which ", within.error().message);
  }
}

bool PolicyRules::NeverAsks() const {
  return policy_.States(kApprovalKnob.name) && policy_.knobs().approval == Approval::kNever;
}

void PolicyRules::CheckUnlocked(const Event& event, std::string_view did) const {
  if (policy_.lock) {
    findings_.Add(event.seq, FindingKind::kLocked, did, " under the lock at #", *policy_.lock);
  } else if (const std::string* holder =
                 outer_locks_ != nullptr ? outer_locks_->HolderAt(event.time) : nullptr) {
    findings_.Add(event.seq, FindingKind::kLocked, did, " while ", *holder, " was locked");
  }
}

bool PolicyRules::CheckStartable(const Event& event) const {
  CheckUnlocked(event, "it started");
  if (policy_.header.seq < 0 || policy_.config.seq < 0) {
    findings_.Add(event.seq, FindingKind::kPolicy, "its policy cannot be derived: no ",
                  policy_.header.seq < 0 ? "header was" : "settings were", " logged before it");
    return false;
  }
  if (inherits_ && !policy_.AllTurnedSince(policy_.header.seq)) {
    findings_.Add(event.seq, FindingKind::kInheritance,
                  "it started under a knob that the session neither inherited nor set");
    return false;
  }
  return true;
}

bool PolicyRules::CheckSame(const Event& event, const auto& logged, const auto& due) const {
  if (logged == due) return true;
  findings_.Add(event.seq, FindingKind::kPolicy, "it started with ", FirstDifference(logged, due));
  return false;
}

bool PolicyRules::CheckGate(const Event& event, const std::optional<GateVerdict>& verdict,
                            bool approved) const {
  const Gate gate = policy_.knobs().gate;
  if (gate == Gate::kNone) return true;
  const auto fault = [&](FindingKind kind, const auto&... parts) {
    findings_.Add(event.seq, kind, parts...);
    return false;
  };
  if (!verdict) return fault(FindingKind::kPolicy, "it started with no verdict of the gate");
  const CommandClass judged = verdict->command_class;
  const GateAction action = ActionFor(gate, {judged});
  if (action == GateAction::kRefuse || (action == GateAction::kRunReadOnly && verdict->write)) {
    return fault(FindingKind::kPolicy, "the gate ", gate, " does not let a ", judged,
                 " call run so");
  }
  return action != GateAction::kAsk || approved ||
         fault(FindingKind::kApproval, "the gate asks about a ", judged,
               " call, and nobody allowed it");
}

void PolicyRules::CheckStart(const Event& event, const record::ToolStart& start,
                             const std::optional<SpentApproval>& approval) const {
  if (!CheckStartable(event)) return;
  const Confinement confinement =
      ResolveConfinement(policy_, start.gate, approval ? approval->request : Widening());
  if (!CheckSame(event, start.policy, ResolvePolicy(policy_, confinement)) ||
      !CheckSame(event, start.confinement, confinement) ||
      !CheckGate(event, start.gate, approval.has_value())) {
    return;
  }
  if (!CheckStaysIsolated(policy_.header.value, start.policy) ||
      (approval && !CheckInBounds(approval->request, policy_.site()))) {
    findings_.Add(event.seq, FindingKind::kPolicy, "it started beyond its isolation");
  }
  std::vector<AuthoritySource> authority = AuthorityFor(policy_, confinement);
  if (approval) authority.push_back(approval->authority);
  if (!std::ranges::is_permutation(start.authority, authority)) {
    findings_.Add(event.seq, FindingKind::kAuthority, "it names ", Encode(start.authority),
                  ", but the events before it give ", Encode(authority));
  }
}

void PolicyRules::CheckStart(const Event& event, const record::HookStart& start) const {
  if (CheckStartable(event)) CheckSame(event, start.confinement, HookConfinement(policy_));
}

}  // namespace paddock
