#include "presets/src/table.h"

#include "events/src/base/fail.h"

namespace paddock {

PresetTable BuiltInPresets() {
  using enum Mode;
  return {
      {"read-only",
       {kReadOnly, Network::kOff, Approval::kAsk, Gate::kNone},
       "Reads only; asks for anything more"},
      {"workspace-write",
       {kWorkspaceWrite, Network::kOff, Approval::kAsk, Gate::kNone},
       "Changes the workspace; asks for anything more"},
      {"danger-full-access",
       {kDangerFullAccess, Network::kHost, Approval::kNever, Gate::kNone},
       "No sandbox and no asks; still logged"},
      {"gated-safe",
       {kReadOnly, Network::kOff, Approval::kNever, Gate::kSafe},
       "Refuses every command that might write"},
      {"gated-ask",
       {kWorkspaceWrite, Network::kOutbound, Approval::kAsk, Gate::kAsk},
       "Asks before every command that might write"},
      {"gated-auto",
       {kWorkspaceWrite, Network::kOutbound, Approval::kNever, Gate::kAuto},
       "Runs all but dangerous commands, unattended"},
  };
}

Result<Preset> FindPreset(const PresetTable& table, std::string_view name) {
  std::vector<std::string_view> names;
  for (const Preset& preset : table) {
    if (preset.name == name) return preset;
    names.emplace_back(preset.name);
  }
  const std::string problem = name == kCustomPreset
                                  ? "\"custom\" only stands for knobs that match no preset"
                                  : Cat("unknown preset \"", name, "\"");
  return Fail(Code::kInvalidArguments, problem, "; choose from: ", Join(names));
}

std::string PresetName(const PresetTable& table, const Policy& policy, std::string_view chosen) {
  std::string_view name = kCustomPreset;
  for (const Preset& preset : table) {
    if (preset.policy == policy && (name == kCustomPreset || preset.name == chosen)) {
      name = preset.name;
    }
  }
  return std::string(name);
}

}  // namespace paddock
