#include "sandbox/src/dispatch/facilities.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "events/src/base/fail.h"
#include "sandbox/src/backends/npm_cache.h"
#include "sandbox/src/network/credentials/trust_files.h"
#include "sandbox/src/network/hosts.h"
#include "sandbox/src/spawn/launcher_file.h"

namespace paddock {

namespace {

constexpr size_t kDiskThreads = 8;

// Looks at the disk.
Result<PreparedCommand> Prepare(std::vector<std::string> argv, const fs::path& workdir,
                                Confinement confinement, const Environment& passed,
                                const SandboxOptions& options) {
  const auto has_nul = [](std::string_view text) { return text.find('\0') != text.npos; };
  if (std::ranges::any_of(argv, has_nul) || has_nul(workdir.native())) {
    return Fail(Code::kSpawnFailed, "an argument or the working directory holds a NUL byte");
  }
  for (const auto* list : {&confinement.writable, &confinement.protect, &confinement.hide,
                           &confinement.readable, &confinement.system}) {
    for (const fs::path& path : *list) {
      if (path.is_absolute() && Normal(path).native() == path.native()) continue;
      return Fail(Code::kSandboxUnavailable, "the policy's path \"", path,
                  "\" must be absolute, with no \".\", \"..\" or trailing slash");
    }
  }
  if (confinement.isolated && confinement.mode == Mode::kDangerFullAccess)
    return Fail(Code::kSandboxUnavailable, "an isolated command cannot have full access");
  Layout layout = TRY(LayOut(confinement));
  const fs::path directory =
      workdir.empty() ? confinement.workspace : confinement.workspace / workdir;
  // An earlier command may have removed it.
  if (!confinement.scratch.empty()) ::mkdir(TemporaryDirectory(confinement).c_str(), 0700);
  auto tmpdir = std::make_shared<const TmpdirName>(confinement);
  LendNpmPackages(argv, directory, confinement, passed);
  return PreparedCommand{
      .argv = std::move(argv),
      .workdir = directory,
      .environment = CommandEnvironment(passed, options, confinement, tmpdir->path()),
      .confinement = std::move(confinement),
      .layout = std::move(layout),
      .tmpdir = std::move(tmpdir)};
}

// Looks at the disk.
Result<PreparedCommand> WithTrust(PreparedCommand call, TlsAuthority& authority) {
  const Confinement& confinement = call.confinement;
  if (confinement.credentials.empty() || confinement.network != Network::kAllowlist ||
      confinement.mode == Mode::kDangerFullAccess) {
    return call;
  }
  const std::string_view bundle = TRY(authority.Bundle());
  call.trust_files = TRY(TrustFiles::Write(confinement.scratch, bundle, call.environment));
  return call;
}

std::shared_ptr<TlsAuthority> AuthorityBeside(Environment passed, const SandboxOptions& options) {
  const fs::path roots = ValueOf(passed, "SSL_CERT_FILE");
  for (const auto& [name, value] : options.env_set) passed[name] = value;
  return std::make_shared<TlsAuthority>(roots, CertificatePaths(passed));
}

CredentialLookup AnsweringOn(Executor loop, CredentialLookup lookup) {
  if (!lookup) return {};
  return [loop = std::move(loop), lookup = std::move(lookup)](
             std::string name, std::stop_token stop, CredentialReply reply) {
    lookup(std::move(name), std::move(stop),
           [loop, reply = std::move(reply)](Result<std::string> value) {
             loop([reply, value = std::move(value)] { reply(value); });
           });
  };
}

bool HidesWithinWritableRoot(const std::vector<Rule>& rules) {
  return std::ranges::any_of(rules, [&](const Rule& rule) {
    return rule.access == Access::kHidden &&
           RuleAt(rules, fs::path(rule.path).parent_path().native()).access == Access::kWrite;
  });
}

// A command that listened on one of these would get what is meant for the host's own services.
std::vector<std::uint16_t> ReservedPorts(const Confinement& confinement, const Environment& passed,
                                         const SandboxOptions& options) {
  std::vector<std::string> places = confinement.hosts;
  for (const auto& [name, value] : passed) {
    if (AsciiLower(name).ends_with("_proxy")) places.push_back(value);
  }
  if (const Result<UpstreamProxy> upstream = ParseUpstream(options.upstream.value_or("")))
    places.push_back(upstream->address.Text());
  std::vector<std::uint16_t> ports = LoopbackPorts(places);
  ports.insert(ports.end(), options.reserved_ports.begin(), options.reserved_ports.end());
  return ports;
}

launcher::Reach ReachOf(Network level, const Networks::Lease& network) {
  if (!network) return launcher::Reach::kHost;
  if (network->port_set() >= 0) return launcher::Reach::kBrokered;
  return level == Network::kOutbound ? launcher::Reach::kRouted : launcher::Reach::kLoopback;
}

Provisioned WithNetwork(PreparedCommand call, Networks::Lease network = nullptr) {
  call.reach = ReachOf(call.confinement.network, network);
  CompleteEnvironment(call.environment, call.confinement,
                      network ? network->Environment() : Environment());
  return {std::move(call), std::move(network)};
}

}  // namespace

Namespaces NamespacesOf(const Networks::Lease& network) {
  if (!network) return {};
  return {network->user_namespace(), std::max(network->net_namespace(), network->port_set()),
          network->id()};
}

Facilities::Facilities(const Loop& event_loop, SandboxOptions sandbox_options, Machine this_machine)
    : loop(event_loop),
      options(std::move(sandbox_options)),
      machine(std::move(this_machine)),
      reaper(loop.io()),
      standbys(loop.io(), reaper),
      disk(loop.io(), kDiskThreads),
      passed_(PassedEnvironment(environ, options)),
      authority_(AuthorityBeside(passed_, options)),
      networks_(loop.io(), options.log, machine.network_namespaces,
                UpstreamRoutes::From(options, environ)),
      limiter_(loop.io(), options.limits) {
  for (const Backend backend : options.backends) chain.push_back({backend});
}

Offload::Ticket Facilities::Provision(std::vector<std::string> argv, const fs::path& workdir,
                                      Confinement confinement, const OnProvisioned& done,
                                      CredentialLookup lookup) {
  return disk.Run(
      [argv = std::move(argv), workdir, confinement = std::move(confinement), passed = passed_,
       variables = SandboxOptions{.env_pass = options.env_pass, .env_set = options.env_set},
       authority = authority_]() -> Result<PreparedCommand> {
        PreparedCommand call = TRY(Prepare(argv, workdir, confinement, passed, variables));
        return WithTrust(std::move(call), *authority);
      },
      [this, done, lookup = std::move(lookup)](Result<PreparedCommand> call) {
        Connect(std::move(call), lookup, done);
      });
}

void Facilities::Connect(Result<PreparedCommand> call, CredentialLookup lookup,
                         OnProvisioned done) {
  if (!call) return done(tl::unexpected(call.error()));
  const Network network = call->confinement.network;
  if (call->confinement.mode == Mode::kDangerFullAccess || network == Network::kHost) {
    return done(WithNetwork(*std::move(call)));
  }
  call->reserved_ports = ReservedPorts(call->confinement, passed_, options);
  const auto shared = std::make_shared<PreparedCommand>(*std::move(call));
  networks_.Acquire(shared->confinement,
                    [shared, done = std::move(done)](Result<Networks::Lease> lease) {
                      if (!lease) return done(tl::unexpected(lease.error()));
                      done(WithNetwork(std::move(*shared), *std::move(lease)));
                    },
                    {shared->confinement.credentials, shared->confinement.scratch,
                     AnsweringOn(loop.executor(), std::move(lookup)), authority_});
}

Result<LauncherInputs> Facilities::MakeInputs(const Recipe& recipe, Namespaces spaces,
                                              const std::vector<LimitGroup>& groups) {
  if (!image_) image_ = TRY(MakeLauncherFile());
  LauncherInputs inputs;
  inputs.cgroup = TRY(limiter_.Make(groups));
  inputs.channel = TRY(MakeChannel());
  const std::vector<int> entries = inputs.cgroup ? inputs.cgroup->Entries() : std::vector<int>();

  launcher::Plan plan = recipe.plan;
  plan.cgroup_entries = static_cast<int>(entries.size());
  plan.join_user_namespace = spaces.user >= 0;
  inputs.plan = TRY(SealedFile("paddock-plan", launcher::Encoded(plan), Sealed::kData));
  inputs.exec_args = TRY(MemoryFile("paddock-exec-args", Sealed::kData));

  inputs.descriptors = {image_.get(),
                        inputs.plan.get(),
                        inputs.exec_args.get(),
                        inputs.channel.theirs.get(),
                        spaces.user,
                        spaces.net,
                        -1,
                        -1};
  inputs.descriptors.insert(inputs.descriptors.end(), entries.begin(), entries.end());
  if (inputs.cgroup) inputs.argv = inputs.cgroup->Wrapper();
  inputs.argv.insert(inputs.argv.end(), recipe.confined.argv.begin(), recipe.confined.argv.end());
  return inputs;
}

Result<Launcher> Facilities::SpawnLauncher(const Recipe& recipe, Namespaces spaces,
                                           const Command& command) {
  LauncherInputs inputs = TRY(MakeInputs(recipe, spaces, command.groups));
  FdPair out = TRY(MakePipe());
  FdPair err = TRY(MakePipe());
  Fd input;
  if (command.input_fd < 0 && !command.input.empty()) {
    input = TRY(SealedFile("paddock-input", command.input, Sealed::kData));
  }
  SpawnRequest request{
      .argv = inputs.argv,
      .descriptors = {input ? input.get() : command.input_fd, out.theirs.get(), err.theirs.get()}};
  request.descriptors.insert(request.descriptors.end(), inputs.descriptors.begin(),
                             inputs.descriptors.end());
  Child child = TRY(Spawn(request));
  return Launcher{std::move(child),
                  std::move(inputs.channel.ours),
                  std::move(inputs.exec_args),
                  std::move(out.ours),
                  std::move(err.ours),
                  std::move(inputs.cgroup)};
}

Standbys::Spawner Facilities::SpawnerOf(Recipe recipe, Namespaces spaces) {
  recipe.plan.standby = true;
  const auto keep = [](int fd) { return std::make_shared<Fd>(::fcntl(fd, F_DUPFD_CLOEXEC, 0)); };
  return [this, recipe = std::move(recipe), spaces, user = keep(spaces.user),
          net = keep(spaces.net)]() -> Result<Launcher> {
    if ((spaces.user >= 0 && !*user) || (spaces.net >= 0 && !*net)) {
      return Fail(Code::kSpawnFailed, "cannot keep hold of the network namespace");
    }
    return SpawnLauncher(recipe, {user->get(), net->get()});
  };
}

std::optional<std::string> Facilities::KindOfLauncher(const Recipe& recipe, Namespaces spaces,
                                                      const Command& command) const {
  const ResourceLimits& limits = options.limits;
  const bool has_input = command.input_fd >= 0 || !command.input.empty();
  const bool has_cgroup =
      limits.memory_mb || limits.tasks || limits.cpu_percent || !command.groups.empty();
  // The operator's own bwrap may be a wrapper that counts on running once for each command.
  const bool mounts = recipe.plan.barrier == launcher::Barrier::kMounts;
  if (has_input || has_cgroup || (mounts && !options.bwrap.empty())) return std::nullopt;
  // Between calls the host may remove a hidden path, and bwrap would make it anew to mount on it.
  if (mounts && HidesWithinWritableRoot(recipe.plan.rules)) return std::nullopt;

  return Cat(spaces.id, ' ', ::geteuid(), ' ', ::getegid(), ' ', launcher::Encoded(recipe.plan),
             launcher::Encoded(recipe.confined.argv));
}

void Facilities::Log(Severity severity, std::string_view message) const {
  if (options.log) options.log(severity, message);
}

}  // namespace paddock
