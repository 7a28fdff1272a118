#include "tools/paddock/mcp/narrowing.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "events/src/base/fail.h"
#include "tools/paddock/mcp/wire.h"

namespace paddock::cli::mcp {
namespace {

constexpr auto kSwitchEvents = std::to_array<std::string_view>(
    {"permission/preset", "sandbox/mode", "sandbox/network", "approval/policy", "approval/gate"});

// Every knob's values are ordered from narrow to wide.
template <typename Knob>
std::optional<Knob> IfNarrower(Knob limit, Knob value) {
  return limit < value ? std::optional(limit) : std::nullopt;
}

}  // namespace

Status Narrowing::PassOn(const Session& target, std::int64_t from) {
  TRY(ReadNewEvents());
  if (const auto passed = passed_.find(target.id()); passed != passed_.end()) from = passed->second;
  const bool switched = last_switch_ >= from;
  if (!switched && revoked_.lower_bound(from) == revoked_.end()) return {};

  const SessionInfo source = TRY(source_.Info());
  if (switched) TRY(NarrowKnobs(target, source.policy));
  TRY(RevokeGrants(target, source.grants, from));
  passed_[target.id()] = next_seq_;
  return {};
}

Status Narrowing::ReadNewEvents() {
  while (true) {
    const std::vector<Event> events = TRY(source_.Events(next_seq_));
    if (events.empty()) return {};
    for (const Event& event : events) {
      if (std::ranges::count(kSwitchEvents, event.type) > 0) last_switch_ = event.seq;
      if (event.type != "sandbox/grant" && event.type != "sandbox/revoke") continue;
      const json data = json::parse(event.data, nullptr, /*allow_exceptions=*/false);
      const std::string id = Text(data, "id");
      if (event.type == "sandbox/grant") {
        granted_[id] = {id, Text(data, "path"), Text(data, "host")};
      } else if (auto grant = granted_.extract(id)) {
        revoked_[event.seq] = std::move(grant.mapped());
      }
    }
    next_seq_ = events.back().seq + 1;
  }
}

Status Narrowing::NarrowKnobs(const Session& target, const Policy& limit) const {
  const SessionInfo info = TRY(target.Info());
  const Policy& policy = info.policy;
  PolicyChange change{.mode = IfNarrower(limit.mode, policy.mode),
                      .network = IfNarrower(limit.network, policy.network),
                      .gate = IfNarrower(limit.gate, policy.gate)};
  // Full access leaves nothing to ask for, so there "never" is no limit.
  if (limit.mode != Mode::kDangerFullAccess || limit.gate != Gate::kNone) {
    change.approval = IfNarrower(limit.approval, policy.approval);
  }
  TRY(target.SetPolicy(change, by_));
  return {};
}

Status Narrowing::RevokeGrants(const Session& target, const std::vector<Grant>& kept,
                               std::int64_t from) const {
  const SessionInfo info = TRY(target.Info());
  for (const Grant& grant : info.grants) {
    const auto alike = [&](const Grant& other) {
      return other.path == grant.path && other.host == grant.host;
    };
    const bool revoked = std::ranges::any_of(revoked_.lower_bound(from), revoked_.end(), alike,
                                             &decltype(revoked_)::value_type::second);
    if (!revoked || std::ranges::any_of(kept, alike)) continue;
    // Another server may be doing the same.
    const Result<Grant> gone = target.Revoke(grant.id, by_);
    if (!gone && gone.error().code != Code::kNotFound) return tl::unexpected(gone.error());
  }
  return {};
}

}  // namespace paddock::cli::mcp
