#include "engine/src/runtime/transaction.h"

#include <utility>
#include <vector>

#include "engine/src/model/tags.h"
#include "engine/src/runtime/diagnostics.h"

namespace paddock {

Result<Transaction> Transaction::Claim(Writer& writer, std::string_view id) {
  TRY(writer.Claim(id));
  return Transaction(writer, id);
}

Result<std::int64_t> Transaction::Append(Record record) {
  CallState* call = nullptr;
  if (!CallIdOf(record).empty()) call = TRY(Load(CallIdOf(record)));
  const std::int64_t seq = TRY(writer_.Append(id(), TypeOf(record), DataOf(record)));
  for (std::string& tag : LastingTags(record)) TRY(writer_.Tag(id(), {std::move(tag), seq}));
  if (call == nullptr) return seq;
  if (trace_ != nullptr) {
    if (auto step = TraceOf(id(), *call, record)) trace_->push_back(*std::move(step));
  }

  const std::vector<TagRow> before = PassingTags(*call);
  call->Apply({.seq = seq, .time = now()}, std::move(record));
  const std::vector<TagRow> after = PassingTags(*call);
  for (const TagRow& row : before) {
    if (!Contains(after, row)) TRY(writer_.Untag(id(), row));
  }
  for (const TagRow& row : after) {
    if (!Contains(before, row)) TRY(writer_.Tag(id(), row));
  }
  return seq;
}

Result<CallState*> Transaction::Load(std::string_view call_id) {
  if (const auto known = calls_.find(call_id); known != calls_.end()) return &known->second;
  CallState call = TRY(LoadCall(*this, call_id));
  return &calls_.emplace(call_id, std::move(call)).first->second;
}

Result<const CallState*> Transaction::Call(std::string_view call_id) { return Load(call_id); }

Result<const CallState*> Transaction::CallOf(const Event& event) {
  const Record record = TRY(ReadRecord(event));
  CallState* const call = TRY(Load(CallIdOf(record)));
  const std::optional<OpenRun> run = RunStartedBy(event, record);
  if (run && run->older && call->FindRun(run->seq) == nullptr) call->runs.push_back(*run);
  return call;
}

}  // namespace paddock
