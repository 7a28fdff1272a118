#include "sandbox/src/network/credentials/call_credentials.h"

#include "events/src/base/fail.h"
#include "sandbox/src/network/credentials/binding.h"

namespace paddock {

std::string UnansweredNote(std::string_view name) {
  return Cat("the credential ", name, " was not sent: the host gave no value in time");
}

CallCredentials::CallCredentials(CredentialAccess access) : access_(std::move(access)) {
  for (const CredentialBinding& binding : access_.bindings) {
    placeholders_[binding.name] = PlaceholderFor(binding.name, access_.scratch);
    revocations_.try_emplace(binding.name);
  }
}

CredentialTexts CallCredentials::PlaceholdersFor(const Destination& destination) const {
  CredentialTexts bound;
  for (const CredentialBinding& binding : access_.bindings) {
    if (AnyHostCovers(binding.hosts, destination.Text()))
      bound.insert(*placeholders_.find(binding.name));
  }
  return bound;
}

void CallCredentials::Fetch(const std::string& name, const std::stop_token& stop,
                            CredentialReply done) {
  const auto refuse = [](const auto&... why) { return Fail(Code::kNotFound, why...); };
  if (!access_.lookup) return done(refuse("nothing gives it a value"));
  const auto answered = std::make_shared<bool>(false);
  access_.lookup(name, stop,
                 [this, name, stop, refuse, answered, entry = unanswered_.insert(name),
                  done = std::move(done)](Result<std::string> value) {
                   if (stop.stop_requested() || std::exchange(*answered, true)) return;
                   unanswered_.erase(entry);
                   if (revocation(name).stop_requested()) return done(refuse(WhyGone("it")));
                   const Status fit = value ? CheckCredentialValue(*value) : Status();
                   done(fit ? std::move(value) : refuse("its value ", fit.error().message));
                 });
}

void CallCredentials::Revoke(const std::string& name) {
  if (const auto found = revocations_.find(name); found != revocations_.end())
    found->second.request_stop();
}

void CallCredentials::Withdraw() {
  withdrawn_ = true;
  for (auto& [name, revocation] : revocations_) revocation.request_stop();
}

std::string CallCredentials::WhyGone(std::string_view subject) const {
  return withdrawn_ ? "the call was stopped" : Cat(subject, " has been revoked");
}

std::stop_token CallCredentials::revocation(const std::string& name) const {
  return revocations_.at(name).get_token();
}

}  // namespace paddock
