#include "engine/src/calls/credential_values.h"

#include <cstdlib>
#include <deque>
#include <mutex>

#include "engine/src/sessions/locks.h"
#include "events/src/base/io.h"
#include "sandbox/src/network/credentials/binding.h"
#include "sandbox/src/network/credentials/blanker.h"

namespace paddock {

Result<std::string> ReadConfiguredValue(const CredentialOrigin& origin) {
  if (origin.from_file.empty()) {
    if (const char* const value = std::getenv(origin.from_env.c_str())) return std::string(value);
    return Fail(Code::kNotFound, "it has no value, since the engine's variable ", origin.from_env,
                " is not set");
  }
  Result<std::string> text = ReadFile(origin.from_file, 65536);
  if (!text) return Fail(Code::kNotFound, "its from_file cannot be read: ", text.error().message);
  text->erase(text->find_last_not_of("\r\n") + 1);
  return text;
}

// What is blanked in output. A host's value may be a customer's choice, so it counts only for the
// tenant that it was given for.
class CredentialValues::Known {
 public:
  static constexpr std::string_view kEveryTenant{};

  void AddForGood(const Result<std::string>& value) {
    const std::scoped_lock lock(mutex_);
    if (IsTelling(value)) lasting_.push_back(*value);
  }

  void Add(const std::string& tenant, const Result<std::string>& value) {
    constexpr std::ptrdiff_t kMostOfATenant = 256;
    constexpr size_t kMostOfAll = 4096;
    if (!IsTelling(value)) return;
    Recent used{tenant, *value};
    const std::scoped_lock lock(mutex_);
    std::erase(recent_, used);
    recent_.push_back(std::move(used));
    if (std::ranges::count(recent_, tenant, &Recent::tenant) > kMostOfATenant)
      recent_.erase(std::ranges::find(recent_, tenant, &Recent::tenant));
    if (recent_.size() > kMostOfAll) recent_.pop_front();
  }

  std::vector<std::string> For(const std::string& tenant) const {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> values = lasting_;
    for (const Recent& used : recent_) {
      if (used.tenant == tenant || used.tenant == kEveryTenant) values.push_back(used.value);
    }
    return values;
  }

 private:
  struct Recent {
    std::string tenant;
    std::string value;

    bool operator==(const Recent&) const = default;
  };

  static bool IsTelling(const Result<std::string>& value) {
    constexpr size_t kShortest = 8;  // A shorter one would turn up by chance.
    return value && value->size() >= kShortest && CheckCredentialValue(*value);
  }

  mutable std::mutex mutex_;
  std::vector<std::string> lasting_;
  std::deque<Recent> recent_;  // The last used comes last.
};

CredentialValues::CredentialValues(const Config& config, const ThreadPool& callbacks,
                                   CredentialSource host)
    : callbacks_(callbacks),
      origins_(config.credentials),
      host_(std::move(host)),
      known_(std::make_shared<Known>()) {
  for (const auto& [name, origin] : origins_) {
    Result<std::string> value = ReadConfiguredValue(origin);
    known_->AddForGood(value);
    if (origin.from_file.empty()) from_env_.emplace(name, std::move(value));
  }
}

void CredentialValues::Get(const std::string& tenant, CredentialRequest request,
                           CredentialReply reply) const {
  if (const auto value = from_env_.find(request.name); value != from_env_.end())
    return reply(value->second);
  const auto origin = origins_.find(request.name);
  if (origin == origins_.end() && !host_) {
    return reply(Fail(Code::kNotFound, "it has no value, since the configuration has no ",
                      "[credentials.", request.name, "] and there is no host to ask"));
  }
  std::string audience(origin == origins_.end() ? std::string_view(tenant) : Known::kEveryTenant);
  const CredentialReply answer = [known = known_, audience = std::move(audience),
                                  reply = std::move(reply)](Result<std::string> value) {
    known->Add(audience, value);
    reply(std::move(value));
  };
  callbacks_.Post([this, origin, answer, request = std::move(request)] {
    if (request.stop.stop_requested()) return;
    if (origin != origins_.end()) return answer(ReadConfiguredValue(origin->second));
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

void CredentialValues::BlankKnown(const std::string& tenant, Report& report) const {
  const std::vector<std::string> values = known_->For(tenant);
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
