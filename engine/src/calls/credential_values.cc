#include "engine/src/calls/credential_values.h"

#include <cstdlib>
#include <mutex>

#include "engine/src/sessions/locks.h"
#include "events/src/base/io.h"
#include "sandbox/src/network/credentials/binding.h"
#include "sandbox/src/network/credentials/blanker.h"

namespace paddock {
namespace {

Result<std::string> ReadValueFile(const fs::path& file) {
  Result<std::string> text = ReadFile(file, 65536);
  if (!text) return Fail(Code::kNotFound, "its from_file cannot be read: ", text.error().message);
  text->erase(text->find_last_not_of("\r\n") + 1);
  return text;
}

}  // namespace

class CredentialValues::Known {
 public:
  void Add(const Result<std::string>& value, bool for_good) {
    constexpr size_t kShortest = 8;  // A shorter one would turn up by chance.
    constexpr size_t kMostPassing = 256;
    if (!value || value->size() < kShortest || !CheckCredentialValue(*value)) return;
    const std::scoped_lock lock(mutex_);
    std::erase(passing_, *value);
    if (Contains(lasting_, *value)) return;
    (for_good ? lasting_ : passing_).push_back(*value);
    if (passing_.size() > kMostPassing) passing_.erase(passing_.begin());
  }

  std::vector<std::string> All() const {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> all = lasting_;
    all.insert(all.end(), passing_.begin(), passing_.end());
    return all;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> lasting_;
  std::vector<std::string> passing_;  // The last used comes last.
};

CredentialValues::CredentialValues(const Config& config, const ThreadPool& callbacks,
                                   CredentialSource host)
    : callbacks_(callbacks),
      origins_(config.credentials),
      host_(std::move(host)),
      known_(std::make_shared<Known>()) {
  for (const auto& [name, origin] : origins_) {
    if (!origin.from_file.empty()) {
      known_->Add(ReadValueFile(origin.from_file), /*for_good=*/true);
    } else if (const char* const value = std::getenv(origin.from_env.c_str())) {
      known_->Add(from_env_[name] = value, /*for_good=*/true);
    }
  }
}

void CredentialValues::Get(CredentialRequest request, CredentialReply reply) const {
  const auto origin = origins_.find(request.name);
  if (origin != origins_.end() && origin->second.from_file.empty()) {
    const auto value = from_env_.find(request.name);
    if (value != from_env_.end()) return reply(value->second);
    return reply(Fail(Code::kNotFound, "it has no value, since the engine's variable ",
                      origin->second.from_env, " is not set"));
  }
  if (origin == origins_.end() && !host_) {
    return reply(Fail(Code::kNotFound, "it has no value, since the configuration has no ",
                      "[credentials.", request.name, "] and there is no host to ask"));
  }
  const CredentialReply answer = [known = known_,
                                  reply = std::move(reply)](Result<std::string> value) {
    known->Add(value, /*for_good=*/false);
    reply(std::move(value));
  };
  callbacks_.Post([this, origin, answer, request = std::move(request)] {
    if (request.stop.stop_requested()) return;
    if (origin != origins_.end()) return answer(ReadValueFile(origin->second.from_file));
    // The host's own words may hold anything.
    const auto pass_on = [answer](Result<std::string> value) {
      answer(value ? std::move(value) : Fail(Code::kNotFound, "the host gave no value"));
    };
    try {
      host_(request, pass_on);
    } catch (...) {
      pass_on(Fail(Code::kNotFound, ""));
      throw;
    }
  });
}

void CredentialValues::BlankKnown(Report& report) const {
  const std::vector<std::string> values = known_->All();
  if (values.empty()) return;
  CallResult& result = report.result;
  for (std::string* text :
       {&result.stdout_text, &result.stderr_text, &result.notes, &report.content})
    Blank(*text, values);
  if (report.output) Blank(*report.output, values);
  if (report.diff) Blank(*report.diff, values);
}

Result<std::vector<std::string>> RevokedSince(const SessionView& log, std::int64_t from) {
  const std::vector<Event> events =
      TRY(log.All({.type = record::CredentialRevoked::kType, .from = from}));
  std::vector<std::string> names;
  for (const Event& event : events) {
    auto revoked = TRY(ReadRecord<record::CredentialRevoked>(event));
    names.push_back(std::move(revoked.name));
  }
  return names;
}

Status CheckStillBound(const SessionView& log, std::int64_t start_seq, const std::string& name) {
  const SessionPolicy session = TRY(LoadHeaderAndLock(log));
  TRY(RequireUnlocked(log, session));
  const std::vector<std::string> revoked = TRY(RevokedSince(log, start_seq));
  return Contains(revoked, name) ? Fail(Code::kNotFound, "it has been revoked") : Status();
}

}  // namespace paddock
