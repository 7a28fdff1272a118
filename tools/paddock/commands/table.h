#pragma once

#include "tools/paddock/operations/operation.h"

namespace paddock::cli {

const Topics& AllTopics();

// The parts of it that this folder defines, each beside its handlers.
Operations CallOperations();
Operations SessionOperations();
Operations ConversationOperations();
Operations LockOperations();
Operations FileOperations();
Operations HistoryOperations();
Operations PolicyOperations();
Operations GrantOperations();
Operations CredentialOperations();
Operations ExplainingOperations();
Operations MonitoringOperations();
Operations ApprovalOperations();
Operations MachineOperations();

}  // namespace paddock::cli
