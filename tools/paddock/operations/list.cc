#include "tools/paddock/operations/list.h"

#include <iterator>

#include "tools/paddock/audit/operations.h"

namespace paddock::cli {
namespace {

Operations Both(Operations first, Operations second) {
  std::move(second.begin(), second.end(), std::back_inserter(first));
  return first;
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
      {"Sessions", SessionOperations()},
      {"Policy", PolicyOperations()},
      {"Approvals", ApprovalOperations()},
      {"Audit", AuditOperations()},
      {"Servers", Both(ServeOperations(), McpOperations())},
      {"This machine", Both(MachineOperations(), CompletionOperations())},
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
