#include "sandbox/src/dispatch/dispatcher.h"

#include <fcntl.h>

#include <future>

#include "events/src/base/fail.h"
#include "sandbox/src/dispatch/run.h"

namespace paddock {

class Process::Impl {
 public:
  Impl(Executor post, std::weak_ptr<Run> run) : post_(std::move(post)), run_(std::move(run)) {}
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() { Tell(&Run::Cancel); }

  void Tell(std::function<void(Run&)> order) const {
    if (run_.expired()) return;
    post_([weak = run_, order = std::move(order)] {
      if (const auto run = weak.lock()) order(*run);
    });
  }

 private:
  Executor post_;
  std::weak_ptr<Run> run_;
};

Process::Process() = default;
Process::Process(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}
Process::Process(Process&& other) noexcept = default;
Process& Process::operator=(Process&& other) noexcept = default;
Process::~Process() = default;

void Process::Release() const {
  if (impl_) impl_->Tell([](Run& run) { run.Release(nullptr); });
}

void Process::Release(int journal) const {
  auto copy = std::make_shared<const Fd>(::fcntl(journal, F_DUPFD_CLOEXEC, 0));
  if (impl_) impl_->Tell([copy = std::move(copy)](Run& run) { run.Release(copy); });
}

void Process::Cancel() const {
  if (impl_) impl_->Tell(&Run::Cancel);
}

void Process::RevokeCredential(const std::string& name) const {
  if (impl_) impl_->Tell([name](Run& run) { run.RevokeCredential(name); });
}

void Process::Inspect(std::function<void(SandboxFacts)> done) const {
  if (impl_) impl_->Tell([done = std::move(done)](Run& run) { run.Inspect(done); });
}

namespace {

// Calls `start` with a callback, and waits for the result that is passed to that.
template <typename T, typename Starter>
Result<T> AwaitResult(Starter start) {
  const auto promise = std::make_shared<std::promise<Result<T>>>();
  std::future<Result<T>> future = promise->get_future();
  start([promise](Result<T> result) { promise->set_value(std::move(result)); });
  return future.get();
}

// Copies of the descriptors, above the numbers that they are to take in the child.
Result<std::vector<Fd>> CopyDescriptors(const LauncherInputs& inputs) {
  const int lowest = Confined::kFirstDescriptor + static_cast<int>(inputs.descriptors.size());
  std::vector<Fd> copies;
  for (const int fd : inputs.descriptors) {
    // Anything will do for an unused slot.
    if (!copies.emplace_back(::fcntl(fd < 0 ? inputs.plan.get() : fd, F_DUPFD_CLOEXEC, lowest))) {
      return FailErrno(Code::kSpawnFailed, "cannot copy a descriptor");
    }
  }
  return copies;
}

}  // namespace

Dispatcher::Dispatcher(SandboxOptions options, Machine machine)
    : facilities_(loop_, std::move(options), std::move(machine)) {}

Dispatcher::~Dispatcher() {
  loop_.Post([this] {
    closing_ = true;
    for (const auto& run : std::set(runs_)) run->Cancel();
    StopIfIdle();
  });
  loop_.Join();
}

// As a task of its own, so that a command which an observer has just started gets its on_end too.
void Dispatcher::StopIfIdle() {
  loop_.Post([this] {
    if (runs_.empty()) loop_.Stop();
  });
}

Process Dispatcher::Start(Command command, Confinement confinement, ProcessObserver observer) {
  const auto refuse = [&](tl::unexpected<Error> error) {
    loop_.Post([on_end = std::move(observer.on_end), error = std::move(error)] {
      if (on_end) on_end(error);
    });
    return Process();
  };
  if (command.argv.empty()) return refuse(Fail(Code::kSpawnFailed, "the command has no program"));
  Fd input;
  if (command.input_fd >= 0) {
    input.Reset(::fcntl(command.input_fd, F_DUPFD_CLOEXEC, 0));
    if (!input) return refuse(FailErrno(Code::kSpawnFailed, "cannot use the standard input"));
  }
  if (command.deadline_fd >= 0) {
    auto timer = std::make_shared<const Fd>(::fcntl(command.deadline_fd, F_DUPFD_CLOEXEC, 0));
    if (!*timer) return refuse(FailErrno(Code::kSpawnFailed, "cannot use the deadline"));
    command.deadline_fd = timer->get();
    // Any of the launchers that it goes through needs it, so it stays open until the end.
    observer.on_end = [timer, on_end = std::move(observer.on_end)](Result<Execution> result) {
      if (on_end) on_end(std::move(result));
    };
  }
  return Submit(std::move(command), std::move(input), std::move(confinement), std::move(observer));
}

Process Dispatcher::Submit(Command command, Fd input, Confinement confinement,
                           ProcessObserver observer) {
  const auto own = std::make_shared<std::weak_ptr<Run>>();
  observer.on_end = [this, own, on_end = std::move(observer.on_end)](Result<Execution> result) {
    runs_.erase(own->lock());
    if (on_end) on_end(std::move(result));
    if (closing_) StopIfIdle();
  };
  auto run =
      std::make_shared<Run>(facilities_, std::move(command), std::move(input), std::move(observer));
  *own = run;
  Process process(std::make_shared<Process::Impl>(loop_.executor(), run));
  loop_.Post([this, run = std::move(run), confinement = std::move(confinement)]() mutable {
    runs_.insert(run);
    closing_ ? run->Cancel() : run->Begin(std::move(confinement));
  });
  return process;
}

Result<Execution> Dispatcher::Execute(Command command, Confinement confinement) {
  Process process;
  return AwaitResult<Execution>([&](const auto& done) {
    process = Start(std::move(command), std::move(confinement), {.on_end = done});
    process.Release();
  });
}

Process Dispatcher::StartRehearsal(const fs::path& workdir, Confinement confinement,
                                   std::function<void(Result<Execution>)> on_end) {
  Process process =
      Submit({.workdir = workdir}, Fd(), std::move(confinement), {.on_end = std::move(on_end)});
  process.Release();
  return process;
}

Result<Execution> Dispatcher::Rehearse(const fs::path& workdir, Confinement confinement) {
  Process process;
  return AwaitResult<Execution>(
      [&](const auto& done) { process = StartRehearsal(workdir, std::move(confinement), done); });
}

Result<Confined> Dispatcher::Confine(std::vector<std::string> argv, Confinement confinement,
                                     const fs::path& workdir) {
  if (argv.empty()) return Fail(Code::kSpawnFailed, "the command has no program");
  const Execution rehearsal = TRY(Rehearse(workdir, confinement));
  return AwaitResult<Confined>([&](const auto& done) {
    loop_.Post([&, done] {
      const auto ticket = std::make_shared<Offload::Ticket>();
      *ticket = facilities_.Provision(std::move(argv), workdir, std::move(confinement),
                                      [&, done, ticket](Result<Provisioned> provisioned) {
                                        ticket->reset();  // It has kept itself until now.
                                        if (!provisioned)
                                          return done(tl::unexpected(provisioned.error()));
                                        done(Lend(*std::move(provisioned), rehearsal.sandbox));
                                      });
    });
  });
}

Result<Confined> Dispatcher::Lend(Provisioned provisioned, const SandboxFacts& rehearsed) {
  provisioned.call.copy_launcher =
      std::ranges::any_of(facilities_.chain, &Candidate::copy_launcher);
  Recipe recipe = TRY(Compose(rehearsed.backend, provisioned.call, options(), machine()));
  const auto had = [&](Gap gap) { return Contains(rehearsed.gaps, Name(gap)); };
  launcher::Plan& plan = recipe.plan;
  plan.attached = true;
  plan.witness = false;
  plan.listen = had(Gap::kSharedPorts) ||
                (plan.barrier == launcher::Barrier::kLandlock && !had(Gap::kMetadata));
  LauncherInputs inputs = TRY(facilities_.MakeInputs(recipe, NamespacesOf(provisioned.network)));
  TRY(Seal(inputs.exec_args, launcher::Encoded(recipe.exec_args)));
  auto copies = std::make_shared<std::vector<Fd>>(TRY(CopyDescriptors(inputs)));

  Confined confined = recipe.confined;
  confined.argv = std::move(inputs.argv);
  confined.sandbox = recipe.Facts((plan.listen ? launcher::kListener : 0) |
                                  (had(Gap::kIpc) ? 0 : launcher::kIpcNamespace));
  confined.failure_rules.push_back({.exit_codes = {launcher::kFailureExitCode},
                                    .fatal_signatures = {Cat(launcher::kFailurePrefix)}});
  if (rehearsed.backend == Backend::kBwrap) {
    confined.failure_rules.push_back({.exit_codes = {1}, .fatal_signatures = {"bwrap: "}});
  }
  for (const Fd& copy : *copies) confined.descriptors.push_back(copy.get());

  const auto loan = loans_.insert(
      loans_.end(), {std::move(provisioned.network), std::move(inputs.cgroup),
                     std::move(inputs.channel.ours), std::move(provisioned.call.tmpdir)});
  confined.lifetime.reset(copies.get(),
                          [this, copies, loan, post = loop_.executor()](void* /*fds*/) {
                            copies->clear();
                            post([this, loan] { loans_.erase(loan); });
                          });
  return confined;
}

}  // namespace paddock
