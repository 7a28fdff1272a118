#include "sandbox/src/network/dns_relay.h"

#include <optional>

#include "tests/sandbox/network/peers.h"

namespace paddock {
namespace {

std::string ResolversIn(std::string_view text) {
  std::vector<std::string> found;
  for (const Destination& resolver : LoopbackResolvers(text)) found.push_back(resolver.Text());
  return Join(found);
}

TEST(LoopbackResolvers, AreThoseThatTheCLibraryWouldAsk) {
  EXPECT_EQ(ResolversIn("# nameserver 127.0.0.9\nnameserver\t127.0.0.53 # stub\nnameserver ::1\n"),
            "127.0.0.53:53, [::1]:53");
  EXPECT_EQ(ResolversIn("nameserver 192.0.2.1\n"), "");
  EXPECT_EQ(ResolversIn("search example.org\n"), "127.0.0.1:53");
  EXPECT_EQ(ResolversIn("nameserver 0.0.0.0\nnameserver 127.0.0.1\nnameserver 192.0.2.1\n"
                        "nameserver 127.0.0.4\n"),
            "127.0.0.1:53");
}

class DnsRelayTest : public testing::Test {
 protected:
  void TearDown() override {
    loop.Do([this] { relay.reset(); });
  }

  void RelayTo(const Destination& resolver) {
    Fd datagrams = Must(ListenAt(HostSocket, SOCK_DGRAM, {"127.0.0.1"}));
    Fd listener = Must(ListenAt(HostSocket, SOCK_STREAM, {"127.0.0.1"}));
    udp = {"127.0.0.1", BoundPort(datagrams.get())};
    tcp = {"127.0.0.1", BoundPort(listener.get())};
    loop.Do([&] {
      relay.emplace(loop.io(), std::move(datagrams), std::move(listener), resolver,
                    std::make_shared<size_t>(10));
    });
  }

  TestLoop loop;
  Destination udp;
  Destination tcp;
  std::optional<DnsRelay> relay;
};

TEST_F(DnsRelayTest, EachAnswerGoesToWhoeverAsked) {
  const Peer resolver(Must(ListenAt(HostSocket, SOCK_DGRAM, {"127.0.0.1"})));
  RelayTo({"127.0.0.1", BoundPort(resolver.socket())});
  const Peer first = Peer::To(udp, HostSocket, SOCK_DGRAM);
  const Peer second = Peer::To(udp, HostSocket, SOCK_DGRAM);

  first.Send("1");
  second.Send("2");
  for (int i = 0; i < 2; ++i) {
    char question = 0;
    sockaddr from{};
    socklen_t size = sizeof from;
    ASSERT_EQ(::recvfrom(resolver.socket(), &question, 1, 0, &from, &size), 1);
    const std::string answer = Cat("answer ", question);
    ::sendto(resolver.socket(), answer.data(), answer.size(), 0, &from, size);
  }

  EXPECT_EQ(first.ReadSome(), "answer 1");
  EXPECT_EQ(second.ReadSome(), "answer 2");
}

TEST_F(DnsRelayTest, CarriesTcpForLongAnswers) {
  const TestServer resolver(TestServer::Echo);
  RelayTo(resolver.address());
  const Peer client = Peer::To(tcp);

  client.Send("question");
  client.StopSending();

  EXPECT_EQ(client.ReadToEnd(), "question");
}

}  // namespace
}  // namespace paddock
