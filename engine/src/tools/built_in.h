// What each of Paddock's own tools acts on. The log's readers need that without the tools.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "engine/src/files/patch_format.h"
#include "engine/src/model/tool_traits.h"

namespace paddock {

struct BuiltInTool {
  std::string_view name;
  ToolTraits traits;
};

inline constexpr BuiltInTool kBashTool = {
    "bash", {.effect = Effect::kRunsCommand, .command = "command", .workdir = "workdir"}};
inline constexpr BuiltInTool kReadFileTool = {"read_file",
                                              {.effect = Effect::kReads, .path = "path"}};
inline constexpr BuiltInTool kListFilesTool = {
    "list_files", {.effect = Effect::kReads, .path = "path", .title = "glob"}};
inline constexpr BuiltInTool kSearchFilesTool = {
    "search_files", {.effect = Effect::kReads, .path = "path", .title = "pattern"}};
inline constexpr BuiltInTool kWriteFileTool = {"write_file",
                                               {.effect = Effect::kEditsFile, .path = "path"}};
inline constexpr BuiltInTool kPatchTool = {"patch", {.effect = Effect::kEditsFile, .path = "path"}};
inline constexpr BuiltInTool kApplyPatchTool = {
    "apply_patch", {.effect = Effect::kEditsFile, .path = "patch", .find_paths = PathsInPatch}};
inline constexpr BuiltInTool kDeleteFileTool = {"delete_file",
                                                {.effect = Effect::kEditsFile, .path = "path"}};
inline constexpr BuiltInTool kJobOutputTool = {"job_output", {.effect = Effect::kTendsJob}};
inline constexpr BuiltInTool kJobInputTool = {
    "job_input", {.effect = Effect::kTendsJob, .title = "text", .job = "job_id"}};
inline constexpr BuiltInTool kJobKillTool = {"job_kill", {.effect = Effect::kTendsJob}};
inline constexpr BuiltInTool kJobListTool = {"job_list", {.effect = Effect::kTendsJob}};

inline constexpr std::array kBuiltInTools = {kBashTool,        kReadFileTool,   kListFilesTool,
                                             kSearchFilesTool, kWriteFileTool,  kPatchTool,
                                             kApplyPatchTool,  kDeleteFileTool, kJobOutputTool,
                                             kJobInputTool,    kJobKillTool,    kJobListTool};

// kUndeclaredTool for any other.
inline const ToolTraits& TraitsOfTool(std::string_view name) {
  const auto* const found = std::ranges::find(kBuiltInTools, name, &BuiltInTool::name);
  return found == kBuiltInTools.end() ? kUndeclaredTool : found->traits;
}

}  // namespace paddock
