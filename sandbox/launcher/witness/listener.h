// The seccomp listener: the launcher's second thread, which answers the command's trapped calls.
#pragma once

#include <semaphore.h>

#include <mutex>

#include "sandbox/launcher/protocol.h"
#include "sandbox/launcher/witness/broker.h"
#include "sandbox/launcher/witness/connections.h"
#include "sandbox/launcher/witness/testimony.h"

namespace paddock::launcher {

// Must live until the process exits.
class Listener {
 public:
  // Whether the launcher may read its descendants' memory, without which it would be blind.
  static bool CanReadCommands();

  // Starts the thread if the plan wants one, so that nothing can fail once the command has begun.
  explicit Listener(const Plan& plan);

  // Begins to answer the notifications on `listener`, unless that is -1.
  void Serve(int listener);
  bool serving() const { return listener_ >= 0; }

  // Sends the last reports. Call it when the command is dead.
  void Finish();

 private:
  void Loop();
  Response Dispatch(const Caller& caller);
  Response Bind(const Caller& caller);
  Response Connect(const Caller& caller);
  bool brokered() const { return testimony_.plan().reach == Reach::kBrokered; }
  void Reply(const seccomp_notif& request, const Response& answer) const;

  sem_t serving_{};
  int listener_ = -1;
  Shortcuts shortcuts_;
  Broker broker_;
  std::mutex mutex_;  // Guards the two below.
  Testimony testimony_;
  Connections connections_{testimony_};
};

}  // namespace paddock::launcher
