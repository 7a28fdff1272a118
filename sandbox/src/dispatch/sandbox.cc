#include <set>

#include <paddock/sandbox.h>

#include "events/src/base/fail.h"
#include "sandbox/src/dispatch/diagnose.h"
#include "sandbox/src/dispatch/dispatcher.h"

namespace paddock {
namespace {

Status CheckRunnerOptions(const SandboxOptions& options) {
  const bool listed = Contains(options.backends, Backend::kRunnerCommand);
  if (listed == options.runner_command.empty()) {
    return Fail(Code::kInvalidConfig,
                listed ? "the backend runner_command needs sandbox.runner_command"
                       : "sandbox.runner_command is set, but sandbox.backends leaves it out");
  }
  if (listed == options.runner_failure_signatures.empty()) {
    return Fail(Code::kInvalidConfig,
                "sandbox.runner_command and sandbox.runner_failure_signatures go together");
  }
  for (const std::string& signature : options.runner_failure_signatures) {
    if (Trim(signature).empty() || signature.find_first_of("\r\n") != std::string::npos) {
      return Fail(Code::kInvalidConfig,
                  "each of sandbox.runner_failure_signatures must be one line that is not blank");
    }
  }
  return {};
}

Status CheckSandboxOptions(const SandboxOptions& options) {
  const std::vector<Backend>& backends = options.backends;
  if (std::set(backends.begin(), backends.end()).size() != backends.size()) {
    return Fail(Code::kInvalidConfig, "sandbox.backends names a backend twice");
  }
  if (Contains(backends, Backend::kNone) && backends.size() > 1) {
    return Fail(Code::kInvalidConfig,
                "\"none\" is never a fallback: it must stand alone in sandbox.backends");
  }
  if (options.limits.open_files < 1) {
    return Fail(Code::kInvalidConfig, "limits.open_files must be positive");
  }
  for (const auto& [name, value] : options.env_set) {
    if (name.empty() || name.find('=') != std::string::npos || Contains(name + value, '\0')) {
      return Fail(Code::kInvalidConfig, "env.set cannot set \"", name,
                  "\": a name is not empty and has no \"=\", and nothing holds a NUL byte");
    }
  }
  if (!options.upstream.value_or("").empty()) TRY(ParseUpstream(*options.upstream));
  if (options.no_proxy) {
    for (const std::string& entry : *options.no_proxy) TRY(CheckNoProxyEntry(entry));
  }
  return CheckRunnerOptions(options);
}

}  // namespace

std::vector<Backend> SandboxOptions::DefaultBackends() {
#if defined(__linux__)
  return {Backend::kBwrap, Backend::kLandlock};
#elif defined(__APPLE__)
  return {Backend::kSeatbelt};
#else
  return {};
#endif
}

class Sandbox::Impl : public Dispatcher {
 public:
  using Dispatcher::Dispatcher;
};

Result<Sandbox> Sandbox::Create(SandboxOptions options) {
  if (!options.runner_command.empty() && options.backends == SandboxOptions::DefaultBackends()) {
    options.backends = {Backend::kRunnerCommand};
  }
  TRY(CheckSandboxOptions(options));
  try {
    return Sandbox(std::make_unique<Impl>(std::move(options), Machine::Detect()));
  } catch (const std::exception& error) {
    return Fail(Code::kSandboxUnavailable, "cannot start the sandbox's thread: ", error.what());
  }
}

Sandbox::Sandbox(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Sandbox::Sandbox(Sandbox&& other) noexcept = default;
Sandbox& Sandbox::operator=(Sandbox&& other) noexcept = default;
Sandbox::~Sandbox() = default;

Process Sandbox::Start(Command command, Confinement confinement, ProcessObserver observer) const {
  return impl_->Start(std::move(command), std::move(confinement), std::move(observer));
}

Result<Execution> Sandbox::Run(Command command, Confinement confinement) const {
  return impl_->Execute(std::move(command), std::move(confinement));
}

Process Sandbox::Rehearse(const fs::path& workdir, Confinement confinement,
                          std::function<void(Status)> done) const {
  return impl_->StartRehearsal(workdir, std::move(confinement),
                               [done = std::move(done)](const Result<Execution>& ended) {
                                 done(ended.map([](const Execution&) {}));
                               });
}

Result<Confined> Sandbox::Confine(std::vector<std::string> argv, Confinement confinement,
                                  const std::filesystem::path& workdir) const {
  return impl_->Confine(std::move(argv), std::move(confinement), workdir);
}

Diagnosis Sandbox::Diagnose() const { return DiagnoseMachine(impl_->options(), impl_->machine()); }

}  // namespace paddock
