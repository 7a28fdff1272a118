#include "sandbox/src/dispatch/launch.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "events/src/base/fail.h"
#include "sandbox/src/dispatch/denials.h"

namespace paddock {
namespace {

using launcher::Notice;
using launcher::Order;

constexpr std::chrono::seconds kSetUpLimit{30};
constexpr std::chrono::milliseconds kLongestTimeout = std::chrono::years(100);  // Clocks overflow.
constexpr std::chrono::seconds kTermGrace{2};
constexpr std::chrono::seconds kKillLimit{8};  // The launcher itself gives up within 6.

// Then no policy would have let a change through. Under bwrap the launcher cannot tell, since it
// sees only the sandbox's own read-only mounts.
bool IsMountedReadOnly(const fs::path& path) {
  const auto error_at = [](const fs::path& place) {
    return ::faccessat(AT_FDCWD, place.c_str(), W_OK, AT_EACCESS | AT_SYMLINK_NOFOLLOW) == 0
               ? 0
               : errno;
  };
  const int error = error_at(path);
  return (error == ENOENT ? error_at(path.parent_path()) : error) == EROFS;
}

std::vector<Denial> OwedToThePolicy(std::vector<Denial> denials) {
  std::erase_if(denials,
                [](const Denial& one) { return !one.path.empty() && IsMountedReadOnly(one.path); });
  return denials;
}

}  // namespace

Result<std::shared_ptr<Launch>> Launch::Start(Facilities& facilities, Launcher launcher,
                                              Recipe recipe, const Command& command,
                                              ProcessObserver observer,
                                              std::function<void(Outcome)> on_end) {
  TRY(Seal(launcher.exec_args, launcher::Encoded(recipe.exec_args)));
  auto output = TRY(OutputReader::Make(
      facilities.loop, std::move(launcher.stdout_pipe), std::move(launcher.stderr_pipe),
      Capture(command.output_chars, recipe.plan.scratch), observer));
  auto launch = std::make_shared<Launch>(facilities, std::move(recipe), std::move(launcher.child),
                                         std::move(launcher.channel));
  if (command.deadline_fd >= 0) launch->Send(Order::kDeadline, command.deadline_fd);
  launch->Send(Order::kPrepare);
  launch->cgroup_ = std::move(launcher.cgroup);
  launch->output_ = std::move(output);
  launch->timeout_ = command.timeout;
  launch->on_start_ = std::move(observer.on_start);
  launch->on_end_ = std::move(on_end);
  return launch;
}

Launch::Launch(Facilities& facilities, Recipe recipe, Child child, Fd channel)
    : facilities_(facilities),
      recipe_(std::move(recipe)),
      child_(std::move(child)),
      channel_(facilities.loop.io(), std::move(channel)),
      alarm_(facilities.loop.io()) {
  execution_.sandbox = recipe_.confined.sandbox;
  AwaitReports();
  alarm_.Set(kSetUpLimit, [this] {
    Abort({Code::kSandboxUnavailable, Cat("no answer in ", kSetUpLimit.count(), " s")}, false);
  });
}

Launch::~Launch() {
  // A launcher that ends by itself must live to collect its tree.
  if (!execution_.all_dead && !leaves_by_itself_) child_.Kill();
  facilities_.reaper.Add(std::move(child_));
}

void Launch::Release(std::shared_ptr<const Fd> journal) {
  released_ = true;
  journal_ = std::move(journal);
  BeginIfDue();
}

void Launch::Inspect(std::function<void(SandboxFacts)> done) {
  const auto self = shared_from_this();
  // The witness reports a denial before the command learns of it, and so before it can print that.
  if (phase_ == Phase::kRunning) ReadReports();
  if (phase_ != Phase::kRunning) return;
  if (denials_.empty()) return done(FactsWith({}));
  const auto ticket = inspections_.emplace(inspections_.end());
  *ticket = facilities_.disk.Run([all = denials_] { return OwedToThePolicy(all); },
                                 [this, ticket, done = std::move(done)](std::vector<Denial> owed) {
                                   done(FactsWith(std::move(owed)));
                                   inspections_.erase(ticket);
                                 });
}

void Launch::AwaitReports() {
  channel_.WhenReadable([this] {
    const auto self = shared_from_this();
    ReadReports();
    if (phase_ != Phase::kOver) AwaitReports();
  });
}

void Launch::ReadReports() {
  std::array<char, 16384> buffer;
  while (phase_ != Phase::kOver) {
    const ssize_t size = ::recv(channel_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (size < 0 && errno == EAGAIN) return;
    // The launcher left an order unread. Its last reports are still to come.
    if (size < 0 && errno == ECONNRESET) continue;
    if (size <= 0) return Lost();
    std::string_view bytes(buffer.data(), size);
    if (Notice report; launcher::Decode(bytes, report)) Handle(report);
  }
}

void Launch::Handle(const Notice& report) {
  switch (report.kind) {
    case Notice::Kind::kFailed: {
      leaves_by_itself_ = true;
      auto code = static_cast<Code>(report.value);
      // The launcher was in the working directory already, so it is the runner that would not run.
      const bool has_runner = !recipe_.confined.failure_rules.empty();
      if (has_runner && phase_ == Phase::kOrdered) code = Code::kSandboxUnavailable;
      return Abort({code, report.text}, code == Code::kSandboxUnavailable);
    }
    case Notice::Kind::kReady:
      phase_ = Phase::kReady;
      alarm_.Cancel();
      return BeginIfDue();
    case Notice::Kind::kBegan:
      return Began(report.value);
    case Notice::Kind::kDenied: {
      const auto op = static_cast<Op>(report.value);
      if (op == Op::kConnect) {
        denials_.push_back({.op = op, .host = report.text});
      } else {
        denials_.push_back({.op = op, .path = report.text});
      }
      return;
    }
    case Notice::Kind::kDeniedDirectory:
      denied_directories_.emplace_back(report.text);
      return;
    case Notice::Kind::kChanged:
      changed_paths_.emplace_back(report.text);
      return;
    case Notice::Kind::kDenialsCut:
      denials_cut_ = true;
      return;
    case Notice::Kind::kChangesCut:
      changed_paths_cut_ = true;
      return;
    case Notice::Kind::kMovedDirectory:
      moved_directory_ = true;
      return;
    case Notice::Kind::kUncovered: {
      const bool hidden = static_cast<Access>(report.value) == Access::kHidden;
      recipe_.gaps.push_back(hidden ? Gap::kHiddenPaths : Gap::kProtectedPaths);
      return SetGaps(execution_.sandbox, recipe_.gaps, recipe_.plan, assets_);
    }
    case Notice::Kind::kLeftBehind:
      execution_.left_behind.push_back(report.text);
      return;
    case Notice::Kind::kDeadlinePassed:
      stopped_ = Ending::kCancelled;
      execution_.deadline_passed = true;
      return;
    case Notice::Kind::kEnded:
    case Notice::Kind::kGaveUp:
      return End(report.value, report.kind == Notice::Kind::kEnded);
  }
}

void Launch::Send(Order order, int attached) const {
  iovec part{&order, sizeof order};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof attached)> control{};
  msghdr message{.msg_iov = &part, .msg_iovlen = 1};
  if (attached >= 0) {
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    cmsghdr* const rights = CMSG_FIRSTHDR(&message);
    rights->cmsg_len = CMSG_LEN(sizeof attached);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), &attached, sizeof attached);
  }
  const bool sent = ::sendmsg(channel_.get(), &message, MSG_NOSIGNAL | MSG_DONTWAIT) >= 0;
  // The journal then gets no record, and so shows that it is not complete.
  if (!sent && attached >= 0) Send(order);
}

