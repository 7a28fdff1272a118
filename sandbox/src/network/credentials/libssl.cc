#include "sandbox/src/network/credentials/libssl.h"

#include <dlfcn.h>

#include "events/src/base/fail.h"

namespace paddock {
namespace {

Result<Libssl> BindLibssl() {
  const auto missing = [](std::string_view why) {
    return Fail(Code::kSandboxUnavailable, "credentials need OpenSSL 3's libssl.so.3 (", why,
                "); install it, on Debian as the package libssl3");
  };
  void* const library = ::dlopen("libssl.so.3", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return missing(::dlerror());
  const char* lacking = nullptr;
  const auto bind = [&]<typename Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(::dlsym(library, name));
    if (function == nullptr) lacking = name;
  };
  Libssl ssl{};
#define PADDOCK_BIND(name) bind(ssl.name, #name);
  PADDOCK_LIBSSL_FUNCTIONS(PADDOCK_BIND)
#undef PADDOCK_BIND
  if (lacking != nullptr) return missing(Cat("this one lacks ", lacking));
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
