// The operator's settings. docs/configuration.md describes each.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/policy.h>
#include <paddock/sandbox.h>

#include "approval/src/gate/classifier.h"
#include "events/src/base/paths.h"
#include "events/src/base/strings.h"
#include "presets/src/table.h"

namespace paddock {

// Answers an ask without a person. Exactly one of mode, path and host is set.
struct ApprovalRule {
  std::optional<Mode> mode;
  fs::path path;     // Absolute, with links unresolved.
  std::string host;  // As ParseHostPattern returns it.
  bool allow = false;
};

enum class HookTime { kBefore, kAfter };

struct Hook {
  HookTime when = HookTime::kBefore;
  std::vector<std::string> tools;  // Empty: all.
  std::string command;
  std::int64_t timeout_s = 30;

  bool Applies(HookTime time, std::string_view tool) const {
    return when == time && (tools.empty() || Contains(tools, tool));
  }
};

// Where a credential's value comes from. Exactly one is set.
struct CredentialOrigin {
  std::string from_env;
  fs::path from_file;
};

enum class LogContent { kMetadata, kFull };

struct HistoryConfig {
  bool enabled = false;  // For a new tenant that does not choose.
  // A glob for a name, or with a "/" inside for a path from the workspace. One that ends in "/"
  // takes only directories.
  std::vector<std::string> exclude = {"node_modules/", ".venv/",         "venv/",    "__pycache__/",
                                      ".mypy_cache/",  ".pytest_cache/", ".tox/",    "build/",
                                      "dist/",         "target/",        ".gradle/", ".next/"};
  std::int64_t max_file_mb = 32;
  std::int64_t max_mb = 1024;      // For each tenant, compressed.
  std::int64_t min_free_mb = 256;  // No content is kept that would leave less on the disk.
  std::int64_t turns = 50;         // A session's contents go when it has begun this many more.
};

// Paths are normal, with "~" expanded and links unresolved. Those in `write` and `read` are
// absolute; a relative one in `protect` or `hide` starts at the workspace.
struct Config {
  fs::path file;  // Where it came from, made absolute. Empty if not from a file.

  PresetTable presets = BuiltInPresets();  // Then the operator's, in the file's order.
  Preset default_preset;
  bool pin_defaults = true;
  LogContent log_content = LogContent::kFull;
  std::int64_t lease_s = 15;

  SandboxOptions sandbox;  // Also [env], and the part of [limits] that the sandbox applies.
  bool shared_tmp = true;
  std::vector<fs::path> write;
  std::vector<fs::path> read;
  std::vector<fs::path> system = {"/usr",   "/bin",   "/sbin",   "/lib",
                                  "/lib32", "/lib64", "/libx32", "/etc"};
  std::vector<fs::path> protect;
  std::vector<fs::path> hide;
  std::vector<std::string> allowed_hosts;
  std::map<std::string, CredentialOrigin> credentials;  // By their names.

  std::int64_t timeout_s = 180;
  std::int64_t max_timeout_s = 600;
  std::int64_t output_chars = 50000;
  std::int64_t jobs = 10;            // For each session.
  std::int64_t running_calls = 256;  // For each engine. Further calls queue.

  std::int64_t approval_timeout_s = 3600;
  bool require_denial = true;
  bool ignore_redundant_escalation = false;
  std::int64_t refusal_repeats = 5;  // 0 turns the breaker off.
  std::vector<ApprovalRule> approval_rules;

  std::vector<std::string> guarded;
  std::vector<GateRule> gate_rules;

  std::map<std::string, std::vector<std::string>> surfaces;
  std::vector<Hook> hooks;
  HistoryConfig history;

  bool HasHooks(HookTime when, std::string_view tool) const {
    return std::ranges::any_of(hooks, [&](const Hook& hook) { return hook.Applies(when, tool); });
  }

  // Whether the operator opted out of confinement, with the backend "none".
  bool unconfined() const { return sandbox.backends == std::vector{Backend::kNone}; }
};

// The defaults, overlaid with `toml`. Any fault is kInvalidConfig, and names `origin`, the line and
// the valid choices.
[[nodiscard]] Result<Config> ParseConfig(std::string_view toml, std::string_view origin);

// The same for a file, which must exist.
[[nodiscard]] Result<Config> LoadConfig(const fs::path& file);

template <>
struct Names<HookTime> {
  static constexpr std::string_view kKind = "time";
  static constexpr auto kValues = std::to_array<std::string_view>({"before", "after"});
};

template <>
struct Names<LogContent> {
  static constexpr std::string_view kKind = "content";
  static constexpr auto kValues = std::to_array<std::string_view>({"metadata", "full"});
};

}  // namespace paddock
