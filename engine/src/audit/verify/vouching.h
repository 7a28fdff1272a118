// What the one who verifies brings from outside the log: a head, and a key.
#pragma once

#include <optional>
#include <string>

#include "engine/src/audit/verify/findings.h"
#include "events/src/base/ed25519.h"

namespace paddock {

struct Vouching {
  // From the members of these names in VerifyOptions. Fails with kInvalidArguments.
  [[nodiscard]] static Result<Vouching> Read(const std::optional<std::string>& head,
                                             const std::optional<std::string>& key);

  // With a key, adds a finding unless that made the signature of `what`.
  void CheckSignature(const SignedHead& signed_head, std::string_view what,
                      const Findings& findings) const;

  std::optional<SignedHead> head;  // Its signature is empty if it is a bare hash.
  std::optional<Ed25519Key> key;
};

}  // namespace paddock
