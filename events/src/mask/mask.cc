#include "events/src/mask/mask.h"

#include "events/src/base/strings.h"
#include "events/src/mask/live.h"
#include "events/src/mask/secret_names.h"

namespace paddock {
namespace {

using mask::Content;
using mask::Span;
using mask::Spans;

Spans SecretsToMask(MaskAs kind, std::string_view text) {
  switch (kind) {
    case MaskAs::kCommand:
      return mask::OnlyDataOfCommand(mask::FindSecrets(text, Content::kCode), text);
    case MaskAs::kSource:
      return mask::OnlyDataOfSource(mask::FindSecrets(text, Content::kCode), text);
    case MaskAs::kCode:
      return mask::OnlyPlainWords(mask::FindSecrets(text, Content::kCode), text);
    case MaskAs::kChange:
      return mask::OnlyDataOfChange(mask::FindSecrets(text, Content::kChange), text);
    case MaskAs::kText:
      break;
  }
  return mask::FindSecrets(text, Content::kText);
}

// A member of an object is secret if it would be in an assignment.
Spans SecretsByKey(MaskAs kind, std::string_view text, std::string_view key) {
  if (!mask::IsSecretName(key) && !mask::IsListed(key, "pass auth")) return {};
  if (kind == MaskAs::kText && text.find_first_of("\"\n") != std::string_view::npos) {
    return {{0, text.size()}};
  }
  constexpr std::string_view kOpening = "secret=\"";
  Spans secrets = SecretsToMask(kind, Cat(kOpening, text, "\""));
  for (Span& span : secrets) {
    span = {span.start - kOpening.size(), std::min(span.end - kOpening.size(), text.size())};
  }
  return mask::Merged(std::move(secrets));
}

// Calls `on_secret` with each value that it replaces.
template <typename OnSecret>
std::string MaskEach(MaskAs kind, std::string_view text, std::string_view key, OnSecret on_secret) {
  // Masking one secret can change how the text around it reads, and so reveal another.
  constexpr int kMostPasses = 6;
  std::string masked(text);
  for (int pass = 0; pass < kMostPasses; ++pass) {
    Spans secrets = SecretsByKey(kind, masked, key);
    if (secrets.empty()) secrets = SecretsToMask(kind, masked);
    std::string next;
    size_t copied = 0;
    for (const Span& secret : secrets) {
      on_secret(secret.In(masked));
      next.append(masked, copied, secret.start - copied).append(mask::kMasked);
      copied = secret.end;
    }
    if (secrets.empty() || next.append(masked, copied) == masked) break;
    masked = std::move(next);
  }
  return masked;
}

}  // namespace

std::string Mask(MaskAs kind, std::string_view text, std::string_view key) {
  return MaskEach(kind, text, key, [](std::string_view) {});
}

std::string AskMasker::Mask(MaskAs kind, std::string_view text, std::string_view key) {
  typed_ = typed_ || mask::Holds(text, mask::kMasked);
  std::map<std::string, std::int64_t> here;
  std::string masked =
      MaskEach(kind, text, key, [&](std::string_view value) { ++here[std::string(value)]; });
  for (const auto& [value, times] : here) values_[value] = std::max(values_[value], times);
  return masked;
}

std::int64_t AskMasker::count() const {
  std::int64_t count = 0;
  for (const auto& [value, times] : values_) count += times;
  return count;
}

std::string AskMasker::Notice() const {
  const std::int64_t masked = count();
  std::string notice;
  if (masked == 1) notice = " 1 value that looks like a secret is masked.";
  if (masked > 1) notice = Cat(" ", masked, " values that look like secrets are masked.");
  if (typed_) {
    notice += masked == 0 ? " Nothing is hidden: \"[masked]\" is the call's own text."
                          : " The call's own text also has \"[masked]\", which is used as written.";
  }
  return notice;
}

}  // namespace paddock