void Launch::BeginIfDue() {
  if (phase_ != Phase::kReady || !released_) return;
  if (cgroup_) {
    cgroup_->Watch([weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->Stop(Ending::kOutOfMemory);
    });
  }
  phase_ = Phase::kOrdered;
  began_ = std::chrono::steady_clock::now();
  Send(Order::kBegin, journal_ ? journal_->get() : -1);
  if (timeout_) alarm_.Set(std::min(*timeout_, kLongestTimeout), [this] { TimeOut(); });
}

void Launch::Began(int assets) {
  phase_ = Phase::kRunning;
  assets_ = assets;
  execution_.sandbox = recipe_.Facts(assets);

  if (on_start_) on_start_(execution_.sandbox);
  output_->Start();
}

void Launch::TimeOut() {
  if (phase_ == Phase::kOver) return output_->Hurry();
  stopped_ = Ending::kTimedOut;
  Send(Order::kTerminate);
  alarm_.Set(kTermGrace, [this] { Stop(Ending::kTimedOut); });
}

void Launch::Stop(Ending why) {
  const auto self = shared_from_this();
  if (phase_ < Phase::kOrdered) {
    leaves_by_itself_ = std::exchange(phase_, Phase::kOver) == Phase::kReady;
    return std::exchange(on_end_,
                         nullptr)({Execution{.sandbox = execution_.sandbox, .all_dead = true}});
  }
  if (phase_ == Phase::kOver) return output_->Hurry();
  if (std::exchange(killing_, true)) return;
  stopped_ = stopped_.value_or(why);
  // A timeout has had its grace, and a command that is out of memory could not use one.
  Send(why == Ending::kCancelled ? Order::kStop : Order::kKill);
  alarm_.Set(kKillLimit, [this] { End(SIGKILL, false); });
}

