#include "sandbox/src/limits/limiter.h"

#include <optional>
#include <thread>

#include "events/src/base/crypto.h"
#include "events/src/base/fail.h"
#include "sandbox/src/async/waits.h"
#include "sandbox/src/limits/cgroupfs.h"
#include "sandbox/src/limits/scope.h"

namespace paddock {
namespace {

using std::chrono::milliseconds;

constexpr std::string_view kLimitsRemedy =
    "give the engine a cgroup that it may divide (in a systemd unit, Delegate=yes) or a systemd "
    "user session, or unset limits.memory_mb, limits.tasks and limits.cpu_percent";

Error CannotLimit(const Error& cause) {
  return {Code::kSandboxUnavailable,
          Cat("resource limits cannot be applied: ", cause.message, "; ", kLimitsRemedy)};
}

// The kernel refuses numbers beyond these, which no machine reaches.
ResourceLimits WithinKernelRange(ResourceLimits limits) {
  const auto cap = [](std::optional<std::int64_t>& limit, std::int64_t most) {
    if (limit) limit = std::clamp<std::int64_t>(*limit, 1, most);
  };
  cap(limits.memory_mb, std::int64_t{1} << 40);
  cap(limits.tasks, 1 << 22);
  cap(limits.cpu_percent, 1 << 20);
  return limits;
}

}  // namespace

// Removes cgroups, and goes on trying while their processes die.
class CgroupRemover {
 public:
  explicit CgroupRemover(boost::asio::io_context& io) : alarm_(io) {}
  CgroupRemover(const CgroupRemover&) = delete;
  CgroupRemover& operator=(const CgroupRemover&) = delete;

  ~CgroupRemover() {
    for (int attempt = 0; attempt < 400 && !TryAll(); ++attempt) {
      std::this_thread::sleep_for(milliseconds(5));
    }
  }

  void Add(std::vector<OwnedCgroup> cgroups) {
    std::ranges::move(cgroups, std::back_inserter(busy_));
    Retry(milliseconds(5));
  }

 private:
  bool TryAll() {
    std::erase_if(busy_, std::mem_fn(&OwnedCgroup::Remove));
    return busy_.empty();
  }

  void Retry(milliseconds delay) {
    if (TryAll()) return;
    alarm_.Set(delay, [this, delay] { Retry(std::min(2 * delay, milliseconds(5000))); });
  }

  Alarm alarm_;
  std::vector<OwnedCgroup> busy_;
};

namespace {

// The kernel kills one process, and the rest may then wait for it until their time is up. Reading
// the count now and then is the one way to learn of it that both cgroup versions share.
class MemoryWatchingCgroup : public Cgroup {
 public:
  explicit MemoryWatchingCgroup(boost::asio::io_context& io) : alarm_(io) {}

  bool OutOfMemory() final {
    out_of_memory_ = out_of_memory_ || (memory_ && SawOutOfMemory(*memory_));
    return out_of_memory_;
  }

 protected:
  void NoteMemory(const CgroupPlace& place) {
    if (Contains(place.controllers, "memory")) memory_ = place;
  }

  void WatchMemory(std::function<void()> on_out_of_memory) {
    if (!memory_) return;
    alarm_.Set(milliseconds(200), [this, callback = std::move(on_out_of_memory)] {
      if (OutOfMemory()) return callback();
      WatchMemory(callback);
    });
  }

 private:
  Alarm alarm_;
  std::optional<CgroupPlace> memory_;
  bool out_of_memory_ = false;
};

// Made by the engine, beneath its own.
class DirectCgroup final : public MemoryWatchingCgroup {
 public:
  DirectCgroup(boost::asio::io_context& io, CgroupRemover& remover)
      : MemoryWatchingCgroup(io), remover_(remover) {}
  ~DirectCgroup() override { remover_.Add(std::move(cgroups_)); }

