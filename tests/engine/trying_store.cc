#include "tests/engine/trying_store.h"

#include <mutex>

#include "events/src/base/fail.h"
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
Result<std::optional<bool>> Rehearse(Writer& writer, const std::function<Status(Writer&)>& body) {
  const Cursor before = TRY(writer.CursorHere());
  TRY(body(writer));
  const std::scoped_lock lock(plan_mutex);
  if (plan.count == 0) return std::nullopt;
  const std::vector<SessionChange> changes = TRY(writer.ChangesSince(before));
  if (std::ranges::count(changes, plan.type, &SessionChange::type) == 0) return std::nullopt;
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
      struck = TRY(Rehearse(writer, body));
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
  Result<Remains> Purge() override { return real_->Purge(); }
  Result<std::int64_t> Compact() override { return real_->Compact(); }
  Result<std::vector<std::string>> CheckStorage() override { return real_->CheckStorage(); }
  Result<bool> RepairStorage() override { return real_->RepairStorage(); }
  bool lost() const override { return real_->lost(); }
  const std::string& presence() const override { return real_->presence(); }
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
  std::unique_ptr<Store> real = TRY(OpenSqliteStore(directory, options));
  return std::make_unique<TryingStore>(std::move(real));
}

}  // namespace paddock
