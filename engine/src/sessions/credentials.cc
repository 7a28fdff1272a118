#include "engine/src/sessions/credentials.h"

#include "engine/src/sessions/switches.h"
#include "events/src/base/utf8.h"
#include "sandbox/src/network/credentials/binding.h"

namespace paddock {

Status LogBinding(Transaction& transaction, const CredentialBinding& binding, const Actor& by) {
  TRY(transaction.writer().Upgrade());
  TRY(transaction.Append(record::CredentialAdded{binding, by}));
  return {};
}

Result<CredentialBinding> BindCredential(Transaction& transaction, const CredentialBinding& wanted,
                                         const Actor& by) {
  constexpr size_t kMostCredentials = 64;
  CredentialBinding binding = TRY(ParseBinding(wanted));
  const SessionPolicy session = TRY(LoadPolicy(transaction));
  if (const auto old = session.credentials.find(binding.name); old != session.credentials.end()) {
    if (old->second.binding == binding) return binding;
    if (!BindingCovers(binding, old->second.binding))
      TRY(UnbindCredential(transaction, binding.name, by));
  } else if (session.credentials.size() >= kMostCredentials) {
    return Fail(Code::kLimitReached, "a session has at most ", kMostCredentials,
                " credentials; revoke one first");
  }
  TRY(LogBinding(transaction, binding, by));
  return binding;
}

Result<CredentialBinding> UnbindCredential(Transaction& transaction, const std::string& name,
                                           const Actor& by) {
  const SessionPolicy session = TRY(LoadPolicy(transaction));
  const auto found = session.credentials.find(name);
  if (found == session.credentials.end()) {
    return Fail(Code::kNotFound, "the session has no credential \"", FirstChars(name, 140),
                "\"; `paddock credentials list ", transaction.id(), "` shows those that it has");
  }
  TRY(SwitchTree(transaction, by, [&](Transaction& each, const Actor& actor) -> Status {
    const Chain chain = TRY(each.snapshot().Describe(each.id()));
    if (chain.sealed) return {};  // An import may name any parent.
    const SessionPolicy policy = TRY(LoadPolicy(each));
    if (policy.credentials.contains(name)) TRY(each.Append(record::CredentialRevoked{name, actor}));
    return {};
  }));
  return found->second.binding;
}

}  // namespace paddock
