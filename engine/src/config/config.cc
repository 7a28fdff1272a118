#include "engine/src/config/config.h"

#include <algorithm>
#include <cctype>
#include <set>

#include <paddock/text.h>

#include "engine/src/config/readers.h"
#include "events/src/base/io.h"
#include "sandbox/src/network/credentials/binding.h"
#include "sandbox/src/network/hosts.h"
#include "sandbox/src/network/upstream.h"

namespace paddock::settings {
namespace {

constexpr std::string_view kDefaultPreset = "workspace-write";
constexpr Between kSeconds{1, std::int64_t{365} * 24 * 3600};

// Whether `text` is made of ASCII letters, digits and `others`, and has 1 to `longest` of them.
bool IsWord(std::string_view text, std::string_view others, size_t longest) {
  return !text.empty() && text.size() <= longest && std::ranges::all_of(text, [&](char c) {
    return (c > 0 && std::isalnum(c) != 0) || Contains(others, c);
  });
}

// For the keys that an operator invents.
Status CheckOwnName(const TomlValue& entry) {
  if (IsWord(entry.key, "_-.", 64) && !entry.key.starts_with('-')) return {};
  return Invalid(entry, "a name is 1 to 64 letters, digits, _, - or ., and does not start with -");
}

Result<std::string> ToolName(const TomlValue& setting) {
  std::string name = TRY(Text(setting));
  if (IsWord(name, "_-", 64)) return name;
  return Invalid(setting, Cat("\"", name, "\" is not a tool's name; `paddock tools` lists them"));
}

Result<std::string> HostPattern(const TomlValue& setting) {
  const std::string text = TRY(Text(setting));
  return At(setting, ParseHostPattern(text));
}

Result<std::string> Signature(const TomlValue& setting) {
  std::string text = TRY(NonBlank(setting));
  if (text.find_first_of("\r\n") == std::string::npos) return text;
  return Invalid(setting, "each signature must be one line");
}

Result<std::string> VariablePattern(const TomlValue& setting) {
  std::string text = TRY(NonBlank(setting));
  if (!Contains(text, '=')) return text;
  return Invalid(setting, "takes names or globs; give a variable its value under env.set");
}

Result<std::map<std::string, std::string>> Variables(const TomlValue& table) {
  TRY(Expect(table, TomlValue::Type::kTable));
  std::map<std::string, std::string> variables;
  for (const TomlValue& entry : table.items) {
    if (!IsWord(entry.key, "_", 255) || std::isdigit(entry.key.front()) != 0) {
      return Invalid(entry, "a variable's name is letters, digits and _, with no digit first");
    }
    variables[entry.key] = TRY(Text(entry));
  }
  return variables;
}

Result<std::string> WorkspacePattern(const TomlValue& setting) {
  std::string text = TRY(NonBlank(setting));
  if (!text.starts_with('/') && !text.starts_with("~/")) return text;
  return Invalid(setting, Cat("\"", text, "\" must be relative to the workspace"));
}

Result<std::vector<Backend>> Backends(const TomlValue& list) {
  std::vector<Backend> backends = TRY(ListOf(Choice<Backend>)(list));
  if (backends.empty()) {
    return Invalid(list, Cat("must not be empty; choose from: ", Join(Names<Backend>::kValues)));
  }
  if (std::set(backends.begin(), backends.end()).size() < backends.size()) {
    return Invalid(list, "names a backend twice");
  }
  if (backends.size() > 1 && Contains(backends, Backend::kNone)) {
    return Invalid(list, "\"none\" is never a fallback; list it alone or not at all");
  }
  return backends;
}

Result<bool> Either(const TomlValue& setting, std::string_view yes, std::string_view no) {
  if (setting.text == yes || setting.text == no) return setting.text == yes;
  const std::string problem = setting.type == TomlValue::Type::kString
                                  ? Cat("unknown value \"", setting.text, "\"")
                                  : "must be a string";
  return Invalid(setting, Cat(problem, "; choose from: ", yes, ", ", no));
}

Result<ApprovalRule> ReadApprovalRule(const TomlValue& table) {
  ApprovalRule rule;
  const auto allows = [](const TomlValue& answer) { return Either(answer, "allow", "reject"); };
  TRY(ReadTable(table, {
                           Optional("mode", rule.mode, Choice<Mode>),
                           Optional("path", rule.path, AbsolutePath),
                           Optional("host", rule.host, HostPattern),
                           Required("answer", rule.allow, allows),
                       }));
  if (table.items.size() != 2) return Invalid(table, "needs exactly one of mode, path and host");
  return rule;
}

Result<GateRule> ReadGateRule(const TomlValue& table) {
  GateRule rule;
  TRY(ReadTable(table, {
                           Required("prefix", rule.prefix, ListOf(NonBlank)),
                           Required("class", rule.command_class, Choice<CommandClass>),
                       }));
  if (rule.prefix.empty() || Contains(rule.prefix.front(), ' ')) {
    return Invalid(*Find(table, "prefix"), R"(must list words one by one, as in ["git", "push"])");
  }
  return rule;
}

Result<Hook> ReadHook(const TomlValue& table) {
  Hook hook;
  TRY(ReadTable(table, {
                           Required("when", hook.when, Choice<HookTime>),
                           Optional("tools", hook.tools, ListOf(ToolName)),
                           Required("command", hook.command, NonBlank),
                           Optional("timeout_s", hook.timeout_s, kSeconds),
                       }));
  return hook;
}

Status ReadPresets(const TomlValue& table, Config& config) {
  TRY(Expect(table, TomlValue::Type::kTable));
  const PresetTable built_in = BuiltInPresets();
  for (const TomlValue& entry : table.items) {
    TRY(CheckOwnName(entry));
    if (entry.key == kCustomPreset) {
      return Invalid(entry, "\"custom\" stands for knobs that match no preset; pick another name");
    }
    if (FindPreset(built_in, entry.key)) {
      return Invalid(entry, "a built-in preset cannot be redefined; pick another name");
    }
    Preset preset{.name = entry.key, .policy = {.network = Network::kOff, .gate = Gate::kNone}};
    TRY(ReadTable(entry, {
                             Required("mode", preset.policy.mode, Choice<Mode>),
                             Required("approval", preset.policy.approval, Choice<Approval>),
                             Optional("network", preset.policy.network, Choice<Network>),
                             Optional("gate", preset.policy.gate, Choice<Gate>),
                             Optional("description", preset.description, Text),
                         }));
    config.presets.push_back(std::move(preset));
  }
  return {};
}

Status ReadSurfaces(const TomlValue& table, Config& config) {
  TRY(Expect(table, TomlValue::Type::kTable));
  for (const TomlValue& entry : table.items) {
    TRY(CheckOwnName(entry));
    config.surfaces[entry.key] = TRY(ListOf(ToolName)(entry));
  }
  return {};
}

Status SelectRunner(const TomlValue& table, SandboxOptions& options) {
  if (!options.runner_command.empty()) {
    if (Find(table, "backends") == nullptr) options.backends = {Backend::kRunnerCommand};
    if (!options.runner_failure_signatures.empty()) return {};
    return Invalid(*Find(table, "runner_command"),
                   "needs runner_failure_signatures, the lines that tell a broken runner from a "
                   "failed command");
  }
  if (!options.runner_failure_signatures.empty()) {
    return Invalid(*Find(table, "runner_failure_signatures"), "needs runner_command");
  }
  if (Contains(options.backends, Backend::kRunnerCommand)) {
    return Invalid(*Find(table, "backends"), "this backend needs sandbox.runner_command");
  }
  return {};
}

Status ReadSandbox(const TomlValue& table, Config& config) {
  SandboxOptions& options = config.sandbox;
  TRY(ReadTable(table, {
                           Optional("backends", options.backends, Backends),
                           Optional("bwrap", options.bwrap, AbsolutePath),
                           Optional("runner_command", options.runner_command, ListOf(NonBlank)),
                           Optional("runner_failure_signatures", options.runner_failure_signatures,
                                    ListOf(Signature)),
                           Optional("witness", options.witness, Flag),
                           Optional("shared_tmp", config.shared_tmp, Flag),
                           Optional("write", config.write, ListOf(AbsolutePath)),
                           Optional("read", config.read, ListOf(AbsolutePath)),
                           Optional("system", config.system, ListOf(AbsolutePath)),
                           Optional("protect", config.protect, ListOf(Path)),
                           Optional("hide", config.hide, ListOf(Path)),
                       }));
  return SelectRunner(table, options);
}

Status ReadLimits(const TomlValue& table, Config& config) {
  ResourceLimits& limits = config.sandbox.limits;
  TRY(ReadTable(table, {
                           Optional("timeout_s", config.timeout_s, kSeconds),
                           Optional("max_timeout_s", config.max_timeout_s, kSeconds),
                           Optional("output_chars", config.output_chars, Between{1, 10'000'000}),
                           Optional("open_files", limits.open_files, Between{16, 1 << 30}),
                           Optional("jobs", config.jobs, Between{0, 10'000}),
                           Optional("running_calls", config.running_calls, Between{1, 100'000}),
                           Optional("memory_mb", limits.memory_mb, Between{1, 1 << 30}),
                           Optional("tasks", limits.tasks, Between{1, 1 << 22}),
                           Optional("cpu_percent", limits.cpu_percent, Between{1, 1'000'000}),
                       }));
  const TomlValue* timeout = Find(table, "timeout_s");
  if (timeout != nullptr && config.timeout_s > config.max_timeout_s) {
    return Invalid(*timeout, Cat("must be at most max_timeout_s, which is ", config.max_timeout_s));
  }
  config.timeout_s = std::min(config.timeout_s, config.max_timeout_s);
  return {};
}

Status ReadApproval(const TomlValue& table, Config& config) {
  const auto ignores = [](const TomlValue& how) { return Either(how, "ignore", "refuse"); };
  return ReadTable(
      table, {
                 Optional("timeout_s", config.approval_timeout_s, kSeconds),
                 Optional("require_denial", config.require_denial, Flag),
                 Optional("redundant_escalation", config.ignore_redundant_escalation, ignores),
                 Optional("refusal_repeats", config.refusal_repeats, Between{0, 1'000'000}),
                 Optional("rules", config.approval_rules, ListOf(ReadApprovalRule)),
             });
}

Status ReadLog(const TomlValue& table, Config& config) {
  return ReadTable(table, {Optional("content", config.log_content, Choice<LogContent>),
                           Optional("lease_s", config.lease_s, Between{1, 3600})});
}

Result<std::string> UpstreamUrl(const TomlValue& setting) {
  std::string url = TRY(Text(setting));
  if (!url.empty()) TRY(At(setting, ParseUpstream(url)));
  return url;
}

Result<std::string> NoProxyEntry(const TomlValue& setting) {
  std::string entry = TRY(Text(setting));
  TRY(At(setting, CheckNoProxyEntry(entry)));
  return entry;
}

Status ReadCredentials(const TomlValue& table, Config& config) {
  TRY(Expect(table, TomlValue::Type::kTable));
  for (const TomlValue& entry : table.items) {
    TRY(At(entry, CheckCredentialName(entry.key)));
    CredentialOrigin& origin = config.credentials[entry.key];
    TRY(ReadTable(entry, {Optional("from_env", origin.from_env, NonBlank),
                          Optional("from_file", origin.from_file, AbsolutePath)}));
    if (entry.items.size() != 1)
      return Invalid(entry, "needs exactly one of from_env and from_file");
    if (!origin.from_env.empty()) config.sandbox.secret_variables.push_back(origin.from_env);
  }
  return {};
}

void HideSecretFile(const fs::path& file, Config& config) {
  if (!Contains(config.hide, Normal(file))) config.hide.push_back(Normal(file));
  config.sandbox.secret_files.push_back(Resolved(file));
}

Status ReadNetwork(const TomlValue& table, Config& config) {
  TRY(ReadTable(table, {Optional("allow", config.allowed_hosts, ListOf(HostPattern)),
                        Optional("upstream", config.sandbox.upstream, UpstreamUrl),
                        Optional("no_proxy", config.sandbox.no_proxy, ListOf(NoProxyEntry))}));
  config.sandbox.reserved_ports = LoopbackPorts(config.allowed_hosts);
  return {};
}

Status ReadEnv(const TomlValue& table, Config& config) {
  return ReadTable(table, {Optional("pass", config.sandbox.env_pass, ListOf(VariablePattern)),
                           Optional("set", config.sandbox.env_set, Variables)});
}

Status ReadGate(const TomlValue& table, Config& config) {
  return ReadTable(table, {Optional("guarded", config.guarded, ListOf(WorkspacePattern)),
                           Optional("rules", config.gate_rules, ListOf(ReadGateRule))});
}

Status ReadHistory(const TomlValue& table, Config& config) {
  HistoryConfig& history = config.history;
  return ReadTable(table, {
                              Optional("enabled", history.enabled, Flag),
                              Optional("exclude", history.exclude, ListOf(WorkspacePattern)),
                              Optional("max_file_mb", history.max_file_mb, Between{0, 1 << 30}),
                              Optional("max_mb", history.max_mb, Between{1, 1 << 30}),
                              Optional("min_free_mb", history.min_free_mb, Between{0, 1 << 30}),
                              Optional("turns", history.turns, Between{1, 10'000}),
                          });
}

Config Defaults() {
  Config config;
  config.default_preset = *FindPreset(config.presets, kDefaultPreset);
  config.protect = {".git/hooks", ".git/config"};
  if (const fs::path home = HomeDirectory(); !home.empty()) {
    for (const char* store :
         {".ssh", ".gnupg", ".aws", ".kube", ".docker", ".netrc", ".git-credentials"}) {
      config.hide.push_back(home / store);
    }
  }
  config.guarded = {"**/generated/**", "**/build/tmp/**", "**/third_party/**", "**/*.pristine/**"};
  return config;
}

Result<Config> ReadConfig(const TomlValue& root) {
  Config config = Defaults();
  if (root.items.empty()) return config;
  const auto section = [&config](std::string_view key, Status (*read)(const TomlValue&, Config&)) {
    return Field{key, [&config, read](const TomlValue& table) { return read(table, config); }};
  };
  std::string default_name;
  TRY(ReadTable(root, {
                          Optional("default_preset", default_name, Text),
                          Optional("pin_defaults", config.pin_defaults, Flag),
                          section("log", ReadLog),
                          section("sandbox", ReadSandbox),
                          section("network", ReadNetwork),
                          section("credentials", ReadCredentials),
                          section("limits", ReadLimits),
                          section("env", ReadEnv),
                          section("approval", ReadApproval),
                          section("gate", ReadGate),
                          section("presets", ReadPresets),
                          section("surfaces", ReadSurfaces),
                          section("history", ReadHistory),
                          Optional("hooks", config.hooks, ListOf(ReadHook)),
                      }));
  for (const auto& [name, origin] : config.credentials) {
    if (!origin.from_file.empty()) HideSecretFile(origin.from_file, config);
  }
  if (const TomlValue* chosen = Find(root, "default_preset")) {
    config.default_preset = TRY(At(*chosen, FindPreset(config.presets, default_name)));
  }
  if (config.unconfined() && config.default_preset.policy.mode != Mode::kDangerFullAccess) {
    return Invalid(
        *Find(*Find(root, "sandbox"), "backends"),
        Cat("\"none\" confines nothing, so the default preset cannot be \"",
            config.default_preset.name, "\"; set default_preset = \"danger-full-access\""));
  }
  return config;
}

}  // namespace
}  // namespace paddock::settings

namespace paddock {

Result<Config> ParseConfig(std::string_view toml, std::string_view origin) {
  auto config = ParseToml(toml).and_then(settings::ReadConfig);
  if (!config) return Fail(Code::kInvalidConfig, Printable(origin), ":", config.error().message);
  return config;
}

Result<Config> LoadConfig(const fs::path& file) {
  const auto text = ReadFile(file, kMaxConfigBytes);
  if (!text) {
    return Fail(Code::kInvalidConfig,
                "cannot read the configuration: ", Printable(text.error().message),
                "; name a TOML file that this user can read, or if the path is another user's, "
                "set HOME to this user's own");
  }
  Config config = TRY(ParseConfig(*text, file.native()));
  std::error_code error;
  config.file = fs::absolute(file, error);
  if (error) return Fail(Code::kInvalidConfig, "cannot locate ", file, ": ", error.message());
  if (Contains(config.sandbox.upstream.value_or(""), '@'))
    settings::HideSecretFile(config.file, config);
  return config;
}

}  // namespace paddock
