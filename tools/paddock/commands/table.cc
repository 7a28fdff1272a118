#include "tools/paddock/commands/table.h"

#include <algorithm>
#include <iterator>

#include "tools/paddock/audit/operations.h"
#include "tools/paddock/cli/completion.h"
#include "tools/paddock/mcp/operations.h"
#include "tools/paddock/serve/server.h"

namespace paddock::cli {
namespace {

Operations Joined(std::initializer_list<Operations (*)()> parts) {
  Operations all;
  for (const auto part : parts) std::ranges::move(part(), std::back_inserter(all));
  return all;
}

}  // namespace

const Topics& AllTopics() {
  static const Topics kTopics = {
      {"Calls", CallOperations()},
      {"Sessions", Joined({SessionOperations, ConversationOperations, LockOperations})},
      {"Files", Joined({FileOperations, HistoryOperations})},
      {"Policy",
       Joined({PolicyOperations, GrantOperations, CredentialOperations, ExplainingOperations})},
      {"Approvals", ApprovalOperations()},
      {"Monitoring", MonitoringOperations()},
      {"Audit", AuditOperations()},
      {"Servers", Joined({ServeOperations, McpOperations})},
      {"This machine", Joined({MachineOperations, CompletionOperations})},
  };
  return kTopics;
}

}  // namespace paddock::cli
