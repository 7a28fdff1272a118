#pragma once

#include <paddock/result.h>

#include "events/src/base/fd.h"

namespace paddock {

// A network namespace with only a loopback, kept alive by its descriptors and by no process. An
// ordinary user's comes with the user namespace that owns it.
class NetNamespace {
 public:
  // Blocks, usually for about a millisecond. Fails with kSandboxUnavailable if this machine
  // forbids it, and with kLimitReached if a later attempt may succeed, as "Cause; way out".
  [[nodiscard]] static Result<NetNamespace> Make();

  int user() const { return user_.get(); }  // -1 for root.
  int net() const { return net_.get(); }

  // A non-blocking, close-on-exec socket that lives inside, wherever it is used.
  [[nodiscard]] Result<Fd> Socket(int family, int type) const;

  // Keeps packets for 127.0.0.0/8 off every interface but the loopback.
  [[nodiscard]] Status ConfineLoopback() const;

 private:
  Fd user_;
  Fd net_;
};

}  // namespace paddock
