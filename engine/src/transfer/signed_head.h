// The signature of a chain's head, which through the hashes covers every event of the chain. What
// is signed is the head's 64 characters, so that `openssl` alone can check it.
#pragma once

#include <string>
#include <string_view>

#include <paddock/audit.h>

#include "events/src/base/ed25519.h"

namespace paddock {

[[nodiscard]] Result<SignedHead> SignHead(const Ed25519Key& key, const std::string& head);
bool IsSignedBy(const Ed25519Key& key, const SignedHead& signed_head);

// What ToJson wrote, however it is spaced. Else kCorruptLog.
[[nodiscard]] Result<SignedHead> ParseSignedHead(std::string_view json);

}  // namespace paddock
