#include "events/src/postgres/draft.h"

#include <algorithm>

#include "events/src/base/fail.h"
#include "events/src/base/utf8.h"
#include "events/src/log/hash.h"
#include "events/src/postgres/values.h"

namespace paddock::postgres {
namespace {

Status RequireStorable(const Event& event) {
  if (IsText(event.type) && IsText(event.data) && IsText(event.hash) && !event.type.empty()) {
    return {};
  }
  return Fail(Code::kInvalidArguments, "an event of the type \"",
              ToUtf8(FirstChars(event.type, 200)),
              "\" cannot be kept in PostgreSQL, whose text is UTF-8 without NUL");
}

}  // namespace

SharedEvent Draft::Change::Own(std::int64_t seq) const {
  const auto found =
      std::ranges::lower_bound(events, seq, {}, [](const SharedEvent& one) { return one->seq; });
  return found != events.end() && (*found)->seq == seq ? *found : nullptr;
}

Result<const Draft::Change*> Draft::Changed(std::string_view session) const {
  const auto found = named_.find(session);
  if (found == named_.end()) return nullptr;
  if (found->second->deleted) return reader_.NoSuchSession(session);
  return found->second;
}

Result<Chain> Draft::Describe(std::string_view session) const {
  const Change* const change = TRY(Changed(session));
  return change != nullptr ? change->chain : reader_.Describe(session);
}

Status Draft::ScanStored(const Change& change, const Query& query, const Visitor& visit) const {
  if (change.was == Change::Was::kAbsent) return {};
  return change.was == Change::Was::kNamed ? reader_.Scan(change.name, query, visit)
                                           : reader_.ScanStaged(change.id, query, visit);
}

Result<std::vector<SharedEvent>> Draft::Added(const Change& change, const Query& query) const {
  std::vector<SharedEvent> added = query.tag.empty() ? change.events : std::vector<SharedEvent>();
  for (auto tag = change.tags.lower_bound({std::string(query.tag), query.from});
       tag != change.tags.end() && tag->first.first == query.tag; ++tag) {
    const std::int64_t seq = tag->first.second;
    if (!tag->second) continue;
    if (SharedEvent own = change.Own(seq)) {
      added.push_back(std::move(own));
      continue;
    }
    TRY(ScanStored(change, {.from = seq, .to = seq}, [&](Event& event) {
      added.push_back(std::make_shared<const Event>(std::move(event)));
      return false;
    }));
  }
  std::erase_if(added, [&](const SharedEvent& event) {
    return event->seq < query.from || event->seq > query.to ||
           (!query.type.empty() && event->type != query.type);
  });
  return added;
}

Status Draft::Scan(std::string_view session, const Query& query, const Visitor& visit) const {
  const Change* const change = TRY(Changed(session));
  if (change == nullptr) return reader_.Scan(session, query, visit);
  std::vector<SharedEvent> added = TRY(Added(*change, query));
  if (!query.newest_first) std::ranges::reverse(added);  // The next is at the back.
  bool more = true;
  const auto visit_added = [&](const Event* before) -> Status {
    while (more && !added.empty() &&
           (before == nullptr || (added.back()->seq > before->seq) == query.newest_first)) {
      Event copy = *added.back();
      added.pop_back();
      more = TRY(visit(copy));
    }
    return {};
  };
  TRY(ScanStored(*change, query, [&](Event& stored) -> Result<bool> {
    if (change->tags.contains({std::string(query.tag), stored.seq})) return true;
    TRY(visit_added(&stored));
    if (more) more = TRY(visit(stored));
    return more;
  }));
  return visit_added(nullptr);
}

Result<std::vector<EventAddress>> Draft::Find(std::string_view tag) const {
  std::vector<EventAddress> found = TRY(reader_.Find(tag));
  std::erase_if(found, [&](const EventAddress& address) {
    const auto named = named_.find(address.session);
    if (named == named_.end()) return false;
    const Change& change = *named->second;
    return change.deleted || change.was != Change::Was::kNamed ||
           change.tags.contains({std::string(tag), address.seq});
  });
  for (const Change& change : changes_) {
    for (const auto& [row, kept] : change.tags) {
      if (kept && !change.deleted && row.first == tag) found.push_back({change.name, row.second});
    }
  }
  return found;
}

Status Draft::ScanTags(std::string_view session, const TagVisitor& visit) const {
  const Change* const change = TRY(Changed(session));
  if (change == nullptr) return reader_.ScanTags(session, visit);
  if (change->was == Change::Was::kNamed) {
    TRY(reader_.ScanTagsOf(change->id, [&](const TagRow& row) {
      return change->tags.contains({row.tag, row.seq}) ? Status() : visit(row);
    }));
  }
  for (const auto& [row, kept] : change->tags) {
    if (kept) TRY(visit({row.first, row.second}));
  }
  return {};
}

Status Draft::Claim(std::string_view session) {
  claimed_.emplace(session);
  return {};
}

Status Draft::RequireClaimed(std::string_view session) const {
  if (claimed_.contains(session)) return {};
  return Fail(Code::kStorage, "a write changed \"", session,
              "\" without naming it; this is a bug in Paddock");
}

Status Draft::RequireUnused(std::string_view session) const {
  TRY(RequireClaimed(session));
  if (session.empty() || !IsText(session)) {
    return Fail(Code::kInvalidArguments, "a session's id is UTF-8 without NUL");
  }
  const Result<Chain> chain = Describe(session);
  if (!chain) return chain.error().code == Code::kNotFound ? Status() : chain.map([](auto&) {});
  return Fail(Code::kAlreadyExists, "the session \"", session, "\" exists; choose another id");
}

Result<Draft::Change*> Draft::ToChange(std::string_view session) {
  TRY(RequireClaimed(session));
  const Change* const known = TRY(Changed(session));
  if (known != nullptr) return named_.find(session)->second;
  const SharedImage image = TRY(reader_.Whole(session));
  changes_.push_back({image->id, Change::Was::kNamed, std::string(session), false, image->chain});
  return named_[std::string(session)] = &changes_.back();
}

Status Draft::Touch(std::string_view session) {
  return ToChange(session).map([](const Change*) {});
}

Status Draft::Create(std::string_view session) {
  TRY(RequireUnused(session));
  changes_.push_back({RandomKey(), Change::Was::kAbsent, std::string(session)});
  named_[std::string(session)] = &changes_.back();
  return {};
}

Result<std::int64_t> Draft::Append(std::string_view session, std::string_view type,
                                   std::string_view data) {
  Change* const change = TRY(ToChange(session));
  Chain& chain = change->chain;
  if (chain.sealed) {
    return Fail(Code::kSessionLocked, "the session \"", session,
                "\" was imported and is for reading only; make a new session to work in");
  }
  const std::int64_t seq = chain.events;
  Event event{seq, Now(), std::string(type), std::string(data),
              ChainHash(chain.head, seq, Now(), type, data)};
  TRY(RequireStorable(event));
  chain = {seq + 1, event.hash};
  change->events.push_back(std::make_shared<const Event>(std::move(event)));
  return seq;
}

Status Draft::Tag(std::string_view session, const TagRow& row) {
  return ToChange(session).map([&](Change* change) { change->tags[{row.tag, row.seq}] = true; });
}

Status Draft::Untag(std::string_view session, const TagRow& row) {
  return ToChange(session).map([&](Change* change) { change->tags[{row.tag, row.seq}] = false; });
}

Result<StagedSession> Draft::Stage() {
  changes_.push_back({RandomKey(), Change::Was::kAbsent});
  return StagedSession{changes_.back().id};
}

Draft::Change& Draft::ToStage(StagedSession staged) {
  const auto id = static_cast<std::int64_t>(staged);
  const auto found = std::ranges::find(changes_, id, &Change::id);
  return found != changes_.end() ? *found : changes_.emplace_back(id, Change::Was::kStaged);
}

Status Draft::Copy(StagedSession staged, const Event& event) {
  TRY(RequireStorable(event));
  Change& change = ToStage(staged);
  change.chain = {event.seq + 1, event.hash};
  change.events.push_back(std::make_shared<const Event>(event));
  return {};
}

Status Draft::Publish(StagedSession staged, std::string_view session, bool sealed) {
  TRY(RequireUnused(session));
  Change& change = ToStage(staged);
  if (change.events.empty()) {
    TRY(ScanStored(change, {.newest_first = true}, [&](const Event& last) {
      change.chain = {last.seq + 1, last.hash};
      return false;
    }));
  }
  change.name = session;
  change.chain.sealed = sealed;
  named_[change.name] = &change;
  return {};
}

Status Draft::Discard(StagedSession staged) {
  Change& change = ToStage(staged);
  change.deleted = true;
  change.events.clear();
  return {};
}

Status Draft::Delete(std::string_view session) {
  if (session == kStoreChain) {
    return Fail(Code::kInvalidArguments, "the store's own chain cannot be deleted");
  }
  Change* const change = TRY(ToChange(session));
  change->deleted = true;
  change->events.clear();
  change->tags.clear();
  return {};
}

void Draft::DropChanges() {
  named_.clear();
  changes_.clear();
}

}  // namespace paddock::postgres
