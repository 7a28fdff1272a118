#include "engine/src/operator/selection.h"

#include <set>

#include "engine/src/model/tags.h"
#include "engine/src/sessions/describe.h"
#include "events/src/base/utf8.h"

namespace paddock {
namespace {

Tags SelectingTags(const Labels& labels) {
  Tags tags;
  for (const auto& [key, value] : labels) tags.push_back(LabelTag(key, value));
  return tags;
}

tl::unexpected<Error> NoneLabelled(const Labels& labels) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : labels) pairs.push_back(Cat(key, '=', value));
  return Fail(Code::kNotFound, "no session has the label ",
              ToUtf8(FirstChars(Join(pairs, " and "), 300)),
              "; `paddock session list` shows each one's labels");
}

Result<std::vector<std::string>> SelectIn(const Snapshot& snapshot,
                                          const SessionSelection& selection) {
  std::vector<std::string> matches = {selection.session};
  if (selection.session.empty()) matches = TRY(SessionsLabelled(snapshot, selection.labels));
  std::vector<std::string> selected;
  std::set<std::string> seen;
  for (const std::string& match : matches) {
    if (seen.contains(match)) continue;
    TRY(FindSession(snapshot, match));
    std::vector<std::string> tree = {match};
    if (selection.descendants) tree = TRY(SessionTree(snapshot, match));
    for (const std::string& id : tree) {
      if (seen.insert(id).second) selected.push_back(id);
    }
  }
  return selected;
}

}  // namespace

Result<bool> HasLabels(const SessionView& log, const Labels& labels) {
  if (labels.empty()) return true;
  const SessionPolicy session = TRY(LoadHeaderAndLock(log));
  return std::ranges::includes(session.header.value.labels, labels);
}

Result<std::vector<std::string>> SessionsLabelled(const Snapshot& snapshot, const Labels& labels,
                                                  std::int64_t limit) {
  std::vector<std::string> sessions = TRY(snapshot.List({}, limit, SelectingTags(labels)));
  if (sessions.empty() && !labels.empty()) return NoneLabelled(labels);
  return sessions;
}

Result<std::vector<std::string>> SelectSessions(const Log& log, const SessionSelection& selection) {
  if (selection.session.empty() == selection.labels.empty()) {
    return Fail(Code::kInvalidArguments,
                "give either a session or at least one label; no labels select no session");
  }
  return log.Read([&](const Snapshot& snapshot) { return SelectIn(snapshot, selection); });
}

Result<BulkResult> ForEachSelected(const Log& log, const SessionSelection& selection,
                                   const std::function<Status(const std::string& session)>& act) {
  // A child or a fork that is made meanwhile has what its source had before. A host that goes on
  // making sessions must not keep this from ending, though.
  constexpr int kMostRounds = 8;
  BulkResult result{.dry_run = selection.dry_run};
  std::set<std::string> tried;
  Status storage;
  std::vector<std::string> sessions = TRY(SelectSessions(log, selection));
  for (int round = 0; round < kMostRounds && !sessions.empty(); ++round) {
    for (const std::string& session : sessions) {
      tried.insert(session);
      const Status done = storage ? act(session) : storage;
      if (done) {
        result.sessions.push_back(session);
        continue;
      }
      if (session == selection.session) TRY(done);
      result.failed.push_back({session, done.error()});
      if (storage && done.error().code == Code::kStorage)
        storage = Fail(Code::kStorage, "it was not tried, after the failure of ", session);
    }
    if (!storage || selection.dry_run) break;
    sessions = SelectSessions(log, selection).value_or(std::vector<std::string>());
    std::erase_if(sessions, [&](const std::string& session) { return tried.contains(session); });
  }
  return result;
}

Status StreamSessions(const Log& log, const Settings& settings, const SessionQuery& query,
                      const Sink<SessionInfo>& sink) {
  constexpr std::int64_t kPage = 500;
  std::int64_t left = query.limit.value_or(kEndOfLog);
  if (left < 1) return Fail(Code::kInvalidArguments, "`limit` counts from 1");
  const Tags tags = SelectingTags(query.labels);
  // A page goes on from the last session given that has not been deleted since.
  std::vector<std::string> given = {query.after};
  const auto next_page = [&](const Snapshot& snapshot) -> Result<std::vector<SessionInfo>> {
    for (; given.size() > 1; given.pop_back()) {
      const Result<Chain> last = snapshot.Describe(given.back());
      if (last || last.error().code != Code::kNotFound) break;
    }
    const auto ids = TRY(snapshot.List(given.back(), std::min(left, kPage), tags));
    std::vector<SessionInfo> page;
    for (const std::string& id : ids) {
      SessionInfo session = TRY(DescribeSession(settings, snapshot, id));
      page.push_back(std::move(session));
    }
    return page;
  };
  while (left > 0) {
    const std::vector<SessionInfo> page = TRY(log.Read(next_page));
    for (const SessionInfo& session : page) {
      given.push_back(session.id);
      TRY(sink(session));
    }
    left = std::ssize(page) < kPage ? 0 : left - kPage;
  }
  return {};
}

}  // namespace paddock
