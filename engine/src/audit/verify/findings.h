#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <paddock/audit.h>

#include "events/src/base/strings.h"
#include "events/src/base/utf8.h"

namespace paddock {

// The rules that a log can break. docs/verify.md describes each.
enum class FindingKind {
  kStorage,
  kGap,
  kHash,
  kMalformed,
  kMissingSession,
  kUnrecordedSession,
  kRewrittenSession,
  kUnknownHead,
  kHeader,
  kPolicy,
  kAuthority,
  kApproval,
  kAnswer,
  kGrant,
  kCallOrder,
  kLocked,
  kInheritance,
  kHistory,
  kContent,
  kSignature,
  kCredential,
};

template <>
struct Names<FindingKind> {
  static constexpr std::string_view kKind = "finding";
  static constexpr auto kValues = std::to_array<std::string_view>({"storage",
                                                                   "gap",
                                                                   "hash",
                                                                   "malformed",
                                                                   "missing-session",
                                                                   "unrecorded-session",
                                                                   "rewritten-session",
                                                                   "unknown-head",
                                                                   "header",
                                                                   "policy",
                                                                   "authority",
                                                                   "approval",
                                                                   "answer",
                                                                   "grant",
                                                                   "call-order",
                                                                   "locked",
                                                                   "inheritance",
                                                                   "history",
                                                                   "content",
                                                                   "signature",
                                                                   "credential"});
};

// Adds findings about one session to a verdict, which stays small however damaged the log is.
class Findings {
 public:
  Findings(Verdict& verdict, std::string_view session) : verdict_(verdict), session_(session) {}

  const std::string& session() const { return session_; }
  // Whether the session has, or may have, any.
  bool any() const {
    return verdict_.omitted > 0 ||
           std::ranges::count(verdict_.findings, session_, &Finding::session) > 0;
  }
  Findings About(std::string_view session) const { return {verdict_, session}; }

  template <typename... Parts>
  void Add(std::optional<std::int64_t> seq, FindingKind fault, const Parts&... parts) const {
    constexpr size_t kMostFindings = 1000;
    constexpr size_t kMessageChars = 1000;
    if (verdict_.findings.size() == kMostFindings) {
      ++verdict_.omitted;
      return;
    }
    verdict_.findings.push_back(
        {session_, seq, Cat(fault), std::string(FirstChars(Cat(parts...), kMessageChars))});
  }

 private:
  Verdict& verdict_;
  std::string session_;
};

}  // namespace paddock
