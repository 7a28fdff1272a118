// The certificate authority by which the proxy stands in for a bound host, and the roots by which
// it verifies the real one.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <paddock/result.h>

#include "events/src/base/paths.h"

struct ssl_st;  // NOLINT(readability-identifier-naming): OpenSSL's SSL.

namespace paddock {

using TlsSession = std::shared_ptr<ssl_st>;

// Its key is made on first use, and never leaves memory. Thread-safe.
class TlsAuthority {
 public:
  // Servers are verified by the system's roots and those in `roots`. Commands also go on trusting
  // the certificates in `others`.
  TlsAuthority(fs::path roots, std::vector<fs::path> others);
  ~TlsAuthority();

  // What commands are to trust, in PEM. Blocks the first time. Fails with kSandboxUnavailable.
  [[nodiscard]] Result<std::string_view> Bundle();

  // These two need a Bundle to have been made, and are null if memory runs out.
  TlsSession ServeAs(const std::string& host) const;
  TlsSession ConnectTo(const std::string& host) const;

 private:
  struct State;

  const fs::path roots_;
  const std::vector<fs::path> others_;
  std::mutex mutex_;
  std::unique_ptr<const State> state_;
};

}  // namespace paddock
