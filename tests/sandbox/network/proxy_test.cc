// The proxy between real sockets on the loopback. Names go to a table, never to DNS.
#include "sandbox/src/network/proxy.h"

#include <poll.h>

#include <future>
#include <optional>

#include "events/src/base/crypto.h"
#include "sandbox/src/network/http.h"
#include "tests/sandbox/network/peers.h"

namespace paddock {
namespace {

using std::chrono::milliseconds;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

class ProxyTest : public testing::Test {
 protected:
  using Addresses = std::vector<std::string>;

  void TearDown() override { Stop(); }

  void Start(std::vector<std::string> hosts) {
    Fd listener = Must(ListenAt(HostSocket, SOCK_STREAM, {"127.0.0.1"}));
    address = {"127.0.0.1", BoundPort(listener.get())};
    const auto no_inside = [](int, int) -> Result<Fd> { return Fail(Code::kIoError, "nobody"); };
    loop.Do([&] { proxy.emplace(context, std::move(listener), no_inside, std::move(hosts)); });
  }

  void Stop() {
    loop.Do([this] { proxy.reset(); });
  }

  Peer Ask(std::string_view request) const {
    Peer client = Peer::To(address);
    client.Send(request);
    return client;
  }

  std::string Fetch(std::string_view host, std::string_view headers = "") const {
    return Ask(Cat("GET http://", host, "/ HTTP/1.1\r\n", headers, "\r\n")).ReadToEnd();
  }

  Peer TunnelTo(const TestServer& server) const {
    Peer client = Ask(Cat("CONNECT ", server.host(), " HTTP/1.1\r\n\r\n"));
    EXPECT_THAT(client.ReadHead(), StartsWith("HTTP/1.1 200"));
    return client;
  }

  std::vector<std::string> Denied() {
    std::vector<std::string> hosts;
    loop.Do([&] {
      for (const Denial& denial : proxy->policy().denials()) hosts.push_back(denial.host);
    });
    return hosts;
  }

  std::string Named(std::string_view name) const { return Cat(name, ':', hello.address().port); }

  Result<Addresses> Resolve(const std::string& name) {
    ++lookups;
    if (name == "local.test") return Addresses{"::1", "127.0.0.1"};
    return Fail(Code::kNotFound, "cannot resolve ", name);
  }

