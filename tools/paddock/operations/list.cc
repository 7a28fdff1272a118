#include "tools/paddock/operations/list.h"

#include <algorithm>
#include <iterator>

#include "tools/paddock/audit/operations.h"

namespace paddock::cli {
namespace {

Operations Joined(std::initializer_list<Operations (*)()> parts) {
  Operations all;
  for (const auto part : parts) std::ranges::move(part(), std::back_inserter(all));
  return all;
}

const Operation* FindOperation(std::string_view Operation::* field, std::string_view name) {
  if (name.empty()) return nullptr;
  for (const Topic& topic : Topics()) {
    for (const Operation& operation : topic.operations) {
      if (operation.*field == name) return &operation;
    }
  }
  return nullptr;
}

}  // namespace

const std::vector<Topic>& Topics() {
  static const std::vector<Topic> kTopics = {
      {"Calls", CallOperations()},
      {"Sessions", Joined({SessionOperations, ConversationOperations, LockOperations})},
      {"Policy", Joined({PolicyOperations, GrantOperations, GateOperations})},
      {"Approvals", ApprovalOperations()},
      {"Audit", AuditOperations()},
      {"Servers", Joined({ServeOperations, McpOperations})},
      {"This machine", Joined({MachineOperations, CompletionOperations})},
  };
  return kTopics;
}

const Operation* FindCommand(std::string_view command) {
  return FindOperation(&Operation::command, command);
}

const Operation* FindMethod(std::string_view method) {
  return FindOperation(&Operation::method, method);
}

}  // namespace paddock::cli
