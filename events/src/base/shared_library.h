// A library of the system's that is loaded when it is first needed, so that a program that never
// needs it neither pays for it at its start nor requires it to be there.
#pragma once

#include <dlfcn.h>

#include <string>

#include "events/src/base/strings.h"

namespace paddock {

// It is never unloaded, so what Bind gives outlasts this object.
class SharedLibrary {
 public:
  explicit SharedLibrary(const char* file) : handle_(::dlopen(file, RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) fault_ = ::dlerror();
  }

  template <typename Function>
  void Bind(Function*& function, const char* name) {
    if (handle_ == nullptr) return;
    function = reinterpret_cast<Function*>(::dlsym(handle_, name));
    if (function == nullptr) fault_ = Cat("this one lacks ", name);
  }

  // Empty if the library and every function were found.
  const std::string& fault() const { return fault_; }

 private:
  void* handle_;
  std::string fault_;
};

}  // namespace paddock
