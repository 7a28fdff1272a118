#include "engine/src/audit/verify/vouching.h"

#include "engine/src/transfer/signed_head.h"
#include "events/src/base/fail.h"

namespace paddock {

Result<Vouching> Vouching::Read(const std::optional<std::string>& head,
                                const std::optional<std::string>& key) {
  Vouching vouching;
  if (key) vouching.key = TRY(Ed25519Key::Public(*key));
  if (!head) return vouching;
  const std::string_view text = Trim(*head);
  const Result<SignedHead> parsed =
      text.starts_with('{') ? ParseSignedHead(text) : SignedHead{AsciiLower(text)};
  if (!parsed) {
    return Fail(
        Code::kInvalidArguments,
        "the head is neither a hash nor the line of `checkpoint --sign`: ", parsed.error().message);
  }
  vouching.head = *parsed;
  return vouching;
}

void Vouching::CheckSignature(const SignedHead& signed_head, std::string_view what,
                              const Findings& findings) const {
  if (!key || IsSignedBy(*key, signed_head)) return;
  findings.Add(std::nullopt, FindingKind::kSignature, "this key did not sign ", what,
               ": it was changed, or signed with another key");
}

}  // namespace paddock
