#include "sandbox/src/network/hosts.h"

#include "sandbox/src/network/address.h"
#include "tests/support/testing.h"

namespace paddock {
namespace {

TEST(HostPattern, HasOneSpelling) {
  const std::pair<const char*, const char*> cases[] = {
      {"example.org", "example.org"},
      {"Example.ORG.", "example.org"},
      {"example.org.:0443", "example.org:443"},
      {"*.Example.org:443", "*.example.org:443"},
      {"_acme.xn--bcher-kva.example", "_acme.xn--bcher-kva.example"},
      {"cafe", "cafe"},
      {"127.0.0.1:8080", "127.0.0.1:8080"},
      {"[0:0::1]:80", "[::1]:80"},
      {"2001:DB8::1", "[2001:db8::1]"},
      {"[::ffff:10.0.0.1]:80", "10.0.0.1:80"},
  };
  for (const auto& [text, normal] : cases) {
    EXPECT_EQ(Must(ParseHostPattern(text)), normal);
    EXPECT_EQ(Must(ParseHostPattern(normal)), normal);
  }
}

TEST(HostPattern, NamesWhatIsWrong) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "empty"},
      {":80", "empty"},
      {"https://example.org", "leave out the scheme"},
      {"10.0.0.0/8", "prefix length"},
      {"me@example.org", "user"},
      {"*", "outbound"},
      {"a.*.org", "first label"},
      {"*example.org", "first label"},
      {"example.org:", "1 to 65535"},
      {"example.org:0", "1 to 65535"},
      {"example.org:65536", "1 to 65535"},
      {"example.org:-1", "1 to 65535"},
      {"example..org", "each label"},
      {std::string(64, 'a') + ".org", "each label"},
      {std::string(1 << 20, 'a'), "253"},
      {"b\u00fccher.example", "xn--"},
      {"example.org ", "ASCII"},
      {std::string("a.org\0.b.org", 12), "ASCII"},
      {"[example.org]", "ASCII"},
      {"[fe80::1%eth0]:80", "not an IPv6 address"},
      {"[::1", "not an IPv6 address"},
      {"256.1.1.1", "neither"},
      {"*.0.0.1", "neither"},
      {"0x7f.1", "as 127.0.0.1"},
      {"010.0.0.1:80", "as 8.0.0.1"},
  };
  for (const auto& [text, words] : cases) {
    EXPECT_THAT(ParseHostPattern(text), FailsWith(Code::kInvalidArguments, words));
  }
}

TEST(HostCovers, NoPortMeansEveryPort) {
  EXPECT_TRUE(HostCovers("example.org", "example.org:22"));
  EXPECT_TRUE(HostCovers("example.org:443", "EXAMPLE.org.:443"));
  EXPECT_FALSE(HostCovers("example.org:443", "example.org:80"));
  EXPECT_FALSE(HostCovers("example.org:443", "example.org"));
}

TEST(HostCovers, AWildcardTakesWholeLabelsBeneathItsName) {
  EXPECT_TRUE(HostCovers("*.example.org", "a.b.example.org:1"));
  EXPECT_TRUE(HostCovers("*.example.org", "*.example.org:443"));
  EXPECT_TRUE(HostCovers("*.example.org", "*.a.example.org"));
  EXPECT_FALSE(HostCovers("*.example.org", "example.org:1"));
  EXPECT_FALSE(HostCovers("*.example.org", "badexample.org:1"));
  EXPECT_FALSE(HostCovers("*.example.org", "a.example.org.test:1"));
  EXPECT_FALSE(HostCovers("*.a.example.org", "*.example.org"));
  EXPECT_FALSE(HostCovers("a.example.org", "*.example.org"));
  EXPECT_FALSE(HostCovers("example.org", "a.example.org:1"));
}

TEST(HostCovers, NothingMalformedCoversOrIsCovered) {
  EXPECT_FALSE(HostCovers("*", "example.org:80"));
  EXPECT_FALSE(HostCovers("", ""));
  EXPECT_FALSE(HostCovers("*.example.org", "evil.test/.example.org"));
}

TEST(Destination, SeesThroughOddSpellingsOfAnAddress) {
  for (const char* text : {"127.1:80", "2130706433:80", "0x7F000001:80", "0177.0.0.1:80",
                           "127.0.0.1.:80", "[::ffff:7f00:1]:80"}) {
    EXPECT_EQ(Must(ParseDestination(text)).Text(), "127.0.0.1:80") << text;
  }
  EXPECT_FALSE(ParseDestination("*.example.org:80"));
  EXPECT_FALSE(ParseDestination("127.0.0.1 .example.org:80"));
}

TEST(Address, InternalOnesAreNotPublic) {
  for (const char* address : {"0.0.0.0",
                              "0.1.2.3",
                              "10.255.255.255",
                              "100.64.0.0",
                              "100.127.255.255",
                              "127.9.9.9",
                              "169.254.1.1",
                              "172.16.0.0",
                              "172.31.255.255",
                              "192.0.0.8",
                              "192.168.0.1",
                              "198.19.0.1",
                              "224.0.0.1",
                              "255.255.255.255",
                              "0xa000001",
                              "::",
                              "::1",
                              "fe80::1",
                              "fec0::1",
                              "fd00::1",
                              "ff02::1",
                              "::ffff:10.0.0.1",
                              "::10.0.0.1",
                              "::ffff:0:10.0.0.1",
                              "64:ff9b::a00:1",
                              "64:ff9b:1::1",
                              "2002:7f00:1::1",
                              "2001:0:1::1",
                              "example.org",
                              "",
                              "2001:db8::5efe:a00:1"}) {
    EXPECT_FALSE(IsPublicAddress(address)) << address;
  }
}

TEST(Address, TheirNeighboursArePublic) {
  for (const char* address : {"9.255.255.255", "11.0.0.0", "100.63.255.255", "100.128.0.0",
                              "172.15.255.255", "172.32.0.0", "223.255.255.255", "2001:db8::1",
                              "::ffff:192.0.2.1", "64:ff9b::192.0.2.1", "2002:c000:201::1"}) {
    EXPECT_TRUE(IsPublicAddress(address)) << address;
  }
}

TEST(Address, TheLoopbackIsKnownInEverySpelling) {
  for (const char* address : {"127.0.0.53", "::1", "::ffff:127.0.0.1", "127.1"}) {
    EXPECT_TRUE(IsLoopbackAddress(address)) << address;
  }
  EXPECT_FALSE(IsLoopbackAddress("128.0.0.1"));
  EXPECT_FALSE(IsLoopbackAddress("127.example.org"));
}

}  // namespace
}  // namespace paddock
