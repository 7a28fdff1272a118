#include "engine/src/transfer/signed_head.h"

#include "engine/src/transfer/rows.h"
#include "events/src/base/codec.h"
#include "events/src/base/crypto.h"

namespace paddock {

Result<SignedHead> SignHead(const Ed25519Key& key, const std::string& head) {
  const std::string signature = TRY(key.Sign(head));
  return SignedHead{head, Base64(signature)};
}

bool IsSignedBy(const Ed25519Key& key, const SignedHead& signed_head) {
  const std::optional<std::string> signature = FromBase64(signed_head.signature);
  return signature && key.HasSigned(signed_head.head, *signature);
}

Result<SignedHead> ParseSignedHead(std::string_view json) {
  const Json row = ParseJson(json).value_or(Json());
  SignedHead signed_head{TextOf(row, "head"), TextOf(row, "signature")};
  if (Dump(row) == ToJson(signed_head)) return signed_head;
  return Fail(
      Code::kCorruptLog,
      R"(a signature is an object with only "algorithm": "ed25519", "head" and "signature")");
}

std::string ToJson(const SignedHead& signed_head) {
  return JsonObject({{"algorithm", Quoted("ed25519")},
                     {"head", Quoted(signed_head.head)},
                     {"signature", Quoted(signed_head.signature)}});
}

}  // namespace paddock
