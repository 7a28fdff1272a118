#include "engine/src/runtime/log.h"

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <thread>
#include <utility>

#include "events/src/base/crypto.h"
#include "events/src/base/utf8.h"

namespace paddock {
namespace {

std::string LookUpUserName() {
  std::array<char, 4096> buffer{};
  passwd entry{};
  passwd* found = nullptr;
  ::getpwuid_r(::getuid(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->pw_name : Cat("uid ", ::getuid());
}

}  // namespace

Log::Log(std::shared_ptr<Store> store, Diagnostics diagnostics)
    : diagnostics_(std::move(diagnostics)), salt_(store->salt()), store_(std::move(store)) {}

Result<std::shared_ptr<Store>> Log::store() const {
  const std::scoped_lock lock(mutex_);
  if (store_) return store_;
  return Fail(Code::kEngineClosed, "the engine has been closed");
}

bool Log::lost() const {
  const Result<std::shared_ptr<Store>> open = store();
  return open && (*open)->lost();
}

std::string Log::engine() const { return store().map(&Store::presence).value_or(""); }

Result<std::shared_ptr<const Lease>> Log::TakeLease() const {
  return store().and_then(&Store::TakeLease);
}

void Log::Close() {
  watcher_.Stop();
  std::shared_ptr<Store> closing;  // Destroyed outside the lock.
  const std::scoped_lock lock(mutex_);
  closing.swap(store_);
}

std::string Log::Digest(std::initializer_list<std::string_view> parts) const {
  return Sha256({salt_, Sha256(parts)}).substr(0, 32);
}

Actor Log::ActorFor(const std::string& by) const {
  if (!by.empty()) return {ToUtf8(FirstChars(by, 256)), ::getuid()};
  std::call_once(user_looked_up_, [&] { user_ = LookUpUserName(); });
  return {user_, ::getuid()};
}

void YieldToOtherWriters() { std::this_thread::sleep_for(std::chrono::milliseconds(2)); }

Actor EngineItself() { return {std::string(kEngineItself), ::getuid()}; }

}  // namespace paddock
