#include "sandbox/src/network/credentials/libssl.h"

#include "events/src/base/fail.h"
#include "events/src/base/shared_library.h"

namespace paddock {
namespace {

Result<Libssl> BindLibssl() {
  const auto missing = [](std::string_view why) {
    return Fail(Code::kSandboxUnavailable, "credentials need OpenSSL 3's libssl.so.3 (", why,
                "); install it, on Debian as the package libssl3");
  };
  SharedLibrary library("libssl.so.3");
  Libssl ssl{};
#define PADDOCK_BIND(name) library.Bind(ssl.name, #name);
  PADDOCK_LIBSSL_FUNCTIONS(PADDOCK_BIND)
#undef PADDOCK_BIND
  if (!library.fault().empty()) return missing(library.fault());
  // A sandbox's threads may outlive main.
  if (ssl.OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr) != 1)
    return missing("it did not start");
  return ssl;
}

}  // namespace

const Result<Libssl>& LoadLibssl() {
  static const auto* const kLoaded = new Result<Libssl>(BindLibssl());
  return *kLoaded;
}

}  // namespace paddock
