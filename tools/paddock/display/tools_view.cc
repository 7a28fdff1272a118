#include <algorithm>

#include <nlohmann/json.hpp>

#include "events/src/base/fail.h"
#include "tools/paddock/display/table.h"
#include "tools/paddock/display/views.h"

namespace paddock::cli {

std::string ToolsText(std::string_view schemas) {
  Table table({"TOOL", "NEEDS", "DESCRIPTION"});
  for (const auto& tool : nlohmann::json::parse(schemas)) {
    const auto required = tool.at("inputSchema").value("required", std::vector<std::string>());
    const std::string description = tool.value("description", "") + " ";
    const size_t first_sentence = std::min(description.find(". "), description.find(".\n"));
    table.Add({tool.value("name", ""), Join(required), description.substr(0, first_sentence)});
  }
  return table.Render() + "\n`paddock tools --format mcp` prints the whole schemas.\n";
}

}  // namespace paddock::cli
