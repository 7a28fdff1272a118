#include "engine/src/runtime/settings.h"

#include <unistd.h>

#include "engine/src/model/redact.h"
#include "events/src/base/io.h"
#include "events/src/base/json.h"
#include "events/src/base/utf8.h"
#include "sandbox/src/backends/environment.h"
#include "sandbox/src/network/upstream.h"
#include "sandbox/src/policy/survey.h"

namespace paddock {
namespace {

Json SandboxSettings(const Config& config) {
  const SandboxOptions& sandbox = config.sandbox;
  return {{"backends", sandbox.backends},
          {"bwrap", sandbox.bwrap},
          {"runner_command", sandbox.runner_command},
          {"runner_failure_signatures", sandbox.runner_failure_signatures},
          {"witness", sandbox.witness}};
}

Json LimitSettings(const Config& config) {
  const ResourceLimits& limits = config.sandbox.limits;
  return {{"timeout_s", config.timeout_s},
          {"max_timeout_s", config.max_timeout_s},
          {"output_chars", config.output_chars},
          {"jobs", config.jobs},
          {"open_files", limits.open_files},
          {"memory_mb", limits.memory_mb},
          {"tasks", limits.tasks},
          {"cpu_percent", limits.cpu_percent}};
}

Json ApprovalSettings(const Config& config) {
  Json rules = Json::array();
  for (const ApprovalRule& rule : config.approval_rules) {
    rules.push_back({{"mode", rule.mode},
                     {"path", rule.path},
                     {"host", rule.host},
                     {"answer", rule.allow ? "allow" : "reject"}});
  }
  return {{"timeout_s", config.approval_timeout_s},
          {"require_denial", config.require_denial},
          {"redundant_escalation", config.ignore_redundant_escalation ? "ignore" : "refuse"},
          {"refusal_repeats", config.refusal_repeats},
          {"rules", rules}};
}

Json HistorySettings(const HistoryConfig& history) {
  return {{"exclude", history.exclude},
          {"max_file_mb", history.max_file_mb},
          {"max_mb", history.max_mb},
          {"min_free_mb", history.min_free_mb},
          {"turns", history.turns}};
}

// Only what is in use, and no login.
Json ProxySettings(const Config& config) {
  Json settings = Json::object();
  for (const auto& [name, origin] : config.credentials) {
    Json& source = settings["credentials"][name];
    if (!origin.from_env.empty()) source["from_env"] = origin.from_env;
    if (!origin.from_file.empty()) source["from_file"] = origin.from_file;
  }
  const UpstreamRoutes routes = UpstreamRoutes::From(config.sandbox, environ);
  if (routes.for_http) settings["upstream"]["http"] = routes.for_http->address.Text();
  if (routes.for_tunnels) settings["upstream"]["tunnels"] = routes.for_tunnels->address.Text();
  if (routes.for_http || routes.for_tunnels) settings["upstream"]["no_proxy"] = routes.no_proxy;
  return settings;
}

Json OtherSettings(const Config& config) {
  Json hooks = Json::array();
  for (const Hook& hook : config.hooks) {
    hooks.push_back({{"when", hook.when},
                     {"tools", hook.tools},
                     {"command", hook.command},
                     {"timeout_s", hook.timeout_s}});
  }
  Json gate_rules = Json::array();
  for (const GateRule& rule : config.gate_rules) {
    gate_rules.push_back({{"prefix", rule.prefix}, {"class", rule.command_class}});
  }
  Json env = {{"pass", config.sandbox.env_pass}, {"set", config.sandbox.env_set}};
  MaskSecrets(env);
  MaskSecrets(hooks);
  Json settings = {{"sandbox", SandboxSettings(config)},
                   {"limits", LimitSettings(config)},
                   {"approval", ApprovalSettings(config)},
                   {"gate", {{"guarded", config.guarded}, {"rules", gate_rules}}},
                   {"env", env},
                   {"hooks", hooks},
                   {"surfaces", config.surfaces},
                   {"log_content", config.log_content}};
  settings.update(ProxySettings(config));
  return settings;
}

// The files of certificates that commands are pointed to, but would not see. One that is reached
// through a link does not count, since a command may have chosen where that leads.
std::vector<fs::path> HiddenCertificates(const Config& config) {
  Environment variables = PassedEnvironment(environ, config.sandbox);
  for (const auto& [name, value] : config.sandbox.env_set) variables[name] = value;
  std::vector<fs::path> files;
  for (const fs::path& path : CertificatePaths(variables)) {
    if (!path.is_absolute() || !IsWithinAny(path, config.hide) || Resolved(path) != path ||
        !IsUtf8(path.native()) || Contains(files, path)) {
      continue;
    }
    const std::string text = ReadFile(path, 16 << 20).value_or("");
    if (text.find("BEGIN CERTIFICATE") != text.npos && text.find("PRIVATE KEY") == text.npos) {
      files.push_back(path);
    }
  }
  return files;
}

}  // namespace

Settings::Settings(Config config, const fs::path& home, std::string machine)
    : config_(std::move(config)),
      common_{.default_preset = config_.default_preset.name,
              .defaults = config_.default_preset.policy,
              .roots = {.sensitive = TargetAndLinks(home),
                        .read = HiddenCertificates(config_),
                        .protect = config_.protect,
                        .hide = config_.hide,
                        .shared = {Resolved("/dev/shm")}},
              .resolved = ResolveRoots(),
              .hosts = config_.allowed_hosts,
              .settings = Dump(OtherSettings(config_))},
      machine_(std::move(machine)) {
  Roots& roots = common_.roots;
  roots.state = roots.sensitive.front();
  if (!config_.file.empty()) {
    for (const fs::path& path : TargetAndLinks(config_.file)) roots.sensitive.push_back(path);
  }
  // A last link is kept, as /bin often is one.
  for (const fs::path& path : config_.system) {
    if (path != "/") system_.push_back(Resolved(path.parent_path()) / path.filename());
  }
  const fs::path resolver = Resolved("/etc/resolv.conf");  // Often a link into /run.
  if (IsWithinAny("/etc", system_) && !IsWithinAny(resolver, system_)) system_.push_back(resolver);
  if (config_.shared_tmp) roots.shared.push_back(Resolved("/tmp"));
}

ResolvedRoots Settings::ResolveRoots() const {
  ResolvedRoots resolved;
  for (const fs::path& path : config_.write) resolved[path] = Resolved(path);
  for (const fs::path& path : config_.read) resolved[path] = Resolved(path);
  for (const ApprovalRule& rule : config_.approval_rules) {
    if (!rule.path.empty()) resolved[rule.path] = Resolved(rule.path);
  }
  return resolved;
}

record::PolicyConfig Settings::RecordFor(const ResolvedRoots& known) const {
  record::PolicyConfig record = common_;
  for (const auto& [path, target] : known) record.resolved[path] = target;
  for (const fs::path& path : config_.write) record.roots.write.push_back(record.resolved[path]);
  for (const fs::path& path : config_.read) record.roots.read.push_back(record.resolved[path]);
  return record;
}

Result<SessionPolicy> Settings::PolicyOf(const SessionView& log) const {
  SessionPolicy policy = TRY(LoadPolicy(log));
  record::PolicyConfig present = RecordFor(policy.config.value.resolved);
  const fs::path& first = policy.header.value.site.scratch;
  const fs::path scratch = state() / first.parent_path().filename() / first.filename();
  if (scratch != first) present.scratch = scratch;
  if (policy.header.value.site.isolated) present.roots.system = system_;
  if (!policy.header.value.history.empty()) {
    Json all = TRY(ParseJson(present.settings));
    all["history"] = HistorySettings(config_.history);
    present.settings = Dump(all);
  }
  if (present != policy.config.value) policy.config = {.value = std::move(present)};
  return policy;
}

Status CheckpointGrants(Transaction& transaction, SessionPolicy& policy) {
  constexpr size_t kCheapRevocations = 8;
  if (policy.revocations <= std::max(kCheapRevocations, policy.grants.size())) return {};
  TRY(transaction.Append(policy.checkpoint()));
  policy.revocations = 0;
  return {};
}

Result<SessionPolicy> LogSettings(Transaction& transaction, SessionPolicy policy) {
  TRY(CheckpointGrants(transaction, policy));
  if (policy.config.seq < 0) policy.config.seq = TRY(transaction.Append(policy.config.value));
  return policy;
}

}  // namespace paddock