void Launch::Lost() {
  // A command under full access can kill its launcher before that has reported the beginning.
  if (phase_ == Phase::kOrdered) Began(0);
  const bool filtered = child_.DiedOfFilter();
  if (phase_ == Phase::kRunning) {
    if (filtered)
      facilities_.Log(Severity::kWarning, Cat("a launcher was ", launcher::kKilledByFilter));
    return End(SIGKILL, false);
  }
  if (filtered) return Abort({Code::kSandboxUnavailable, Cat(launcher::kKilledByFilter)}, true);
  // All that bwrap says, it says before it closes the channel.
  output_->Mute();
  output_->Drain([] {});
  output_->capture().Finish(execution_);
  const std::string_view said = Trim(execution_.stderr_text);
  Abort({Code::kSandboxUnavailable,
         said.empty() ? "it ended without a word, before the command began" : std::string(said)},
        true);
}

void Launch::Abort(Error error, bool backend_failed) {
  const auto self = shared_from_this();
  const bool unordered = std::exchange(phase_, Phase::kOver) < Phase::kOrdered;
  alarm_.Cancel();
  std::exchange(on_end_, nullptr)({tl::unexpected(std::move(error)), backend_failed, unordered});
}

void Launch::End(int wait_status, bool all_dead) {
  const auto self = shared_from_this();
  phase_ = Phase::kOver;
  const auto elapsed = std::chrono::steady_clock::now() - began_;
  execution_.duration_ms = std::chrono::duration_cast<std::chrono::milliseconds>(elapsed).count();
  execution_.all_dead = all_dead;
  if (WIFEXITED(wait_status)) execution_.exit_code = WEXITSTATUS(wait_status);
  if (WIFSIGNALED(wait_status)) execution_.signal = WTERMSIG(wait_status);
  execution_.ending = stopped_.value_or(execution_.signal ? Ending::kSignalled : Ending::kExited);
  if (cgroup_ && cgroup_->OutOfMemory()) {
    execution_.ending = Ending::kOutOfMemory;
    execution_.exhausted_group = cgroup_->ExhaustedGroup();
  }
  if (!all_dead) facilities_.Log(Severity::kWarning, "a command's processes may have outlived it");
  if (killing_) {
    alarm_.Cancel();
    output_->Hurry();
  }
  output_->Drain([this] {
    if (denials_.empty()) return Conclude({});
    sifting_ = facilities_.disk.Run([all = denials_] { return OwedToThePolicy(all); },
                                    std::bind_front(&Launch::Conclude, this));
  });
}

void Launch::Conclude(std::vector<Denial> denials) {
  const auto self = shared_from_this();
  denials_ = std::move(denials);
  std::exchange(on_end_, nullptr)({Judge()});
}

SandboxFacts Launch::FactsWith(std::vector<Denial> denials) const {
  SandboxFacts facts = execution_.sandbox;
  facts.denials_cut = denials_cut_;
  facts.moved_directory = moved_directory_;
  for (Denial& denial : denials) AddDenial(facts, std::move(denial));
  for (const fs::path& path : denied_directories_) {
    if (Contains(facts.denials, Denial{Op::kCreate, path}))
      facts.denied_directories.push_back(path);
  }
  return facts;
}

Result<Execution> Launch::Judge() {
  output_->capture().Finish(execution_);
  SandboxFacts& facts = execution_.sandbox;
  facts = FactsWith(std::move(denials_));
  if (facts.evidence == Evidence::kSyscall) {
    execution_.changed_paths = std::move(changed_paths_);
    // A launcher that was lost never sent its list, and a survivor may add to it.
    execution_.changed_paths_cut = changed_paths_cut_ || !execution_.all_dead;
  }
  if (facts.evidence != Evidence::kStderr) return execution_;
  const Confined& rules = recipe_.confined;
  if (execution_.ending == Ending::kExited) {
    if (auto line = rules.RunnerFailure(execution_.exit_code.value_or(0), execution_.stderr_text)) {
      return Fail(Code::kSandboxUnavailable, *line);
    }
  }
  facts.denied = rules.Denied(execution_.exit_code.value_or(1), execution_.stderr_text);
  return execution_;
}

}  // namespace paddock
