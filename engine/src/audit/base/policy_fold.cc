#include "engine/src/audit/base/policy_fold.h"

#include <algorithm>
#include <array>
#include <vector>

#include "approval/src/knobs/approval.h"
#include "approval/src/knobs/gate.h"
#include "sandbox/src/knobs/grants.h"
#include "sandbox/src/knobs/mode.h"
#include "sandbox/src/knobs/network.h"

namespace paddock {
namespace {

template <auto kMember>
Status TurnByName(Policy& policy, std::string_view name) {
  auto& value = policy.*kMember;
  value = TRY(Parse<std::remove_reference_t<decltype(value)>>(name));
  return {};
}

constexpr auto kKnobKinds =
    std::to_array<KnobKind>({{kModeKnob, "mode", TurnByName<&Policy::mode>},
                             {kNetworkKnob, "network", TurnByName<&Policy::network>},
                             {kApprovalKnob, "approval", TurnByName<&Policy::approval>},
                             {kGateKnob, "gate", TurnByName<&Policy::gate>}});

}  // namespace

const KnobKind* FindKnob(std::string_view type) {
  for (const KnobKind& kind : kKnobKinds) {
    if (kind.knob.type == type) return &kind;
  }
  return nullptr;
}

bool PolicyFold::Add(const Event& event, const Fields& fields) {
  if (event.type == kGrantEvent) {
    grants_[fields.Text("id")] = event;
  } else if (event.type == kRevokeEvent) {
    grants_.erase(fields.Text("id"));
  } else if (IsHeader(event) || FindKnob(event.type) != nullptr || event.type == kConfigEvent ||
             event.type == kUnconfirmedEvent) {
    last_of_type_[event.type] = event;
  } else {
    return false;
  }
  if (event.type == kForkedEvent) grants_.clear();
  standing_.reset();
  return true;
}

const Result<Standing>& PolicyFold::standing() {
  if (!standing_) standing_ = FoldStanding(*this);
  return *standing_;
}

std::optional<Mode> PolicyFold::mode() {
  const Result<Standing>& now = standing();
  if (!now || (now->knobs.mode.seq < 0 && now->config.seq < 0)) return std::nullopt;
  return now->knobs.mode.value;
}

Status PolicyFold::Scan(const Query& query, const Visitor& visit) const {
  std::vector<Event> events;
  if (query.type == kGrantEvent) {
    for (const auto& [id, event] : grants_) events.push_back(event);
    std::ranges::sort(events, {}, &Event::seq);
    if (query.newest_first) std::ranges::reverse(events);
  } else if (const auto last = last_of_type_.find(query.type); last != last_of_type_.end()) {
    events.push_back(last->second);
  }
  for (Event& event : events) {
    if (event.seq < query.from || event.seq > query.to) continue;
    const bool more = TRY(visit(event));
    if (!more) break;
  }
  return {};
}

}  // namespace paddock
