// Real namespaces, examined through sockets made inside them.
#include "sandbox/src/network/networks.h"

#include <sys/stat.h>

#include <future>
#include <list>
#include <optional>

#include "sandbox/src/dispatch/diagnose.h"
#include "sandbox/src/network/namespace.h"
#include "sandbox/src/network/slirp.h"
#include "tests/sandbox/network/fixture.h"

namespace paddock {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

class NetworksTest : public testing::Test {
 protected:
  void SetUp() override { RequireNamespaces(); }

  void TearDown() override {
    loop.Do([this] {
      leases.clear();
      networks.reset();
    });
  }

  std::future<NetworkLease*> Ask(const fs::path& scratch, Network level) {
    const auto lease = std::make_shared<std::promise<NetworkLease*>>();
    loop.Do([&] {
      networks->Acquire({.network = level, .scratch = scratch}, [this, lease](auto result) {
        lease->set_value(leases.emplace_back(Must(std::move(result))).get());
      });
    });
    return lease->get_future();
  }

  // Holds the namespace open, so that its number cannot go to another.
  ino_t Identity(const NetworkLease* lease) {
    struct stat status{};
    ::fstat(pins.emplace_back(::dup(lease->net_namespace())).get(), &status);
    return status.st_ino;
  }

  ino_t NamespaceOf(const fs::path& scratch, Network level = Network::kOff) {
    return Identity(Ask(scratch, level).get());
  }

  void EndCalls() {
    loop.Do([this] { leases.clear(); });
  }

  TestLoop loop;
  std::optional<Networks> networks{std::in_place, loop.io(), LogSink()};
  std::list<Networks::Lease> leases;
  std::vector<Fd> pins;
};

TEST_F(NetworksTest, ASessionHasOneNamespaceWithNoRoute) {
  auto early = Ask("/a", Network::kOff);
  const ino_t first = NamespaceOf("/a");

  EXPECT_EQ(Identity(early.get()), first);
  EXPECT_NE(NamespaceOf("/b"), first);
  EXPECT_EQ(NamespaceOf("/a", Network::kAllowlist), first);
  EXPECT_EQ(Ask("/a", Network::kHost).get(), nullptr);
}

TEST_F(NetworksTest, OnlyTheLongestIdleAreDropped) {
  const ino_t old = NamespaceOf("/old");
  EndCalls();
  const ino_t busy = NamespaceOf("/busy");
  ino_t recent = 0;
  for (int i = 0; i < 80; ++i) {
    recent = NamespaceOf(Cat('/', i));
    loop.Do([this] { leases.pop_back(); });
  }

  EXPECT_EQ(NamespaceOf("/busy"), busy);
  EXPECT_EQ(NamespaceOf("/79"), recent);
  EXPECT_NE(NamespaceOf("/old"), old);
}

TEST_F(NetworksTest, OnlyAnOrdinaryUserGetsAUserNamespace) {
  EXPECT_EQ(Ask("/a", Network::kOff).get()->user_namespace() < 0, ::geteuid() == 0);
}

TEST_F(NetworksTest, EachCallHasItsOwnProxyAndOnlyUnderAllowlist) {
  const auto first = Ask("/a", Network::kAllowlist).get()->Environment();
  const auto second = Ask("/a", Network::kAllowlist).get()->Environment();

  EXPECT_NE(first.at("https_proxy"), second.at("https_proxy"));
  EXPECT_THAT(Ask("/a", Network::kOff).get()->Environment(), IsEmpty());
}

TEST_F(NetworksTest, NobodyIsCalledAfterItsEnd) {
  bool called = false;
  loop.Do([&] {
    networks->Acquire({}, [&](auto) { called = true; });
    networks.reset();
  });

  loop.Do([] {});
  EXPECT_FALSE(called);
}

TEST_F(NetworksTest, ANamespaceHasALoopbackOfItsOwn) {
  const NetNamespace space = Must(NetNamespace::Make());
  const SocketMaker inside = std::bind_front(&NetNamespace::Socket, &space);
  const TestServer outer(TestServer::Saying("outer"));
  const TestServer inner(TestServer::Saying("inner"), outer.address(), inside);
  const Peer client = Peer::To(outer.address(), inside);

  client.Send("\r\n\r\n");
  EXPECT_THAT(client.ReadToEnd(), HasSubstr("inner"));
  EXPECT_EQ(outer.connections(), 0);
}

TEST_F(NetworksTest, AHelperThatFailsIsReportedInItsOwnWords) {
  const TempDir directory;
  const fs::path helper = directory.path() / "slirp4netns";
  Put(helper, "#!/bin/sh\necho \"no tap for ${HOME-nobody}\" >&2\nexit 1\n");
  fs::permissions(helper, fs::perms::owner_all);
  const NetNamespace space = Must(NetNamespace::Make());
  std::promise<Status> outcome;
  std::unique_ptr<Slirp> slirp;

  loop.Do([&] {
    slirp = Must(Slirp::Start(loop.io(), helper, space, [&](const Status& status) {
      slirp.reset();
      outcome.set_value(status);
    }));
  });

  EXPECT_THAT(outcome.get_future().get(),
              FailsWith(Code::kSandboxUnavailable, "did not start: no tap for nobody"));
}

TEST(FindSlirp, RefusesOneThatACommandCouldReplace) {
  EXPECT_THAT(FindSlirp({.mode = Mode::kWorkspaceWrite, .writable = {"/"}}),
              FailsWith(Code::kSandboxUnavailable, "writable root"));
}

TEST_F(NetworksTest, TheDoctorTriesEachLevel) {
  std::vector<Check> checks = DiagnoseMachine({}, Machine::Detect()).checks;
  std::erase_if(checks, [](const Check& check) { return !check.name.starts_with("network"); });

  ASSERT_EQ(checks.size(), 3U);
  EXPECT_TRUE(checks[0].ok && checks[1].ok) << checks[1].detail;
  EXPECT_EQ(checks[2].ok, CanOpenTun()) << checks[2].detail;
  if (!CanOpenTun()) {
    EXPECT_THAT(checks[2].detail, HasSubstr("/dev/net/tun"));
    EXPECT_THAT(checks[2].remedy, HasSubstr("allowlist"));
    EXPECT_THAT(checks[2].remedy, HasSubstr(fs::exists("/dev/net/tun") ? "0666" : "--device"));
  }
}

}  // namespace
}  // namespace paddock
