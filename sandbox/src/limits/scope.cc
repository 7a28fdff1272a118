#include "sandbox/src/limits/scope.h"

#include <fcntl.h>
#include <poll.h>

#include "events/src/base/crypto.h"
#include "events/src/base/fail.h"
#include "sandbox/src/limits/cgroupfs.h"
#include "sandbox/src/spawn/programs.h"

namespace paddock {
namespace {

constexpr int kScopeStartLimitMs = 30'000;

// Runs the arguments that follow it in a new scope.
std::vector<std::string> InNewScope(const ServiceManager& manager,
                                    const std::vector<std::string>& options) {
  std::vector<std::string> argv = {manager.systemd_run};
  if (!manager.runtime_directory.empty()) {
    argv = {"/usr/bin/env", Cat("XDG_RUNTIME_DIR=", manager.runtime_directory), manager.systemd_run,
            "--user"};
  }
  argv.insert(argv.end(), {"--scope", "--quiet", "--collect", "--no-ask-password"});
  argv.insert(argv.end(), options.begin(), options.end());
  argv.emplace_back("--");
  return argv;
}

bool BecomesReadable(const Fd& fd, int within_ms) {
  pollfd source{.fd = fd.get(), .events = POLLIN};
  return TEMP_FAILURE_RETRY(::poll(&source, 1, within_ms)) > 0;
}

bool MayMoveBetween(const fs::path& from, const fs::path& to) {
  fs::path above = from;
  while (!IsWithin(to, above)) above = above.parent_path();
  return ::faccessat(AT_FDCWD, (above / "cgroup.procs").c_str(), W_OK, AT_EACCESS) == 0;
}

}  // namespace

std::optional<ServiceManager> FindServiceManager() {
  const bool root = ::geteuid() == 0;
  const fs::path runtime = root ? "/run" : Cat("/run/user/", ::geteuid());
  if (::access((runtime / "systemd/private").c_str(), W_OK) != 0) return {};
  const auto program = FindProgram("systemd-run");
  if (!program) return {};
  return ServiceManager{*program, root ? fs::path() : runtime};
}

Result<SystemdScope> SystemdScope::Start(const ServiceManager& manager, const CgroupPlace& own) {
  const std::string unit = Cat("paddock-", RandomHex(8), ".scope");
  FdPair channel = TRY(MakeChannel());
  const int theirs = channel.theirs.get();
  SpawnRequest request{
      .argv = InNewScope(manager, {Cat("--unit=", unit), "--description=Paddock's commands",
                                   "--property=Delegate=yes", "--property=TasksMax=infinity"}),
      .descriptors = {theirs, theirs, theirs}};
  request.argv.insert(request.argv.end(), {"/bin/sh", "-c", "echo; read -r line"});
  SystemdScope scope;
  scope.shell_ = TRY(Spawn(request));
  scope.lifeline_ = std::move(channel.ours);
  channel.theirs.Reset();

  if (!BecomesReadable(scope.lifeline_, kScopeStartLimitMs)) {
    return Fail(Code::kSandboxUnavailable, "systemd-run gave no answer");
  }
  std::string said(512, '\0');
  said.resize(std::max<ssize_t>(::read(scope.lifeline_.get(), said.data(), said.size()), 0));
  if (said != "\n") return Fail(Code::kSandboxUnavailable, "systemd-run failed: ", Trim(said));

  scope.path_ = TRY(CgroupsOf(Cat(scope.shell_.pid()), own.controllers)).front().path;
  if (scope.path_.filename() != unit) {
    return Fail(Code::kSandboxUnavailable, "systemd-run did not start ", unit);
  }
  if (!MayMoveBetween(own.path, scope.path_)) {
    scope.wrapper_ = InNewScope(manager, {"--description=Paddock's launcher"});
  }
  return scope;
}

bool SystemdScope::IsHeld() const { return !BecomesReadable(lifeline_, 0); }

}  // namespace paddock
