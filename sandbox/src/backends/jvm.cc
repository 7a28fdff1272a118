#include "sandbox/src/backends/jvm.h"

#include <vector>

#include "events/src/base/strings.h"

namespace paddock {
namespace {

// The JVM parts its options at white space outside quotes, and knows no escapes.
std::string JvmProperty(std::string_view name, std::string_view value) {
  if (value.find_first_of(" \t\n\v\f\r'\"") == std::string_view::npos) {
    return Cat("-D", name, "=", value);
  }
  return Cat("-D", name, "='", Join(Split(value, '\''), "'\"'\"'"), "'");
}

// Leaves out a SOCKS or HTTPS proxy, which these properties cannot describe.
void AddJvmProxy(std::string_view scheme, std::string_view url, std::vector<std::string>& options) {
  if (url.starts_with("http://")) url.remove_prefix(std::string_view("http://").size());
  url.remove_prefix(url.rfind('@') + 1);
  if (url.empty() || url.find("://") != std::string_view::npos) return;
  url = url.substr(0, url.find('/'));
  const size_t colon = url.ends_with(']') ? std::string_view::npos : url.rfind(':');
  const std::string_view port = colon == std::string_view::npos ? "80" : url.substr(colon + 1);
  options.push_back(JvmProperty(Cat(scheme, ".proxyHost"), url.substr(0, colon)));
  options.push_back(JvmProperty(Cat(scheme, ".proxyPort"), port));
}

std::string NonProxyHosts(const JvmSettings& settings) {
  std::vector<std::string_view> names = Split(settings.no_proxy, ',');
  // The JVM adds the whole loopback to any list but an empty one.
  if (settings.proxies_loopback) {
    const auto bypassed = [&](std::string_view name) { return Contains(names, name); };
    const bool all = bypassed("localhost") && bypassed("127.0.0.1") && bypassed("::1");
    return all ? "localhost|127.*|[::1]" : "";
  }
  std::vector<std::string> patterns{"localhost"};
  for (std::string_view name : names) {
    name = Trim(name);
    if (name == "*") return "*";
    name.remove_prefix(std::min(name.find_first_not_of("*."), name.size()));
    if (!name.empty() && name != "localhost") patterns.push_back(Cat(name, "|*.", name));
  }
  return Join(patterns, "|");
}

}  // namespace

std::string JvmOptions(const JvmSettings& settings) {
  std::vector<std::string> options;
  AddJvmProxy("http", settings.http_proxy, options);
  AddJvmProxy("https", settings.https_proxy, options);
  if (!options.empty())
    options.push_back(JvmProperty("http.nonProxyHosts", NonProxyHosts(settings)));
  if (!settings.tmpdir.empty()) options.push_back(JvmProperty("java.io.tmpdir", settings.tmpdir));
  if (!settings.home.empty()) options.push_back(JvmProperty("user.home", settings.home));
  return Join(options, " ");
}

std::string JvmTrustStoreOptions(std::string_view options) {
  std::vector<std::string_view> words = Split(options, ' ');
  std::erase_if(words, [](std::string_view word) {
    return word.find_first_of("'\"\t\n") != std::string_view::npos ||
           !(word.starts_with("-Djavax.net.ssl.trustStore=") ||
             word.starts_with("-Djavax.net.ssl.trustStoreType="));
  });
  return Join(words, " ");
}

}  // namespace paddock