  Status AddBeneath(const CgroupPlace& own, const ResourceLimits& limits) {
    TRY(OpenToChildren(own));
    cgroups_.push_back(TRY(OwnedCgroup::Make(ParentForCalls(own))));
    const CgroupPlace place{cgroups_.back().path(), own.version, own.controllers};
    TRY(ApplyLimits(place, limits));
    entries_.push_back(TRY(cgroups_.back().OpenEntry(own.version)));
    NoteMemory(place);
    return {};
  }

  std::vector<int> Entries() const override {
    std::vector<int> entries;
    std::ranges::transform(entries_, std::back_inserter(entries), &Fd::get);
    return entries;
  }

  std::vector<std::string> Wrapper() const override { return {}; }

  Status Watch(pid_t /*spawned*/, std::function<void()> on_out_of_memory) override {
    WatchMemory(std::move(on_out_of_memory));
    return {};
  }

 private:
  CgroupRemover& remover_;
  std::vector<OwnedCgroup> cgroups_;
  std::vector<Fd> entries_;
};

// Made and removed by systemd.
class ScopeCgroup final : public MemoryWatchingCgroup {
 public:
  ScopeCgroup(boost::asio::io_context& io, ServiceManager manager, const ResourceLimits& limits)
      : MemoryWatchingCgroup(io), manager_(std::move(manager)), limits_(limits) {}
  ~ScopeCgroup() override {
    if (!path_.empty()) KillMembers(path_);
  }

  std::vector<int> Entries() const override { return {}; }
  std::vector<std::string> Wrapper() const override {
    return ScopeWrapper(manager_, unit_, limits_);
  }

  Status Watch(pid_t spawned, std::function<void()> on_out_of_memory) override {
    const auto scope =
        CgroupsOf(Cat(spawned), NeededControllers(limits_)).and_then([&](const auto& found) {
          return VerifyScope(found, unit_, limits_);
        });
    if (!scope) return tl::unexpected(CannotLimit(scope.error()));
    path_ = scope->path;
    NoteMemory(*scope);
    WatchMemory(std::move(on_out_of_memory));
    return {};
  }

 private:
  ServiceManager manager_;
  ResourceLimits limits_;
  std::string unit_ = Cat("paddock-", RandomHex(8), ".scope");
  fs::path path_;
};

}  // namespace

class Limiter::Impl {
 public:
  Impl(boost::asio::io_context& io, const ResourceLimits& limits)
      : io_(io), limits_(WithinKernelRange(limits)), remover_(io) {
    // Each on its own: the dead engine may have had other limits, and one may not be mounted.
    for (const char* controller : {"memory", "pids", "cpu"}) {
      if (NeededControllers(limits).empty()) break;
      const auto own = CgroupsOf("self", {controller});
      if (own) remover_.Add(OwnedCgroup::Abandoned(ParentForCalls(own->front())));
    }
  }

  Result<std::unique_ptr<Cgroup>> Make() {
    const auto controllers = NeededControllers(limits_);
    if (controllers.empty()) return nullptr;
    const std::vector<CgroupPlace> own = TRY(CgroupsOf("self", controllers));
    // Under systemd, what is written to a cgroup that it did not hand over may be undone.
    if (own.size() == 1 && own[0].version == CgroupVersion::kV2 && !IsDelegated(own[0].path)) {
      if (auto manager = FindServiceManager()) {
        return std::make_unique<ScopeCgroup>(io_, *std::move(manager), limits_);
      }
    }
    auto cgroup = std::make_unique<DirectCgroup>(io_, remover_);
    for (const CgroupPlace& place : own) TRY(cgroup->AddBeneath(place, limits_));
    return cgroup;
  }

 private:
  boost::asio::io_context& io_;
  ResourceLimits limits_;
  CgroupRemover remover_;
};

Limiter::Limiter(boost::asio::io_context& io, const ResourceLimits& limits)
    : impl_(std::make_unique<Impl>(io, limits)) {}

Limiter::~Limiter() = default;

Result<std::unique_ptr<Cgroup>> Limiter::Make() { return impl_->Make().map_error(CannotLimit); }

}  // namespace paddock
