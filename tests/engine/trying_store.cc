#include "tests/engine/trying_store.h"

#include <map>
#include <mutex>

#include "events/src/base/fail.h"
#include "events/src/log/session_view.h"
#include "events/src/postgres/postgres_store.h"
#include "events/src/sqlite/sqlite_store.h"

namespace paddock {
namespace {

struct PlannedFault {
  std::string type;
  int count = 0;
  bool kept = false;
};

std::mutex plan_mutex;
PlannedFault plan;

void Arm(PlannedFault fault) {
  const std::scoped_lock lock(plan_mutex);
  plan = std::move(fault);
}

// Runs `body`. If a planned fault strikes this write, returns whether it is kept all the same.
Result<std::optional<bool>> Rehearse(const WriteScope& scope, Writer& writer,
                                     const std::function<Status(Writer&)>& body) {
  std::map<std::string, std::int64_t> lengths;
  for (const std::string& session : scope.changes) {
    if (const Result<Chain> chain = writer.Describe(session)) lengths[session] = chain->events;
  }
  TRY(body(writer));
  const std::scoped_lock lock(plan_mutex);
  const auto has_planned_type = [&](const auto& before) {
    const auto event =
        SessionView(writer, before.first).Last({.type = plan.type, .from = before.second});
    return event && *event;
  };
  if (plan.count == 0 || std::ranges::none_of(lengths, has_planned_type)) return std::nullopt;
  --plan.count;
  return plan.kept;
}

class TryingStore final : public Store {
 public:
  explicit TryingStore(std::unique_ptr<Store> real) : real_(std::move(real)) {}

  Status Write(const WriteScope& scope, const std::function<Status(Writer&)>& body) override {
    bool rehearsed = false;
    std::optional<bool> struck;
    Status first = real_->Write(scope, [&](Writer& writer) -> Status {
      struck = TRY(Rehearse(scope, writer, body));
      rehearsed = true;
      return Fail(Code::kStorage, "a conflict");
    });
    if (!rehearsed) return first;
    if (struck != false) TRY(real_->Write(scope, body));
    return struck ? Fail(Code::kStorage, "the connection was lost") : Status();
  }

  Status Read(const std::function<Status(const Snapshot&)>& body) override {
    return real_->Read(body);
  }
  Status Peek(const std::function<Status(const Snapshot&)>& body) override {
    std::ignore = real_->Peek(body);
    return real_->Peek(body);
  }
  Result<Remains> Purge() override { return real_->Purge(); }
  Result<std::int64_t> Compact() override { return real_->Compact(); }
  Result<std::vector<std::string>> CheckStorage() override { return real_->CheckStorage(); }
  Result<bool> RepairStorage() override { return real_->RepairStorage(); }
  Status CheckNotMoved() override { return real_->CheckNotMoved(); }
  bool lost() const override { return real_->lost(); }
  std::string presence() const override { return real_->presence(); }
  Result<std::shared_ptr<const Lease>> TakeLease() override { return real_->TakeLease(); }
  void Hurry() override { real_->Hurry(); }
  ServerAccess access() const override { return real_->access(); }
  const std::string& salt() const override { return real_->salt(); }

 private:
  const std::unique_ptr<Store> real_;
};

}  // namespace

void LoseTheReplyToACommitOf(std::string_view type) { Arm({std::string(type), 1, true}); }
void FailCommitsOf(std::string_view type, int count) { Arm({std::string(type), count, false}); }
void EndStoreFaults() { Arm({}); }

// The linker takes this in place of the library's.
Result<std::unique_ptr<Store>> OpenStore(const fs::path& directory, const StoreOptions& options) {
  std::unique_ptr<Store> real =
      TRY(options.url.empty() ? OpenSqliteStore(directory, options) : OpenPostgresStore(options));
  return std::make_unique<TryingStore>(std::move(real));
}

}  // namespace paddock
