// An operator's changes to a session's credentials.
#pragma once

#include <string>

#include "engine/src/model/session_policy.h"
#include "engine/src/runtime/transaction.h"

namespace paddock {

// Logs the binding as it is, and shuts out the releases that would ignore it.
[[nodiscard]] Status LogBinding(Transaction& transaction, const CredentialBinding& binding,
                                const Actor& by);

// Session::AddCredential and Session::RevokeCredential.
[[nodiscard]] Result<CredentialBinding> BindCredential(Transaction& transaction,
                                                       const CredentialBinding& wanted,
                                                       const Actor& by);
[[nodiscard]] Result<CredentialBinding> UnbindCredential(Transaction& transaction,
                                                         const std::string& name, const Actor& by);

}  // namespace paddock
