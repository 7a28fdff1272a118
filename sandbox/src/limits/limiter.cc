#include "sandbox/src/limits/limiter.h"

#include <map>
#include <optional>
#include <thread>

#include "events/src/base/fail.h"
#include "sandbox/src/async/waits.h"
#include "sandbox/src/limits/cgroupfs.h"
#include "sandbox/src/limits/scope.h"

namespace paddock {
namespace {

using std::chrono::milliseconds;

Error CannotLimit(const Error& cause, bool for_groups) {
  const bool has_remedy = cause.message.find("; ") != std::string::npos;
  return {Code::kSandboxUnavailable,
          Cat("resource limits cannot be applied: ", cause.message, has_remedy ? ", or " : "; ",
              for_groups ? "do without memory_mb, tasks and cpu_percent"
                         : "unset limits.memory_mb, limits.tasks and limits.cpu_percent")};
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

  void Add(OwnedCgroup cgroup) {
    if (cgroup.Remove()) return;
    busy_.push_back(std::move(cgroup));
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

// A group or a call, with a cgroup in each hierarchy that it or something within it needs.
class CgroupNode : public std::enable_shared_from_this<CgroupNode> {
 public:
  CgroupNode(CgroupRemover& remover, std::shared_ptr<CgroupNode> parent, std::string name,
             const ResourceLimits& limits)
      : remover_(remover), parent_(std::move(parent)), name_(std::move(name)), limits_(limits) {}
  CgroupNode(const CgroupNode&) = delete;
  CgroupNode& operator=(const CgroupNode&) = delete;

  ~CgroupNode() {
    if (parent_) parent_->groups_.erase(name_);
    for (auto& [hierarchy, cgroup] : cgroups_) remover_.Add(std::move(cgroup));
  }

  std::shared_ptr<CgroupNode> Group(const LimitGroup& group) {
    std::weak_ptr<CgroupNode>& known = groups_[group.name];
    if (auto node = known.lock()) return node;
    auto node = std::make_shared<CgroupNode>(remover_, shared_from_this(), group.name,
                                             WithinKernelRange(LimitsOf(group)));
    known = node;
    return node;
  }

  // Its cgroup within `outer`, which is made if need be. `hierarchy` is where the outermost go.
  Result<CgroupPlace> PlaceIn(const fs::path& hierarchy, const CgroupPlace& outer) {
    TRY(OpenToChildren(outer));
    if (!cgroups_.contains(hierarchy)) {
      OwnedCgroup made = TRY(OwnedCgroup::Make(ParentForCalls(outer)));
      const Status limited = ApplyLimits({made.path(), outer.version, outer.controllers}, limits_);
      if (!limited) {
        remover_.Add(std::move(made));
        return tl::unexpected(limited.error());
      }
      cgroups_.emplace(hierarchy, std::move(made));
    }
    return CgroupPlace{in(hierarchy).path(), outer.version, outer.controllers};
  }

  const OwnedCgroup& in(const fs::path& hierarchy) const { return cgroups_.at(hierarchy); }
  const std::string& name() const { return name_; }
  const ResourceLimits& limits() const { return limits_; }

 private:
  CgroupRemover& remover_;
  const std::shared_ptr<CgroupNode> parent_;
  const std::string name_;  // Empty for a call.
  const ResourceLimits limits_;
  std::map<fs::path, OwnedCgroup> cgroups_;
  std::map<std::string, std::weak_ptr<CgroupNode>> groups_;
};

namespace {

// A call's groups, outermost first, and then the call.
using CgroupChain = std::vector<std::shared_ptr<CgroupNode>>;

std::vector<std::string> ControllersOf(const CgroupChain& chain) {
  std::vector<std::string> all;
  for (const auto& node : chain) {
    for (std::string& controller : NeededControllers(node->limits())) {
      if (!Contains(all, controller)) all.push_back(std::move(controller));
    }
  }
  return all;
}

class CallCgroup final : public Cgroup {
 public:
  CallCgroup(boost::asio::io_context& io, CgroupChain chain, std::vector<std::string> wrapper)
      : chain_(std::move(chain)), wrapper_(std::move(wrapper)), alarm_(io) {}
  // The call first, so that each cgroup is empty when its turn comes.
  ~CallCgroup() override {
    while (!chain_.empty()) chain_.pop_back();
  }

  Status AddBeneath(const CgroupPlace& home) {
    const fs::path hierarchy = ParentForCalls(home);
    CgroupPlace place = home;
    for (const auto& node : chain_) {
      place = TRY(node->PlaceIn(hierarchy, place));
      if (Contains(place.controllers, "memory")) {
        memory_limits_.push_back({place, node->name(), MemoryLimitHits(place)});
      }
    }
    entries_.push_back(TRY(chain_.back()->in(hierarchy).OpenEntry(home.version)));
    return {};
  }

  std::vector<int> Entries() const override {
    std::vector<int> entries;
    std::ranges::transform(entries_, std::back_inserter(entries), &Fd::get);
    return entries;
  }

  std::vector<std::string> Wrapper() const override { return wrapper_; }

  // The kernel kills one process, and the rest may then wait for it until their time is up. Reading
  // the count now and then is the one way to learn of it that both cgroup versions share.
  void Watch(std::function<void()> on_out_of_memory) override {
    if (memory_limits_.empty()) return;
    alarm_.Set(milliseconds(200), [this, callback = std::move(on_out_of_memory)] {
      if (OutOfMemory()) return callback();
      Watch(callback);
    });
  }

  bool OutOfMemory() override {
    if (out_of_memory_ || memory_limits_.empty()) return out_of_memory_;
    out_of_memory_ = SawOutOfMemory(memory_limits_.back().place);
    // The kernel does not say whose limit it was, so it is the innermost that was reached last.
    for (MemoryLimit& limit : memory_limits_) {
      const std::int64_t hits = MemoryLimitHits(limit.place);
      if (std::exchange(limit.hits, hits) != hits) exhausted_ = limit.group;
    }
    return out_of_memory_;
  }

  std::string ExhaustedGroup() const override { return exhausted_; }

 private:
  struct MemoryLimit {
    CgroupPlace place;
    std::string group;
    std::int64_t hits = 0;  // At the last look.
  };

  CgroupChain chain_;
  std::vector<std::string> wrapper_;
  std::vector<Fd> entries_;
  std::vector<MemoryLimit> memory_limits_;  // From the outermost in to the call's own.
  Alarm alarm_;
  std::string exhausted_;
  bool out_of_memory_ = false;
};

}  // namespace

class Limiter::Impl {
 public:
  Impl(boost::asio::io_context& io, const ResourceLimits& limits)
      : io_(io), limits_(WithinKernelRange(limits)), remover_(io) {
    if (!NeededControllers(limits).empty()) RemoveAbandoned();
  }

  Result<std::unique_ptr<Cgroup>> Make(const std::vector<LimitGroup>& groups) {
    CgroupChain chain;
    chain.reserve(groups.size() + 1);
    for (const LimitGroup& group : groups) {
      chain.push_back((chain.empty() ? root_ : chain.back())->Group(group));
    }
    chain.push_back(std::make_shared<CgroupNode>(remover_, nullptr, "", limits_));
    const auto controllers = ControllersOf(chain);
    if (controllers.empty()) return nullptr;
    RemoveAbandoned();
    std::vector<CgroupPlace> homes = TRY(CgroupsOf("self", controllers));
    TRY(HoldScopeIfNeeded(homes));
    mechanism_ = homes.front().version == CgroupVersion::kV1 ? "cgroup v1" : "cgroup v2";
    std::vector<std::string> wrapper;
    if (scope_) {
      homes.front().path = scope_->path();
      wrapper = scope_->wrapper();
      mechanism_ = "a systemd scope";
    }
    auto cgroup = std::make_unique<CallCgroup>(io_, std::move(chain), std::move(wrapper));
    for (const CgroupPlace& home : homes) TRY(cgroup->AddBeneath(home));
    return cgroup;
  }

  std::string_view mechanism() const { return mechanism_; }

 private:
  // Under systemd, what is written to a cgroup that it did not hand over may be undone.
  Status HoldScopeIfNeeded(const std::vector<CgroupPlace>& own) {
    if (scope_ && scope_->IsHeld()) return {};
    scope_.reset();
    if (own.size() != 1 || own[0].version != CgroupVersion::kV2 || IsDelegated(own[0].path)) {
      return {};
    }
    if (const auto manager = FindServiceManager()) {
      scope_ = TRY(SystemdScope::Start(*manager, own[0]));
    }
    return {};
  }

  void RemoveAbandoned() {
    if (std::exchange(swept_, true)) return;
    // Each on its own: the dead engine may have had other limits, and one may not be mounted.
    for (const char* controller : {"memory", "pids", "cpu"}) {
      const auto own = CgroupsOf("self", {controller});
      if (!own) continue;
      for (OwnedCgroup& left : OwnedCgroup::Abandoned(ParentForCalls(own->front()))) {
        remover_.Add(std::move(left));
      }
    }
  }

  boost::asio::io_context& io_;
  ResourceLimits limits_;
  std::optional<SystemdScope> scope_;
  std::string_view mechanism_;
  CgroupRemover remover_;
  // Stands for the engine's own cgroups.
  const std::shared_ptr<CgroupNode> root_ =
      std::make_shared<CgroupNode>(remover_, nullptr, "", ResourceLimits());
  bool swept_ = false;
};

Limiter::Limiter(boost::asio::io_context& io, const ResourceLimits& limits)
    : impl_(std::make_unique<Impl>(io, limits)) {}

Limiter::~Limiter() = default;

Result<std::unique_ptr<Cgroup>> Limiter::Make(const std::vector<LimitGroup>& groups) {
  return impl_->Make(groups).map_error(
      [&](const Error& cause) { return CannotLimit(cause, !groups.empty()); });
}

std::string_view Limiter::mechanism() const { return impl_->mechanism(); }

}  // namespace paddock
