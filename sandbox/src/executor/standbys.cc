#include "sandbox/src/executor/standbys.h"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>

namespace paddock {
namespace {

constexpr size_t kMaxStandbys = 8;
// A standby's mounts keep their filesystems busy, so it does not wait for long.
constexpr std::chrono::seconds kStandbyLifetime{30};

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
  slot->mount_table.Reset();
  return std::exchange(slot->launcher, std::nullopt);
}

void Standbys::Replenish(const std::string& kind, const std::function<Result<Launcher>()>& spawn) {
  const auto slot = std::ranges::find(slots_, kind, &Slot::kind);
  if (slot == slots_.end() || !slot->recurs || slot->launcher) return;
  Fd mount_table(::open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC));
  if (!mount_table) return;
  Result<Launcher> launcher = spawn();
  if (!launcher) return;  // The next command will try for itself, and say why it cannot.
  slot->launcher = *std::move(launcher);
  slot->mount_table = std::move(mount_table);
  slot->expiry.Set(kStandbyLifetime, [this, slot] { Dismiss(*slot); });
}

void Standbys::Dismiss(Slot& slot) {
  if (slot.launcher) reaper_.Add(std::move(slot.launcher->child));
  slot.launcher.reset();
  slot.mount_table.Reset();
}

}  // namespace paddock
