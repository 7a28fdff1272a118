// Real clients in a real sandbox, against the test's own servers on the loopback.
#include "events/src/base/io.h"
#include "sandbox/src/network/namespace.h"
#include "sandbox/src/spawn/spawn.h"
#include "tests/sandbox/network/fixture.h"

namespace paddock {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using enum Network;

// Serves the workspace on the session's loopback, and writes the port to the file `port`.
constexpr const char* kServeWorkspace = R"(python3 -c '
import http.server, pathlib, socketserver
server = socketserver.TCPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
pathlib.Path("port").write_text(f"{server.server_address[1]}\n")
server.serve_forever()')";

Denial Refused(std::string host) { return {.op = Op::kConnect, .host = std::move(host)}; }

class Levels : public NetworkFixture {
 protected:
  TestServer listed{TestServer::Saying("listed")};
  TestServer unlisted{TestServer::Saying("unlisted")};
};
INSTANTIATE_FOR_EACH_BACKEND(Levels);

TEST_P(Levels, OnlyHostReachesTheHostsLoopbackDirectly) {
  const std::string fetch = "curl -s --noproxy '*' " + listed.url();

  EXPECT_EQ(Bash(Under(kOff), fetch).stdout_text, "");
  EXPECT_EQ(Bash(Under(kAllowlist, {listed.host()}), fetch).stdout_text, "");
  EXPECT_EQ(listed.connections(), 0);
  EXPECT_EQ(Bash(Under(kHost), fetch).stdout_text, "listed");
}

TEST_P(Levels, TheCommandKeepsItsUserAndCannotChangeItsNetwork) {
  const Execution result = Bash(Under(kOff), "id -u; PATH=$PATH:/usr/sbin ip link set lo down");

  EXPECT_EQ(result.stdout_text, Cat(::geteuid(), '\n'));
  EXPECT_THAT(result.stderr_text, HasSubstr("not permitted"));
}

TEST_P(Levels, CurlReachesAListedServerAndAnUnlistedOneIsADenial) {
  const Confinement confinement = Under(kAllowlist, {listed.host()});

  const Execution allowed = Bash(confinement, "curl -sS " + listed.url());
  const Execution denied = Bash(confinement, "curl -sS " + unlisted.url());

  EXPECT_EQ(allowed.stdout_text, "listed") << allowed.stderr_text;
  EXPECT_FALSE(allowed.sandbox.denied);
  EXPECT_TRUE(denied.sandbox.denied);
  EXPECT_THAT(denied.sandbox.denials, ElementsAre(Refused(unlisted.host())));
  EXPECT_EQ(unlisted.connections(), 0);
}

TEST_P(Levels, TheProxysDenialsCountTowardsACut) {
  const Confinement confinement = Under(kAllowlist, {listed.host()});
  // The proxy refuses an unlisted name without looking it up.
  const Execution whole = Bash(confinement, "curl -s http://h{1..50}.test");
  const Execution cut = Bash(confinement, "curl -s http://h{1..51}.test");

  EXPECT_EQ(whole.sandbox.denials.size(), 50);
  EXPECT_FALSE(whole.sandbox.denials_cut);
  EXPECT_EQ(cut.sandbox.denials, whole.sandbox.denials);
  EXPECT_TRUE(cut.sandbox.denials_cut);
}

TEST_P(Levels, CurlTunnelsHttps) {
  ASSERT_EQ(Unconfined(R"(cd "$1"; openssl req -x509 -newkey ed25519 -nodes -subj /CN=test \
                -addext subjectAltName=IP:127.0.0.1 -keyout key -out certificate 2>/dev/null)",
                       {workspace}),
            "");
  const Child server =
      Must(Spawn({.argv = {"/bin/sh", "-c",
                           R"(cd "$0"; exec openssl s_server -www -accept 127.0.0.1:0 -no_dhe \
                   -key key -cert certificate >address)",
                           workspace},
                  .descriptors = {-1, -1, -1}}));
  const std::string host = AwaitLine("address").substr(std::string_view("ACCEPT ").size());
  const std::string fetch = "curl -sS --cacert certificate https://" + host;

  EXPECT_THAT(Bash(Under(kAllowlist, {host}), fetch).stdout_text, HasSubstr("s_server"));
  EXPECT_THAT(Bash(Under(kAllowlist, {listed.host()}), fetch).sandbox.denials,
              ElementsAre(Refused(host)));
}

TEST_P(Levels, GitClonesEvenWhenItIsAskedForThePassword) {
  const fs::path origin = root.Make("origin");
  ASSERT_EQ(Unconfined(R"(cd "$1"; git init -q; echo cloned >file; git add file
                          git -c user.name=t -c user.email=t@example.org commit -qm one
                          git update-server-info)",
                       {origin}),
            "");
  const TestServer server([&](const Peer& client) {
    const std::string head = client.ReadHead();
    const std::string_view path = Split(Split(head, ' ').at(1), '?').front();
    const auto body = ReadFile(Cat(origin, "/.git", path), 1 << 20);
    client.Send(body ? "HTTP/1.0 200 OK\r\n\r\n" + *body : "HTTP/1.0 404 Not Found\r\n\r\n");
  });
  const std::string clone = Cat("git clone -q ", server.url(), " copy && cat copy/file");
  const Process narrower = Job(Under(kAllowlist), "echo >started; sleep 60");
  AwaitLine("started");

