#include "engine/src/policy/standing.h"

#include "engine/src/records/codec.h"
#include "sandbox/src/knobs/grants.h"

namespace paddock {
namespace {

Result<bool> IsLastOfPair(const SessionView& log, std::string_view on, std::string_view off,
                          std::int64_t since) {
  const std::optional<Event> set = TRY(log.Last({.type = on, .from = since}));
  if (!set) return false;
  const std::optional<Event> lifted = TRY(log.Last({.type = off, .from = set->seq}));
  return !lifted;
}

Result<Setting<ConfigRecord>> FoldConfig(const SessionView& log, const Origin& origin,
                                         const LiveConfig& live) {
  Setting<ConfigRecord> logged{{.resolved = origin.header.resolved}};
  const std::optional<Event> event = TRY(log.Last({.type = kConfigEvent, .from = origin.seq}));
  if (event) {
    logged.value = TRY(Decode<ConfigRecord>(*event));
    logged.seq = event->seq;
  }
  if (!live) return logged;
  ConfigRecord present = live(logged.value.resolved);
  const fs::path& first = origin.header.site.scratch;
  const fs::path scratch = present.roots.state / first.parent_path().filename() / first.filename();
  if (scratch != first) present.scratch = scratch;
  return present == logged.value ? logged : Setting<ConfigRecord>{std::move(present)};
}

}  // namespace

Result<Origin> FoldOrigin(const SessionView& log) {
  std::optional<Event> event = TRY(log.Last({.type = kForkedEvent}));
  if (!event) event = TRY(log.Last({.type = kCreatedEvent}));
  if (!event) {
    return Fail(Code::kCorruptLog, "the session has no ", kCreatedEvent, "; run `paddock verify`");
  }
  Header header = TRY(Decode<Header>(*event));
  return Origin{std::move(header), event->seq, event->time};
}

Result<Standing> FoldStanding(const SessionView& log, const LiveConfig& live) {
  Standing standing;
  standing.origin = TRY(FoldOrigin(log));
  const std::int64_t since = standing.origin.seq;
  standing.config = TRY(FoldConfig(log, standing.origin, live));
  const fs::path& moved = standing.config.value.scratch;
  if (!moved.empty()) standing.origin.header.site.scratch = moved;
  standing.knobs = TRY(FoldKnobs(log, standing.config.value.defaults));
  standing.grants = TRY(LiveGrants(log, since));
  const std::optional<Event> lost = TRY(log.Last({.type = kUnconfirmedEvent, .from = since}));
  standing.unconfirmed = lost.has_value();
  return standing;
}

Status LogConfig(Transaction& transaction, Standing& standing) {
  if (standing.config.seq < 0) {
    standing.config.seq = TRY(transaction.Append(kConfigEvent, standing.config.value));
  }
  return {};
}

Result<bool> FoldLock(const SessionView& log, const Origin& origin) {
  return IsLastOfPair(log, kLockedEvent, kUnlockedEvent, origin.seq);
}

Result<bool> FoldStoreLock(const SessionView& store_chain) {
  return IsLastOfPair(store_chain, kStoreLockedEvent, kStoreUnlockedEvent, 0);
}

}  // namespace paddock
