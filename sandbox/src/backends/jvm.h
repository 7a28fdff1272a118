// The JVM reads neither HOME, TMPDIR nor the proxy variables, so it gets them as options. Pure.
#pragma once

#include <string>
#include <string_view>

namespace paddock {

// An empty member is left to the JVM.
struct JvmSettings {
  std::string http_proxy;  // These three as the variables have them.
  std::string https_proxy;
  std::string no_proxy;
  bool proxies_loopback = false;  // The proxy serves the loopback, bar what `no_proxy` names.
  std::string tmpdir;
  std::string home;
};

// For JAVA_TOOL_OPTIONS. A JVM prints them, so they hold no password.
std::string JvmOptions(const JvmSettings& settings);

// Those of `options` that say where the trusted certificates are.
std::string JvmTrustStoreOptions(std::string_view options);

// From 3.9, Maven takes no notice of the JVM's proxy without these.
inline constexpr std::string_view kMavenProxyOptions =
    "-Daether.connector.http.useSystemProperties=true "
    "-Daether.transport.apache.useSystemProperties=true";

}  // namespace paddock
