#pragma once

#include <string_view>
#include <vector>

#include <paddock/policy.h>

namespace paddock {

// Stands for knobs that match no preset. It can be neither chosen nor defined.
inline constexpr std::string_view kCustomPreset = "custom";

using PresetTable = std::vector<Preset>;

PresetTable BuiltInPresets();

// Else kInvalidArguments with the valid choices.
[[nodiscard]] Result<Preset> FindPreset(const PresetTable& table, std::string_view name);

// `chosen` if it still matches `policy`, else the first preset that does, else kCustomPreset.
std::string PresetName(const PresetTable& table, const Policy& policy, std::string_view chosen);

}  // namespace paddock
