#include "engine/src/runtime/server_secrets.h"

#include <fnmatch.h>
#include <unistd.h>

#include "events/src/base/utf8.h"
#include "sandbox/src/backends/environment.h"

namespace paddock {
namespace {

// What another URL with the same login would have too: ":PASSWORD@", or else the whole.
std::string_view SecretPartOf(std::string_view url) {
  const size_t colon = url.find(':', url.find("://") + 1);
  const size_t at = url.find('@');
  return at != url.npos && colon < at - 1 ? url.substr(colon, at - colon + 1) : url;
}

}  // namespace

void HideServer(const ServerAccess& access, Config& config) {
  const auto hide = [&](const fs::path& path) {
    if (path.is_absolute() && IsUtf8(path.native()) && !Contains(config.hide, Normal(path)))
      config.hide.push_back(Normal(path));
  };
  std::ranges::for_each(access.files, hide);
  for (const std::uint16_t port : access.ports) {
    config.sandbox.reserved_ports.push_back(port);
    // A server on this machine usually listens there too, and may trust whoever has this uid.
    for (const char* directory : {"/run/postgresql", "/tmp"})
      hide(Cat(directory, "/.s.PGSQL.", port));
  }
}

SandboxOptions WithoutServerVariables(SandboxOptions options, const std::string& url) {
  const std::string_view login = SecretPartOf(url);
  std::vector<std::string> names;
  for (const auto& [name, value] : PassedEnvironment(environ, options)) {
    const auto matches = [text = name.c_str()](const std::string& pattern) {
      return ::fnmatch(pattern.c_str(), text, 0) == 0;
    };
    const bool secret =
        name == "PGPASSWORD" || name == "PADDOCK_STORE" || value.find(login) != value.npos;
    if (!secret && std::ranges::any_of(options.env_pass, matches) &&
        name.find_first_of("*?[\\") == name.npos)
      names.push_back(name);
  }
  options.env_pass = std::move(names);
  return options;
}

}  // namespace paddock