  TestServer hello{TestServer::Saying("hello")};
  TestServer echo{TestServer::Echo};
  TestLoop loop;
  std::atomic<int> lookups = 0;
  Offload resolvers{loop.io(), 2};
  ProxyContext context{loop.io(), resolvers, std::bind_front(&ProxyTest::Resolve, this),
                       std::make_shared<size_t>(100)};
  Destination address;
  std::optional<Proxy> proxy;
};

TEST_F(ProxyTest, ReachesOnlyWhatIsListed) {
  Start({hello.host()});

  EXPECT_THAT(Fetch(hello.host()), EndsWith("Connection: close\r\n\r\nhello"));
  EXPECT_THAT(Denied(), IsEmpty());
  EXPECT_THAT(Fetch(echo.host()), StartsWith("HTTP/1.1 403"));
  EXPECT_THAT(Ask(Cat("CONNECT ", echo.host(), " HTTP/1.1\r\n\r\n")).ReadToEnd(),
              HasSubstr("does not allow " + echo.host()));
  EXPECT_THAT(Denied(), ElementsAre(echo.host()));
  EXPECT_EQ(echo.connections(), 0);
}

TEST_F(ProxyTest, NeverLooksUpAnUnlistedName) {
  Start({"local.test"});

  EXPECT_THAT(Fetch("secret.other.test"), StartsWith("HTTP/1.1 403"));
  EXPECT_THAT(Denied(), ElementsAre("secret.other.test:80"));
  EXPECT_EQ(lookups, 0);
}

TEST_F(ProxyTest, AListedNameDoesNotOpenAnInternalAddress) {
  Start({"*.test"});

  EXPECT_THAT(Fetch(Named("local.test")), HasSubstr("resolves to the private address"));
  EXPECT_THAT(Denied(), ElementsAre(Named("local.test"), hello.host()));
  EXPECT_EQ(hello.connections(), 0);
}

TEST_F(ProxyTest, ANameIsResolvedOnceAndReachesItsListedAddress) {
  Start({"local.test", hello.host(), Named("[::1]")});

  EXPECT_THAT(Fetch(Named("local.test")), EndsWith("hello"));
  EXPECT_EQ(lookups, 1);
}

TEST_F(ProxyTest, AHostThatIsDownIsNoDenial) {
  const Fd closed = Must(ListenAt(HostSocket, SOCK_STREAM, {"127.0.0.1"}));
  const std::string host = Cat("127.0.0.1:", BoundPort(closed.get()));
  ::shutdown(closed.get(), SHUT_RD);
  Start({"missing.test", host});

  EXPECT_THAT(Fetch("missing.test"), HasSubstr("cannot resolve missing.test"));
  EXPECT_THAT(Fetch(host), StartsWith("HTTP/1.1 502"));
  EXPECT_THAT(Denied(), IsEmpty());
}

TEST_F(ProxyTest, ALookupThatHangsHoldsUpNobodyElse) {
  std::promise<void> release;
  context.resolve = [released = release.get_future().share()](const std::string&) {
    released.wait();
    return Result<Addresses>(Addresses{"127.0.0.1"});
  };
  context.limits.resolve = milliseconds(50);
  Start({"slow.test", hello.host()});

  EXPECT_THAT(Fetch(Named("slow.test")), StartsWith("HTTP/1.1 504"));
  EXPECT_THAT(Fetch(hello.host()), EndsWith("hello"));
  release.set_value();
}

TEST_F(ProxyTest, AHostThatAnotherCallLacksNeedsThePassword) {
  Start({hello.host(), echo.host(), "local.test"});
  loop.Do([&] { proxy->policy().RunAlongside({echo.host(), "*.test"}); });
  const auto as = [](std::string_view login) {
    return Cat("Proxy-Authorization: Basic ", Base64(login), "\r\n");
  };

  EXPECT_THAT(Fetch(hello.host()), HasSubstr("Proxy-Authenticate: Basic"));
  EXPECT_THAT(Fetch(Named("local.test")), StartsWith("HTTP/1.1 407"));
  EXPECT_THAT(Fetch(hello.host(), as(ProxyPolicy({}).login())), StartsWith("HTTP/1.1 407"));
  EXPECT_EQ(hello.connections(), 0);
  EXPECT_THAT(Fetch(hello.host(), as(proxy->policy().login())), EndsWith("hello"));
  TunnelTo(echo);
}

TEST_F(ProxyTest, ATunnelCarriesEarlyAndLargeInputAndPassesOnItsEnd) {
  Start({echo.host()});
  std::string bytes;
  while (bytes.size() < (16 << 20)) bytes += Cat(bytes.size(), std::string(1000, '.'));
  const Peer client = Ask(Cat("CONNECT ", echo.host(), " HTTP/1.1\r\n\r\nearly"));
  const std::jthread sender([&] {
    client.Send(bytes);
    client.StopSending();
  });

  client.ReadHead();
  EXPECT_TRUE(client.ReadToEnd() == "early" + bytes);
}

TEST_F(ProxyTest, AnUploadWaitsForTheServersContinue) {
  const TestServer server([](const Peer& client) {
    client.ReadHead();
    client.Send("HTTP/1.1 100 Continue\r\n\r\n");
    client.Send("HTTP/1.1 200 OK\r\n\r\n" + client.ReadSome());
  });
  Start({server.host()});
  const Peer client = Ask(Cat("PUT ", server.url(), " HTTP/1.1\r\nExpect: 100-continue\r\n\r\n"));

  EXPECT_EQ(client.ReadHead(), "HTTP/1.1 100 Continue\r\n\r\n");
  client.Send("body");
  EXPECT_EQ(client.ReadToEnd(), "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nbody");
}

TEST_F(ProxyTest, AServerThatDoesNotSpeakHttpIsABadGateway) {
  Start({echo.host()});

  EXPECT_THAT(Fetch(echo.host()), StartsWith("HTTP/1.1 502"));
}

TEST_F(ProxyTest, ItsTunnelsEndWithIt) {
  Start({echo.host()});
  const Peer client = TunnelTo(echo);

  Stop();

  EXPECT_EQ(client.ReadToEnd(), "");
  EXPECT_EQ(*context.budget, 100U);
}

TEST_F(ProxyTest, OutlivesClientsThatLeaveInTheMiddle) {
  const TestServer flood([](const Peer& client) { client.Send(std::string(8 << 20, 'x')); });
  Start({flood.host(), hello.host()});

  for (int i = 0; i < 10; ++i) TunnelTo(flood).ReadSome();
  Ask("GET http://unlisted.test/ HTTP/1.1\r\n\r\n");
  Ask("GET http");

  EXPECT_THAT(Fetch(hello.host()), EndsWith("hello"));
}

TEST_F(ProxyTest, AnswersBadRequestsAndCarriesOn) {
  Start({hello.host()});

  EXPECT_THAT(Ask("\x05\x01").ReadToEnd(), StartsWith("HTTP/1.1 400"));
  EXPECT_THAT(Fetch(hello.host(), "A: " + std::string(1 << 20, 'a')), StartsWith("HTTP/1.1 431"));
  EXPECT_THAT(Fetch(hello.host()), EndsWith("hello"));
  EXPECT_THAT(Denied(), IsEmpty());
}

TEST_F(ProxyTest, DropsAClientThatNeverFinishesItsHeaders) {
  context.limits.head = milliseconds(50);
  Start({});

  EXPECT_EQ(Ask("GET http://a.test/ HTTP/1.1\r\n").ReadToEnd(), "");
}

TEST_F(ProxyTest, DropsAnIdleTunnel) {
  context.limits.idle = milliseconds(50);
  Start({echo.host()});

  EXPECT_THAT(Ask(Cat("CONNECT ", echo.host(), " HTTP/1.1\r\n\r\n")).ReadToEnd(),
              StartsWith("HTTP/1.1 200"));
}

class ProxyLimitTest : public ProxyTest {
 protected:
  void ExpectOneAtATime() {
    Start({echo.host(), hello.host()});
    std::optional<Peer> first = TunnelTo(echo);
    const Peer second = Ask(Cat("GET ", hello.url(), " HTTP/1.1\r\n\r\n"));

    pollfd answered{.fd = second.socket(), .events = POLLIN};
    EXPECT_EQ(::poll(&answered, 1, 100), 0);
    first.reset();
    EXPECT_THAT(second.ReadToEnd(), EndsWith("hello"));
  }
};

TEST_F(ProxyLimitTest, ConnectionsBeyondTheCallsLimitWaitTheirTurn) {
  context.limits.connections = 1;
  ExpectOneAtATime();
}

TEST_F(ProxyLimitTest, ConnectionsBeyondTheEnginesLimitWaitTheirTurn) {
  *context.budget = 1;
  ExpectOneAtATime();
}

TEST(ProxyPolicy, JudgesAResolvedAddressByItsKindUnlessItIsListed) {
  const ProxyPolicy policy({"10.0.0.1:443"});

  EXPECT_EQ(policy.JudgeResolved({"192.0.2.1", 443}, ""), ProxyPolicy::Ruling::kAllow);
  EXPECT_EQ(policy.JudgeResolved({"10.0.0.1", 443}, ""), ProxyPolicy::Ruling::kAllow);
  EXPECT_EQ(policy.JudgeResolved({"10.0.0.1", 22}, ""), ProxyPolicy::Ruling::kRefuse);
  EXPECT_EQ(policy.Judge({"192.0.2.1", 443}, ""), ProxyPolicy::Ruling::kRefuse);
}

TEST(ProxyPolicy, KeepsOneMoreDistinctDenialThanAResultHolds) {
  ProxyPolicy policy({});
  for (int i = 0; i < 200; ++i) policy.Deny({Cat("h", i / 2, ".test"), 80});

  ASSERT_EQ(policy.denials().size(), 51U);
  EXPECT_EQ(policy.denials().back(), (Denial{Op::kConnect, {}, "h50.test:80"}));
}

TEST(ProxyPolicy, ClientsBypassItForTheLoopbackUnlessThatIsListed) {
  EXPECT_EQ(ProxyPolicy({"a.test"}).Bypassed(), "localhost,127.0.0.1,::1,0.0.0.0");
  EXPECT_EQ(ProxyPolicy({"127.0.0.1:80", "[::1]"}).Bypassed(), "localhost,0.0.0.0");
}

}  // namespace
}  // namespace paddock
