#include "engine/src/sessions/staging.h"

#include <utility>

namespace paddock {

// If this fails, the next purge after this engine's end takes the copy.
Staging::~Staging() {
  if (staged_ && log_.Write({.priority = Priority::kStop},
                            [&](Writer& writer) { return writer.Discard(*staged_); })) {
    std::ignore = log_.store().and_then(&Store::Purge);
  }
}

Status Staging::Add(Event event) {
  constexpr size_t kEventsPerWrite = 2000;
  constexpr size_t kBytesPerWrite = size_t{4} << 20U;
  batch_bytes_ += event.data.size();
  batch_.push_back(std::move(event));
  if (batch_.size() < kEventsPerWrite && batch_bytes_ < kBytesPerWrite) return {};
  staged_ = TRY(log_.Write({}, [&](Writer& writer) { return Flush(writer); }));
  batch_.clear();
  batch_bytes_ = 0;
  YieldToOtherWriters();
  return {};
}

Status Staging::Publish(const std::string& id, bool sealed, std::vector<std::string> relies_on,
                        const std::function<Status(Writer&)>& then) {
  const WriteScope scope{{id, std::string(kStoreChain)}, std::move(relies_on)};
  TRY(log_.Write(scope, [&](Writer& writer) -> Status {
    const StagedSession staged = TRY(Flush(writer));
    TRY(writer.Publish(staged, id, sealed));
    return then(writer);
  }));
  staged_.reset();
  return {};
}

Result<StagedSession> Staging::Flush(Writer& writer) const {
  const StagedSession staged = TRY(staged_ ? *staged_ : writer.Stage());
  for (const Event& event : batch_) TRY(writer.Copy(staged, event));
  return staged;
}

}  // namespace paddock
