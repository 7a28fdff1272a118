// An engine's way to its store.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <type_traits>

#include "engine/src/runtime/diagnostics.h"
#include "engine/src/runtime/transaction.h"
#include "engine/src/runtime/watcher.h"

namespace paddock {

// Thread-safe. After Close every use of the store is kEngineClosed.
class Log : public std::enable_shared_from_this<Log> {
 public:
  Log(std::shared_ptr<Store> store, Diagnostics diagnostics);

  // Store::Read, Peek and Write, for a `body` that returns any Result.
  template <typename Body>
  auto Read(const Body& body) const -> std::invoke_result_t<Body, const Snapshot&> {
    return Through<const Snapshot>([](Store& open, const auto& run) { return open.Read(run); },
                                   body);
  }
  template <typename Body>
  auto Peek(const Body& body) const -> std::invoke_result_t<Body, const Snapshot&> {
    return Through<const Snapshot>([](Store& open, const auto& run) { return open.Peek(run); },
                                   body);
  }
  template <typename Body>
  auto Write(const WriteScope& scope, const Body& body) -> std::invoke_result_t<Body, Writer&> {
    auto result =
        Through<Writer>([&](Store& open, const auto& run) { return open.Write(scope, run); }, body);
    watcher_.Poke();
    return result;
  }

  // A write to one session. It relies on the store's chain, which holds the lock of all sessions.
  template <typename Body>
  auto Change(const std::string& session, const Body& body, Priority priority = Priority::kNormal,
              std::shared_ptr<const Lease> lease = nullptr) {
    const WriteScope scope{{session}, {std::string(kStoreChain)}, priority, std::move(lease)};
    std::vector<Diagnostic> trace;
    auto result = Write(scope, [&](Writer& writer) {
      trace.clear();
      Transaction transaction(writer, session, diagnostics_.traces() ? &trace : nullptr);
      return body(transaction);
    });
    if (!result) trace.clear();
    for (Diagnostic& step : trace) diagnostics_.Emit(std::move(step));
    return result;
  }

  [[nodiscard]] Result<std::shared_ptr<Store>> store() const;
  bool lost() const;
  Watcher& watcher() { return watcher_; }
  void Close();

  // The name by which the log knows this engine. It changes with each new lease.
  std::string engine() const;
  // Store::TakeLease, for whatever is about to run or to change a file.
  [[nodiscard]] Result<std::shared_ptr<const Lease>> TakeLease() const;
  // Stands for `parts` in the log without giving them away.
  std::string Digest(std::initializer_list<std::string_view> parts) const;
  // `by`, or else the OS user.
  Actor ActorFor(const std::string& by) const;

  // For whoever watches the host's process.
  void Warn(Severity severity, std::string message, std::string session = {},
            std::string call_id = {}) const {
    diagnostics_.Emit({severity, std::move(message), std::move(session), std::move(call_id)});
  }

 private:
  template <typename View, typename Method, typename Body>
  auto Through(const Method& method, const Body& body) const -> std::invoke_result_t<Body, View&> {
    const std::shared_ptr<Store> open = TRY(store());
    std::optional<std::invoke_result_t<Body, View&>> result;
    TRY(method(*open, [&](View& view) -> Status {
      const auto& made = result.emplace(body(view));
      return made ? Status() : tl::unexpected(made.error());
    }));
    return *std::move(result);  // NOLINT(bugprone-unchecked-optional-access): `body` has run.
  }

  const Diagnostics diagnostics_;
  const std::string salt_;
  mutable std::mutex mutex_;
  std::shared_ptr<Store> store_;
  mutable std::once_flag user_looked_up_;  // That can take a trip to a directory server.
  mutable std::string user_;
  Watcher watcher_{*this};
};

// For the gap between the short writes of a long task, in which other writers get their turn.
void YieldToOtherWriters();

// The engine itself, for what nobody chose: an expiry, say.
Actor EngineItself();

}  // namespace paddock
