// The credentials of one call, for its proxy. Used only on the loop's thread.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include <paddock/sandbox.h>

#include "sandbox/src/network/credentials/authority.h"
#include "sandbox/src/network/credentials/mediator.h"

namespace paddock {

// What a call's proxy needs beyond its hosts.
struct CredentialAccess {
  std::vector<CredentialBinding> bindings;
  fs::path scratch;
  CredentialLookup lookup;  // It answers on the loop's thread, and never from within the call.
  std::shared_ptr<const TlsAuthority> authority;
};

// For the result of a call that waited for a value in vain.
std::string UnansweredNote(std::string_view name);

class CallCredentials {
 public:
  explicit CallCredentials(CredentialAccess access);

  const std::vector<CredentialBinding>& bindings() const { return access_.bindings; }
  const TlsAuthority& authority() const { return *access_.authority; }
  const CredentialTexts& placeholders() const { return placeholders_; }
  // Those that are bound to `destination`, revoked or not.
  CredentialTexts PlaceholdersFor(const Destination& destination) const;

  // Every form in which the call has sent a value.
  std::vector<std::string>& secrets() { return secrets_; }

  // Gives `done` a value that is fit to send, or else the reason: once at most, and not after
  // `stop`, which must come before this object's end.
  void Fetch(const std::string& name, const std::stop_token& stop, CredentialReply done);
  // The names that have been asked for and have had no answer.
  const std::multiset<std::string>& unanswered() const { return unanswered_; }

  void Revoke(const std::string& name);
  // Takes them all from a call that is being stopped. Its session keeps them.
  void Withdraw();
  // Why one is gone, for a note: `subject` has been revoked, or the call was stopped.
  std::string WhyGone(std::string_view subject) const;
  std::stop_token revocation(const std::string& name) const;

 private:
  CredentialAccess access_;
  CredentialTexts placeholders_;
  std::map<std::string, std::stop_source> revocations_;
  std::multiset<std::string> unanswered_;
  std::vector<std::string> secrets_;
  bool withdrawn_ = false;
};

}  // namespace paddock
