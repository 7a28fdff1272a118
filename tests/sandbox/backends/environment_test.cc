#include "sandbox/src/backends/environment.h"

#include "sandbox/src/backends/jvm.h"
#include "tests/support/testing.h"

namespace paddock {
namespace {

using testing::HasSubstr;
using testing::Not;

class CommandVariables : public testing::Test {
 protected:
  std::string Value(const std::string& name) const {
    std::vector<const char*> entries;
    entries.reserve(host.size() + 1);
    for (const std::string& entry : host) entries.push_back(entry.c_str());
    entries.push_back(nullptr);
    Environment environment = CommandEnvironment(PassedEnvironment(entries.data(), options),
                                                 options, confinement, "/scratch/tmp");
    CompleteEnvironment(environment, confinement, proxy);
    return environment.contains(name) ? environment[name] : "unset";
  }

  std::vector<std::string> host;
  SandboxOptions options;
  Confinement confinement{
      .mode = Mode::kWorkspaceWrite, .scratch = "/scratch", .writable = {"/tmp"}};
  Environment proxy;
};

TEST_F(CommandVariables, TheEnginesProxyIsPassedOnlyToItsNetworkAndWithoutALogin) {
  host = {"https_proxy=http://me:p@ss://w@proxy:3128/", "HTTP_PROXY=me:secret@proxy",
          "no_proxy=.corp"};
  EXPECT_EQ(Value("https_proxy"), "unset");
  EXPECT_EQ(Value("NODE_USE_ENV_PROXY"), "unset");

  confinement.network = Network::kHost;
  EXPECT_EQ(Value("https_proxy"), "http://proxy:3128/");
  EXPECT_EQ(Value("HTTP_PROXY"), "proxy");
  EXPECT_EQ(Value("NODE_USE_ENV_PROXY"), "1");
  EXPECT_EQ(Value("JAVA_TOOL_OPTIONS"),
            "-Dhttp.proxyHost=proxy -Dhttp.proxyPort=80 -Dhttps.proxyHost=proxy "
            "-Dhttps.proxyPort=3128 -Dhttp.nonProxyHosts=localhost|corp|*.corp");

  confinement = {.mode = Mode::kDangerFullAccess};
  EXPECT_EQ(Value("no_proxy"), ".corp");
  options.env_pass = {"HTTP_PROXY"};
  EXPECT_EQ(Value("HTTP_PROXY"), "me:secret@proxy");
  EXPECT_THAT(Value("JAVA_TOOL_OPTIONS"), Not(HasSubstr("secret")));
}

TEST_F(CommandVariables, TheJvmGetsOptionsOnlyWhenItNeedsThem) {
  EXPECT_EQ(Value("JAVA_TOOL_OPTIONS"), "unset");

  confinement.writable.clear();
  options.env_set["JAVA_TOOL_OPTIONS"] = "-Xmx1g";
  EXPECT_EQ(Value("JAVA_TOOL_OPTIONS"), "-Djava.io.tmpdir=/scratch/tmp -Xmx1g");
  EXPECT_EQ(JvmOptions({.tmpdir = "/a b'c"}), R"(-Djava.io.tmpdir='/a b'"'"'c')");
}

TEST_F(CommandVariables, TheJvmSendsAListedLoopbackToTheProxy) {
  proxy = {{"http_proxy", "http://paddock:secret@127.0.0.1:9"}, {"no_proxy", "localhost,::1"}};
  EXPECT_EQ(Value("JAVA_TOOL_OPTIONS"),
            "-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=9 -Dhttp.nonProxyHosts=");

  proxy["no_proxy"] += ",127.0.0.1";
  EXPECT_THAT(Value("JAVA_TOOL_OPTIONS"), HasSubstr("nonProxyHosts=localhost|"));
}

TEST_F(CommandVariables, CertificatesArePassedAndNoOtherJvmOption) {
  host = {"NODE_EXTRA_CA_CERTS=/ca", "EDITOR=vi", "TERM=xterm", "LC_TIME=C",
          "JAVA_TOOL_OPTIONS=-Dhttp.proxyPassword=x -Djavax.net.ssl.trustStore=/jks"};

  EXPECT_EQ(Value("NODE_EXTRA_CA_CERTS"), "/ca");
  EXPECT_EQ(Value("JAVA_TOOL_OPTIONS"), "-Djavax.net.ssl.trustStore=/jks");
  EXPECT_EQ(Value("LC_TIME"), "C");
  EXPECT_EQ(Value("EDITOR"), "true");
  EXPECT_EQ(Value("TERM"), "dumb");
}

TEST_F(CommandVariables, TheOperatorsGitSettingsAreKept) {
  options.env_set = {{"GIT_CONFIG_COUNT", "1"}, {"GIT_CONFIG_KEY_0", "safe.directory"}};

  EXPECT_EQ(Value("GIT_CONFIG_COUNT"), "3");
  EXPECT_EQ(Value("GIT_CONFIG_KEY_0"), "safe.directory");
  EXPECT_EQ(Value("GIT_CONFIG_KEY_1"), "core.editor");
}

TEST_F(CommandVariables, InstalledBrowsersStayInSightOfAMovedCache) {
  const TempDir home;
  host = {Cat("HOME=", home.path())};
  EXPECT_EQ(Value("PLAYWRIGHT_BROWSERS_PATH"), "unset");

  const fs::path browsers = home.Make(".cache/ms-playwright");
  EXPECT_EQ(Value("PLAYWRIGHT_BROWSERS_PATH"), browsers);
  EXPECT_EQ(Value("XDG_CACHE_HOME"), "/scratch/cache");

  confinement.hide = {home.path()};
  EXPECT_EQ(Value("PLAYWRIGHT_BROWSERS_PATH"), "unset");
}

}  // namespace
}  // namespace paddock
