#include "sandbox/src/dispatch/standbys.h"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>

#include "sandbox/launcher/protocol.h"

namespace paddock {
namespace {

constexpr size_t kMaxStandbys = 8;
// A standby's mounts keep their filesystems busy, so it does not wait for long.
constexpr std::chrono::seconds kStandbyLifetime{30};
constexpr std::chrono::milliseconds kShortCommand{50};
constexpr std::chrono::milliseconds kShortestPause{3};

bool HasChanged(const Fd& mount_table) {
  pollfd state{.fd = mount_table.get(), .events = POLLPRI};
  return ::poll(&state, 1, 0) != 0;
}

}  // namespace

Standbys::~Standbys() {
  for (Slot& slot : slots_) Dismiss(slot);
}

std::optional<Launcher> Standbys::Take(const std::string& kind) {
  const auto slot = std::ranges::find(slots_, kind, &Slot::kind);
  if (slot == slots_.end()) {
    slots_.push_front({kind, Alarm(io_)});
    if (slots_.size() > kMaxStandbys) {
      Dismiss(slots_.back());
      slots_.pop_back();
    }
    return std::nullopt;
  }
  slots_.splice(slots_.begin(), slots_, slot);
  slot->recurs = true;
  if (slot->launcher && HasChanged(slot->mount_table)) Dismiss(*slot);
  slot->hurried =
      !slot->launcher || std::chrono::steady_clock::now() - slot->last_end < kShortestPause;
  slot->mount_table.Reset();
  return std::exchange(slot->launcher, std::nullopt);
}

void Standbys::Began(const std::string& kind, Spawner spawn) {
  const auto slot = std::ranges::find(slots_, kind, &Slot::kind);
  if (slot == slots_.end() || !slot->recurs || slot->launcher) return;
  slot->spawn = std::move(spawn);
  if (slot->hurried) return Replenish(*slot);
  slot->alarm.Set(kShortCommand, [this, slot] { Replenish(*slot); });
}

void Standbys::Ended(const std::string& kind) {
  const auto slot = std::ranges::find(slots_, kind, &Slot::kind);
  if (slot == slots_.end()) return;
  slot->last_end = std::chrono::steady_clock::now();
  if (slot->spawn) slot->alarm.Set(launcher::kTimeToAnswer, [this, slot] { Replenish(*slot); });
}

void Standbys::Replenish(Slot& slot) {
  slot.alarm.Cancel();
  const Spawner spawn = std::exchange(slot.spawn, nullptr);
  Fd mount_table(::open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC));
  if (!mount_table) return;
  Result<Launcher> launcher = spawn();
  if (!launcher) return;  // The next command will try for itself, and say why it cannot.
  slot.launcher = *std::move(launcher);
  slot.mount_table = std::move(mount_table);
  slot.alarm.Set(kStandbyLifetime, [this, &slot] { Dismiss(slot); });
}

void Standbys::Dismiss(Slot& slot) {
  if (slot.launcher) reaper_.Add(std::move(slot.launcher->child));
  slot.launcher.reset();
  slot.mount_table.Reset();
}

}  // namespace paddock
