// The pure parts of credentials, the log of connections and the upstream proxy.
#include <random>

#include "sandbox/src/network/credentials/blanker.h"
#include "sandbox/src/network/credentials/mediator.h"
#include "tests/support/testing.h"

namespace paddock {
namespace {

TEST(Blanker, GivesTheSameHoweverTheTextIsCut) {
  const std::vector<std::string> secrets = {"abab", "ba", "abbbbba"};
  std::mt19937 random(20);
  for (int round = 0; round < 2000; ++round) {
    std::string text(random() % 30, ' ');
    for (char& byte : text) byte = "aabbbc\n"[random() % 7];
    std::string due = text;
    for (size_t at = 0; at < text.size(); ++at) {
      for (const std::string& secret : secrets) {
        if (text.compare(at, secret.size(), secret) == 0)
          due.replace(at, secret.size(), secret.size(), '*');
      }
    }

    Blanker blanker;
    std::string given;
    for (size_t at = 0, size = 0; at < text.size(); at += size) {
      size = random() % 5;
      std::string piece = text.substr(at, size);
      blanker.Pass(piece, secrets, at + size >= text.size());
      given += piece;
    }
    ASSERT_EQ(given, due) << text;
  }
}

TEST(Blanker, WhatItHoldsBackTellsNothingOfASecret) {
  const auto passed = [](std::string piece) {
    Blanker().Pass(piece, std::vector<std::string>{"secret"}, /*last=*/false);
    return piece;
  };

  EXPECT_EQ(passed("guess: sec"), "guess");
  EXPECT_EQ(passed("guess: xyz"), "guess");
  EXPECT_EQ(passed("event\nsec"), "event\n");
}

TEST(Mediator, RefusesToSendMoreFormsThanItCanBlank) {
  ConnectionLog log;
  for (const size_t known : {1023, 1024}) {
    std::vector<std::string> secrets(known, "earlier");
    Mediator mediator({{"a.test", 443}, {{"KEY", "stand-in"}}}, secrets, log);
    mediator.FromClient("GET / HTTP/1.1\r\nHost: a.test\r\nX-Key: stand-in\r\n\r\n");

    EXPECT_EQ(mediator.Supply({{"KEY", "value"}}), known == 1023);
    EXPECT_EQ(mediator.to_server.empty(), known == 1024);
  }
  EXPECT_THAT(log.notes(), testing::ElementsAre(testing::HasSubstr("1024")));
}

TEST(ConnectionLog, ListsAThousandHostsAndEachCredential) {
  ConnectionLog log;
  log.Open({"first.test", 443}).credentials = {"A", "B"};
  for (std::uint16_t port = 1; port < 1000; ++port) log.Open({"a.test", port});
  log.Open({"first.test", 443});
  EXPECT_FALSE(log.cut());
  log.Open({"last.test", 443});

  const std::vector<HostConnections> entries = log.Entries();
  EXPECT_TRUE(log.cut());
  ASSERT_EQ(entries.size(), 1001);
  EXPECT_EQ(entries[0], (HostConnections{"first.test:443", 2, 0, 0, "A"}));
  EXPECT_EQ(entries[1], (HostConnections{"first.test:443", 0, 0, 0, "B"}));
}

TEST(UpstreamRoutes, NoProxyAndTheLoopbackAreReachedDirectly) {
  const char* const environment[] = {
      "https_proxy=proxy.test:3128", "http_proxy=socks5://proxy.test",
      "NO_PROXY=.a.test, b.test:443,10.0.0.0/8,2001:db8::/32,no good", nullptr};
  const UpstreamRoutes routes = UpstreamRoutes::From({}, environment);

  for (const char* host : {"a.test", "x.a.test", "b.test", "10.9.9.9", "2001:db8::1", "localhost",
                           "127.0.0.2", "::1"}) {
    EXPECT_EQ(routes.For({host, 443}, /*tunnel=*/true), nullptr) << host;
  }
  for (const char* host : {"xa.test", "b.test", "11.0.0.1", "2001:db9::1"})
    EXPECT_NE(routes.For({host, 444}, /*tunnel=*/true), nullptr) << host;
  EXPECT_FALSE(routes.for_http);
}

TEST(UpstreamRoutes, TheOptionsOutrankTheVariables) {
  const char* const environment[] = {"all_proxy=http://proxy.test", "no_proxy=*", nullptr};
  const auto proxied = [&](const SandboxOptions& options) {
    return UpstreamRoutes::From(options, environment).For({"a.test", 80}, false) != nullptr;
  };

  EXPECT_FALSE(proxied({}));
  EXPECT_TRUE(proxied({.no_proxy = std::vector<std::string>()}));
  EXPECT_FALSE(proxied({.upstream = "", .no_proxy = std::vector<std::string>()}));
  EXPECT_EQ(Must(ParseUpstream("http://a:p@ss%2f@proxy.test/")).user_and_password, "a:p@ss/");
}

}  // namespace
}  // namespace paddock
