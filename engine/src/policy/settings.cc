#include "engine/src/policy/settings.h"

#include "engine/src/records/codec.h"
#include "engine/src/records/redact.h"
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

Json OtherSettings(const Config& config) {
  Json hooks = Json::array();
  for (const Hook& hook : config.hooks) {
    hooks.push_back({{"when", hook.when},
                     {"tools", hook.tools},
                     {"command", hook.command},
                     {"timeout_s", hook.timeout_s}});
  }
  Json env = {{"pass", config.sandbox.env_pass}, {"set", config.sandbox.env_set}};
  MaskSecrets(env);
  MaskSecrets(hooks);
  return {{"sandbox", SandboxSettings(config)},
          {"limits", LimitSettings(config)},
          {"approval", ApprovalSettings(config)},
          {"gate", {{"guarded", config.guarded}, {"rules", config.gate_rules}}},
          {"env", env},
          {"hooks", hooks},
          {"surfaces", config.surfaces},
          {"log_content", config.log_content}};
}

}  // namespace

Settings::Settings(const Config& config, const fs::path& home)
    : config_(config),
      common_{.default_preset = config.default_preset.name,
              .defaults = config.default_preset.policy,
              .roots = {.sensitive = TargetAndLinks(home),
                        .protect = config.protect,
                        .hide = config.hide,
                        .shared = {Resolved("/dev/shm")}},
              .hosts = config.allowed_hosts,
              .settings = Dump(OtherSettings(config))} {
  Roots& roots = common_.roots;
  roots.state = roots.sensitive.front();
  if (!config.file.empty()) {
    for (const fs::path& path : TargetAndLinks(config.file)) roots.sensitive.push_back(path);
  }
  if (config.shared_tmp) roots.shared.push_back(Resolved("/tmp"));
}

ConfigRecord Settings::Record(const ResolvedRoots& known) const {
  ConfigRecord record = common_;
  record.resolved = known;
  const auto resolve = [&](const fs::path& path) {
    fs::path& target = record.resolved[path];
    if (target.empty()) target = Resolved(path);
    return target;
  };
  for (const fs::path& path : config_.write) record.roots.write.push_back(resolve(path));
  for (const fs::path& path : config_.read) record.roots.read.push_back(resolve(path));
  for (const ApprovalRule& rule : config_.approval_rules) {
    if (!rule.path.empty()) resolve(rule.path);
  }
  return record;
}

}  // namespace paddock
