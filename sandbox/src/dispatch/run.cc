#include "sandbox/src/dispatch/run.h"

#include "events/src/base/fail.h"
#include "sandbox/src/dispatch/denials.h"

namespace paddock {

Run::Run(Facilities& facilities, Command command, Fd input, ProcessObserver observer)
    : facilities_(facilities),
      command_(std::move(command)),
      input_(std::move(input)),
      observer_(std::move(observer)) {
  command_.input_fd = input_.get();
}

void Run::Begin(Confinement confinement) {
  const bool full = confinement.mode == Mode::kDangerFullAccess;
  facts_ = {.mode = confinement.mode, .network = full ? Network::kHost : confinement.network};
  for (const CredentialBinding& binding : confinement.credentials)
    credentials_.push_back(binding.name);
  // A revocation may come before there is a proxy to tell.
  const auto lookup = [this](std::string name, std::stop_token stop, CredentialReply reply) {
    if (!Contains(credentials_, name)) return reply(Fail(Code::kNotFound, "it has been revoked"));
    if (!command_.credentials) return reply(Fail(Code::kNotFound, "nothing gives it a value"));
    command_.credentials(std::move(name), std::move(stop), std::move(reply));
  };
  provisioning_ = facilities_.Provision(
      std::move(command_.argv), command_.workdir, std::move(confinement),
      [weak = weak_from_this()](Result<Provisioned> provisioned) {
        const auto self = weak.lock();
        if (!self || self->finished_) return;
        if (!provisioned) return self->Finish(tl::unexpected(provisioned.error()));
        self->provisioned_ = *std::move(provisioned);
        self->TryNext();
      },
      lookup);
}

void Run::Release(std::shared_ptr<const Fd> journal) {
  released_ = true;
  journal_ = std::move(journal);
  if (launch_) launch_->Release(journal_);
}

void Run::Cancel() {
  cancelled_ = true;
  credentials_.clear();
  if (provisioned_ && provisioned_->network) provisioned_->network->WithdrawCredentials();
  if (launch_) return launch_->Cancel();
  Finish(Execution{.sandbox = facts_, .all_dead = true});
}

void Run::RevokeCredential(const std::string& name) {
  std::erase(credentials_, name);
  if (provisioned_ && provisioned_->network) provisioned_->network->RevokeCredential(name);
}

void Run::Inspect(std::function<void(SandboxFacts)> done) {
  if (!launch_) return;
  launch_->Inspect([this, done = std::move(done)](SandboxFacts facts) {
    AddProxyDenials(facts);
    done(std::move(facts));
  });
}

void Run::AddProxyDenials(SandboxFacts& facts) const {
  if (!provisioned_->network) return;
  for (Denial& denial : provisioned_->network->Denials()) AddDenial(facts, std::move(denial));
}

void Run::TryNext() {
  const auto compose = [&](std::optional<Backend> backend) {
    return Compose(backend, provisioned_->call, facilities_.options, facilities_.machine);
  };
  if (facts_.mode == Mode::kDangerFullAccess) return Spawn(*compose(std::nullopt));
  for (; candidate_ < facilities_.chain.size(); ++candidate_) {
    const Candidate& candidate = facilities_.chain[candidate_];
    provisioned_->call.copy_launcher = candidate.copy_launcher;
    Result<Recipe> recipe = candidate.failure.empty()
                                ? compose(candidate.backend)
                                : Fail(Code::kSandboxUnavailable, candidate.failure);
    if (recipe) return Spawn(*std::move(recipe));
    if (recipe.error().code != Code::kSandboxUnavailable) {
      return Finish(tl::unexpected(recipe.error()));
    }
    reasons_.push_back(Cat(candidate.backend, ": ", recipe.error().message));
    if (!IsProbed(candidate.backend)) break;
  }
  Finish(Fail(Code::kSandboxUnavailable,
              reasons_.empty() ? "this platform has no sandbox backend" : Join(reasons_, "; ")));
}

Result<Launcher> Run::FindLauncher(const Recipe& recipe) {
  std::optional<Launcher> standby;
  if (kind_ && !standby_failed_) standby = facilities_.standbys.Take(*kind_);
  used_standby_ = standby.has_value();
  if (standby) return *std::move(standby);
  return facilities_.SpawnLauncher(recipe, NamespacesOf(provisioned_->network), command_);
}

void Run::Spawn(Recipe recipe) {
  recipe.plan.terminal = command_.terminal;
  const Namespaces spaces = NamespacesOf(provisioned_->network);
  kind_ = facilities_.KindOfLauncher(recipe, spaces, command_);
  Result<Launcher> launcher = FindLauncher(recipe);
  if (!launcher) return Finish(tl::unexpected(launcher.error()));

  const auto on_start = [this, recipe, spaces](const SandboxFacts& facts) {
    if (facts.backend) facilities_.chain[candidate_].works = true;
    input_.Reset();
    if (observer_.on_process) observer_.on_process(launch_->pid());
    if (observer_.on_start) observer_.on_start(facts);
    if (kind_) facilities_.standbys.Began(*kind_, facilities_.SpawnerOf(recipe, spaces));
  };
  auto launch = Launch::Start(
      facilities_, *std::move(launcher), recipe, command_,
      {.on_start = on_start, .on_output = observer_.on_output, .on_read = observer_.on_read},
      [this](Launch::Outcome outcome) { Launched(std::move(outcome)); });
  if (!launch) return Finish(tl::unexpected(launch.error()));
  launch_ = *std::move(launch);
  if (released_) launch_->Release(journal_);
}

void Run::Launched(Launch::Outcome outcome) {
  launch_.reset();
  if (kind_) facilities_.standbys.Ended(*kind_);
  Result<Execution>& result = outcome.result;
  if (!result && cancelled_) return Cancel();
  if (outcome.unordered && used_standby_) {  // It may only have gone stale, or been killed.
    standby_failed_ = true;
    return TryNext();
  }
  if (!result && result.error().code == Code::kSandboxUnavailable &&
      facts_.mode != Mode::kDangerFullAccess) {
    Candidate& candidate = facilities_.chain[candidate_];
    std::string& message = result.error().message;
    // AppArmor's profile for bwrap, as Ubuntu has it, runs no file that lacks a name.
    if (outcome.unordered && !provisioned_->call.copy_launcher &&
        message.find(Cat("execvp ", launcher::kImagePath)) != message.npos) {
      candidate.copy_launcher = true;
      return TryNext();
    }
    if (const std::string name = Cat(candidate.backend, ": "); !message.starts_with(name)) {
      message.insert(0, name);
    }
    if (outcome.backend_failed && IsProbed(candidate.backend) && !candidate.works) {
      return HoldTrial(result.error());
    }
  }
  if (result) AddProxyDenials(result->sandbox);
  if (result && provisioned_->network) provisioned_->network->Describe(*result);
  Finish(std::move(result));
}

void Run::HoldTrial(const Error& failure) {
  PreparedCommand call{.workdir = "/",
                       .confinement = {.workspace = "/"},
                       .reach = provisioned_->call.reach,
                       .copy_launcher = provisioned_->call.copy_launcher};
  const auto judge = [this, failure](const Launch::Outcome& outcome) {
    trial_.reset();
    Candidate& candidate = facilities_.chain[candidate_];
    if (!outcome.backend_failed || candidate.works) return Finish(tl::unexpected(failure));
    if (candidate.failure.empty()) {
      candidate.failure = failure.message.substr(Name(candidate.backend).size() + 2);
      facilities_.Log(Severity::kInfo, Cat("passing over a sandbox backend: ", failure.message));
    }
    TryNext();
  };
  const auto start = [&]() -> Result<std::shared_ptr<Launch>> {
    call.layout = TRY(LayOut(call.confinement));
    Recipe recipe = TRY(Compose(facilities_.chain[candidate_].backend, call, facilities_.options,
                                facilities_.machine));
    Launcher launcher = TRY(facilities_.SpawnLauncher(recipe, NamespacesOf(provisioned_->network)));
    return Launch::Start(facilities_, std::move(launcher), std::move(recipe), {}, {}, judge);
  };
  auto trial = start();
  if (!trial) return Finish(tl::unexpected(failure));
  trial_ = *std::move(trial);
  trial_->Release(nullptr);
}

void Run::Finish(Result<Execution> result) {
  if (std::exchange(finished_, true)) return;
  const auto self = shared_from_this();
  trial_.reset();
  provisioned_.reset();
  std::exchange(observer_, {}).on_end(std::move(result));
}

}  // namespace paddock