  const Execution denied = Bash(Under(kAllowlist, {listed.host()}), clone);
  const Execution allowed = Bash(Under(kAllowlist, {server.host()}), clone);

  EXPECT_THAT(denied.sandbox.denials, ElementsAre(Refused(server.host())));
  EXPECT_EQ(allowed.stdout_text, "cloned\n") << allowed.stderr_text;
  EXPECT_THAT(allowed.sandbox.denials, IsEmpty());
}

TEST_P(Levels, AHostAllowedOnceIsClosedToTheCallsBesideIt) {
  const Process wide =
      Job(Under(kAllowlist, {unlisted.host()}),
          Cat("echo ${http_proxy#*@} >proxy; until [ -e go ]; do sleep .02; done; ",
              "echo $(curl -s ", unlisted.url(), ") >fetched"));
  const std::string its_proxy = AwaitLine("proxy");
  const std::string fetch = "curl -s --noproxy '' -o /dev/null -w '%{http_code}' " + unlisted.url();

  EXPECT_EQ(Bash(Under(kAllowlist), fetch).stdout_text, "403");
  EXPECT_EQ(Bash(Under(kAllowlist), Cat(fetch, " -x ", its_proxy)).stdout_text, "407");
  EXPECT_EQ(unlisted.connections(), 0);
  Put(workspace / "go", "");
  EXPECT_EQ(AwaitLine("fetched"), "unlisted");
}

TEST_P(Levels, OneCallCannotReadAnothersPassword) {
  const Process first =
      Job(Under(kAllowlist), "echo $http_proxy >url; echo $$ $PPID >pids; sleep 60; true");
  const std::string search = Cat("for pid in ", AwaitLine("pids"), R"( $$; do
      cat /proc/$pid/{environ,cmdline}; done | grep -acF )");

  EXPECT_EQ(Bash(Under(kAllowlist), search + "-f url").stdout_text, "0\n");
  if (TestsAsTenant() && GetParam() == Backend::kLandlock) return;  // Nor can it read its own.
  EXPECT_NE(Bash(Under(kAllowlist), search + "$http_proxy").stdout_text, "0\n");
}

TEST_P(Levels, ALaterCallReachesItsOwnSessionsServerOnly) {
  Put(workspace / "page", "own");
  const Process server = Job(Under(kOff), kServeWorkspace);
  const std::string fetch = Cat("curl -s http://127.0.0.1:", AwaitLine("port"), "/page");

  EXPECT_EQ(Bash(Under(kOff), fetch).stdout_text, "own");
  EXPECT_EQ(Bash(Under(kOff, {}, "second"), fetch).stdout_text, "");
}

TEST_P(Levels, AnAllowedHostDoesNotCostACallItsSessionsServer) {
  Put(workspace / "page", "own ");
  const Process server = Job(Under(kOff), kServeWorkspace);
  const std::string own = Cat("http://127.0.0.1:", AwaitLine("port"), "/page");

  EXPECT_EQ(
      Bash(Under(kAllowlist, {listed.host()}), Cat("curl -s ", own, " ", listed.url())).stdout_text,
      "own listed");
}

TEST_P(Levels, ACallWithNoNetworkCannotUseTheProxyBesideIt) {
  const Process wide =
      Job(Under(kAllowlist, {listed.host()}), "echo ${http_proxy#*@} >proxy; sleep 60");
  const std::string fetch =
      Cat("curl -s --noproxy '' -o /dev/null -w '%{http_code}' ", listed.url());

  EXPECT_EQ(Bash(Under(kOff), Cat(fetch, " -x ", AwaitLine("proxy"))).stdout_text, "407");
  EXPECT_EQ(listed.connections(), 0);
  EXPECT_EQ(Bash(Under(kAllowlist, {listed.host()}), fetch).stdout_text, "200");
}

TEST_P(Levels, TheProxyDoesNotHideTheSessionsOwnServer) {
  Put(workspace / "page", "own ");
  const Process server = Job(Under(kAllowlist), kServeWorkspace);
  const std::string fetch =
      Cat("curl -s http://{127.0.0.1,localhost}:", AwaitLine("port"), "/page");

  for (const std::string& host : {std::string("example.test"), listed.host()}) {
    const Execution result = Bash(Under(kAllowlist, {host}), fetch);
    EXPECT_EQ(result.stdout_text, "own own ") << host;
    EXPECT_FALSE(result.sandbox.denied) << host;
  }
}

TEST_P(Levels, AnUnlistedPortThatTheProxyHappensToHaveIsStillADenial) {
  const Execution result = Bash(Under(kAllowlist, {listed.host()}),
                                "host=${http_proxy##*@}; printf $host; curl -sf http://$host/");

  EXPECT_THAT(result.sandbox.denials, ElementsAre(Refused(result.stdout_text)));
}

TEST_P(Levels, OutboundRunsNothingWithoutTheTunDevice) {
  if (CanOpenTun()) GTEST_SKIP() << "this user may open /dev/net/tun";
  if (!NetNamespace::Make()) GTEST_SKIP() << "the lack of a namespace is named first";

  EXPECT_THAT(sandbox.Run({.argv = {"touch", "ran"}}, Under(kOutbound)),
              FailsWith(Code::kSandboxUnavailable, "/dev/net/tun"));
  EXPECT_FALSE(exists(workspace / "ran"));
}

}  // namespace
}  // namespace paddock
