#include "engine/src/sessions/move.h"

#include <climits>

#include "engine/src/model/header.h"
#include "engine/src/model/open_restore.h"
#include "engine/src/runtime/machine.h"
#include "engine/src/sessions/asks.h"
#include "engine/src/sessions/locks.h"
#include "engine/src/sessions/placement.h"
#include "engine/src/sessions/tenancy.h"
#include "events/src/base/utf8.h"

namespace paddock {
namespace {

// Another machine's disk is out of sight, so there the first call finds out whether it is right.
Result<fs::path> FindDestination(const Settings& settings, const SessionPolicy& tenant,
                                 const MoveOptions& options) {
  const fs::path& given = options.workspace.empty() ? tenant.workspace() : options.workspace;
  if (settings.machine().empty() || settings.machine() == options.machine) {
    Site site = TRY(PlaceSession(given, tenant.site().scratch, tenant.roots()));
    if (tenant.site().isolated || tenant.knobs().mode == Mode::kWorkspaceWrite)
      TRY(CheckNotExposing(site.workspace, tenant.roots()));
    return std::move(site.workspace);
  }
  const std::string& text = given.native();
  if (given.is_absolute() && IsUtf8(text) && !Contains(text, '\0') && text.size() < PATH_MAX)
    return Normal(given);
  return Fail(Code::kInvalidArguments,
              "a workspace on another machine is an absolute path in UTF-8, "
              "with no link in it, and \"",
              ToUtf8(FirstChars(text, 200)), "\" is not");
}

Status CheckStaysApart(const Site& site, const Roots& roots) {
  if (!site.isolated) return {};
  if (!site.image.empty() &&
      (IsWithinAny(site.image, site.bounds) || IsWithin(site.workspace, site.image))) {
    return Fail(Code::kInvalidArguments, "the workspace ", site.workspace, " overlaps the image ",
                site.image, "; choose another");
  }
  return CheckApartFromSystem(site, roots);
}

// They were given for paths that the session has now left.
Status WithdrawPermissions(Transaction& transaction, const SessionPolicy& session, Actor by) {
  by.source = "move";
  for (const auto& [grant, source] : session.grants) {
    if (!grant.path.empty()) TRY(transaction.Append(record::GrantRevoked{grant.id, by}));
  }
  const std::vector<AskState> asks = TRY(LoadOpenAsks(transaction));
  for (const AskState& ask : asks) TRY(VoidAsk(transaction, ask, by, "the workspace was moved"));
  return {};
}

struct TenantMove {
  Status operator()(Transaction& transaction, const Actor& by) const {
    const Chain chain = TRY(transaction.snapshot().Describe(transaction.id()));
    if (chain.sealed) return {};  // An import may name any parent.
    const SessionPolicy session = TRY(settings.PolicyOf(transaction));
    const Header& header = session.header.value;
    TRY(CheckFeatures(header));
    if (transaction.id() == tenant.id && header != tenant) {
      return Fail(Code::kNotFound, "the session \"", tenant.id, "\" has been deleted or moved");
    }
    record::SessionMoved moved = Rebased(header.site, tenant.site.workspace, workspace);
    moved.machine = machine;
    moved.actor = by;
    const Header after = Moved(header, moved);
    if (after == header) return {};
    TRY(CheckStaysApart(after.site, session.roots()));

    TRY(close_orphans(transaction));
    const std::vector<RunAddress> runs = TRY(ListOpenRuns(transaction));
    if (!runs.empty()) {
      return Fail(Code::kCallConflict, "only an idle tenant can move, and the session ", header.id,
                  " is running the call ", FirstChars(runs.front().call_id, 80),
                  "; cancel it, or if its machine is lost, wait until its lease has run out");
    }
    const bool restoring = TRY(IsBeingRestored(transaction));
    if (restoring) {
      return Fail(Code::kCallConflict, "only an idle tenant can move, and the workspace of ",
                  header.id, " is being restored; wait, or if that failed, undo again");
    }
    if (after.site != header.site) TRY(WithdrawPermissions(transaction, session, by));
    TRY(transaction.writer().Upgrade());  // Release 1.0 would go on in the old workspace.
    TRY(transaction.Append(std::move(moved)));
    return {};
  }

  const Settings& settings;
  Header tenant;
  std::string machine;
  fs::path workspace;
  std::function<Status(Transaction&)> close_orphans;
};

}  // namespace

Result<Switch> PrepareMove(const Log& log, const Settings& settings, const std::string& tenant,
                           const MoveOptions& options,
                           std::function<Status(Transaction&)> close_orphans) {
  TRY(CheckMachineName(options.machine));
  const SessionPolicy session = TRY(log.Read([&](const Snapshot& snapshot) {
    const SessionView view(snapshot, tenant);
    return RequireNotImported(view).and_then([&] { return settings.PolicyOf(view); });
  }));
  if (const std::optional<std::string>& parent = session.header.value.parent) {
    return Fail(Code::kInvalidArguments, "the session ", tenant, " is a child of ", *parent,
                ", and only a whole tenant moves; move its furthest ancestor");
  }
  const fs::path workspace = TRY(FindDestination(settings, session, options));
  return Switch(TenantMove{settings, session.header.value, options.machine, workspace,
                           std::move(close_orphans)});
}

}  // namespace paddock
