#include "engine/src/audit/replay/logged_changes.h"

#include "engine/src/runtime/machine.h"

namespace paddock {
namespace {

Result<Contents> ContentsToShow(const Log& log, const Settings& settings,
                                const std::string& session) {
  if (settings.config().log_content != LogContent::kFull)
    return Fail(Code::kNotFound, "log.content is \"metadata\", so no content is shown");
  return log.Read(
      [&](const Snapshot& snapshot) { return ContentsForAudit(log, settings, snapshot, session); });
}

}  // namespace

Result<Contents> ContentsForAudit(const Log& log, const Settings& settings,
                                  const Snapshot& snapshot, const std::string& session) {
  const Chain chain = TRY(snapshot.Describe(session));
  if (chain.sealed) return Fail(Code::kNotFound, "an imported session has no contents");
  const SessionPolicy policy = TRY(LoadHeaderAndLock(SessionView(snapshot, session)));
  const Header& header = policy.header.value;
  if (header.history.empty()) return Fail(Code::kNotFound, "the session has no history");
  if (!RequireThisMachine(settings, snapshot, header)) {
    const std::string machine = TRY(MachineOf(snapshot, header));
    return Fail(Code::kWrongMachine, "its content is on the machine ", machine);
  }
  const std::shared_ptr<Store> store = TRY(log.store());
  if (store->salt().empty())
    return Fail(Code::kNotReadable, "no content can be checked without the log's salt");
  return Contents(log, settings, header);
}

AuditDiffs::AuditDiffs(const Log& log, const Settings& settings, const std::string& session,
                       std::int64_t max_bytes)
    : contents_(ContentsToShow(log, settings, session)),
      maker_({.contents = contents_ ? &*contents_ : nullptr,
              .why_no_contents = contents_ ? "" : contents_.error().message,
              .masked = true,
              .max_bytes = max_bytes}) {}

Status ChangesByCall::Index(const SessionView& events) {
  TRY(events.Scan({.type = record::SessionForked::kType}, [&](const Event& mark) {
    fork_marks_.push_back(mark.seq);
    return true;
  }));
  return events.Scan({.type = record::SessionChanged::kType}, [&](const Event& event) {
    const auto changed = ReadRecord<record::SessionChanged>(event);
    if (!changed) return true;
    if (!changed->author.call_id.empty()) by_call_[changed->author.call_id].push_back(event.seq);
    if (changed->author.owner == ChangeOwner::kUnknown) unowned_.push_back(event.seq);
    return true;
  });
}

Result<NetChanges> ChangesByCall::Of(const Log& log, const std::string& session,
                                     const std::string& call_id, std::int64_t sent) const {
  const auto found = by_call_.find(call_id);
  if (found == by_call_.end()) return NetChanges();
  const auto mark = std::ranges::upper_bound(fork_marks_, sent);
  return log.Read([&](const Snapshot& snapshot) -> Result<NetChanges> {
    NetChanges net;
    for (const std::int64_t seq : found->second) {
      if (seq < sent || (mark != fork_marks_.end() && seq > *mark)) continue;
      const Event event = TRY(SessionView(snapshot, session).At(seq));
      const auto changed = TRY(ReadRecord<record::SessionChanged>(event));
      net.Apply(changed);
    }
    return net;
  });
}

bool ChangesByCall::AnyUnowned(std::int64_t from, std::int64_t to) const {
  const auto first = std::ranges::lower_bound(unowned_, from);
  return first != unowned_.end() && *first <= to;
}

}  // namespace paddock
