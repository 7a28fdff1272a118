#include "sandbox/src/network/http.h"

#include "tests/support/testing.h"

namespace paddock {
namespace {

using testing::HasSubstr;

ProxyRequest WholeRequest(std::string_view bytes) { return Must(ParseProxyRequest(bytes)).value(); }
ProxyResponse WholeResponse(std::string_view bytes) {
  return Must(ParseProxyResponse(bytes)).value();
}

TEST(ProxyRequest, ConnectNamesItsDestinationAndLeavesWhatFollows) {
  const std::string head = "CONNECT Example.org:443 HTTP/1.1\r\nHost: other.test\r\n\r\n";

  EXPECT_EQ(WholeRequest(head + "\x16\x03"),
            (ProxyRequest{{"example.org", 443}, true, "", "", head.size()}));
}

TEST(ProxyRequest, TheUrlDecidesAndNothingMeantForTheProxyGoesOn) {
  const auto request = WholeRequest(
      "POST http://example.org/a?b=c#d HTTP/1.1\r\nHost: other.test\r\nAccept: */*\r\n"
      "proxy-authorization:  BASIC YTpi \r\nProxy-Connection: keep-alive\r\n"
      "Connection: keep-alive\r\nContent-Length: 2\r\n\r\nhi");

  EXPECT_EQ(request.destination.Text(), "example.org:80");
  EXPECT_EQ(request.credentials, "YTpi");
  EXPECT_EQ(request.head,
            "POST /a?b=c HTTP/1.1\r\nHost: example.org\r\nAccept: */*\r\nContent-Length: 2\r\n"
            "Connection: close\r\n\r\n");
}

TEST(ProxyRequest, FindsTheHostInAMisleadingUrl) {
  const std::pair<const char*, const char*> cases[] = {
      {"http://listed.test@other.test/", "other.test:80"},
      {"http://listed.test:80@other.test:81", "other.test:81"},
      {"http://other.test#@listed.test/", "other.test:80"},
      {"http://other.test?@listed.test/", "other.test:80"},
      {"HTTP://[::1]:81/@listed.test", "[::1]:81"},
  };
  for (const auto& [url, host] : cases) {
    EXPECT_EQ(WholeRequest(Cat("GET ", url, " HTTP/1.0\n\n")).destination.Text(), host);
  }
}

TEST(ProxyRequest, KeepsAnUpgrade) {
  EXPECT_THAT(WholeRequest("GET http://a.test HTTP/1.1\r\nUpgrade: websocket\r\n\r\n").head,
              HasSubstr("Upgrade: websocket\r\nConnection: Upgrade\r\n"));
}

TEST(ProxyRequest, EveryPrefixAsksForMore) {
  const std::string bytes = "GET http://a.test/ HTTP/1.1\r\nAccept: */*\r\n\r\n";
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_EQ(Must(ParseProxyRequest(bytes.substr(0, size))), std::nullopt) << size;
  }
}

TEST(ProxyRequest, RefusesWhatIsMalformed) {
  const std::string line = "GET http://a.test/ HTTP/1.1\r\n";
  const std::pair<std::string, const char*> cases[] = {
      {"\x16\x03\x01", "not an HTTP/1"},
      {"GET http://a.test/ HTTP/2\r\n\r\n", "not an HTTP/1"},
      {"GET  http://a.test/ HTTP/1.1\r\n\r\n", "not an HTTP/1"},
      {"GET http://a.test/\rX:y HTTP/1.1\r\n\r\n", "not an HTTP/1"},
      {"GET / HTTP/1.1\r\nHost: a.test\r\n\r\n", "whole http:// URL"},
      {"GET https://a.test/ HTTP/1.1\r\n\r\n", "CONNECT"},
      {"GET http:// HTTP/1.1\r\n\r\n", "empty"},
      {"CONNECT a.test HTTP/1.1\r\n\r\n", "needs a port"},
      {"CONNECT *.a.test:1 HTTP/1.1\r\n\r\n", "invalid host"},
      {line + "No colon\r\n\r\n", "malformed"},
      {line + "Bare\r\n\r\n", "malformed"},
      {line + "Host : b.test\r\n\r\n", "malformed"},
      {line + "A: b\r\n Host: b.test\r\n\r\n", "malformed"},
      {line + "A: b\rHost: b.test\r\n\r\n", "malformed"},
  };
  for (const auto& [bytes, words] : cases) {
    EXPECT_THAT(ParseProxyRequest(bytes), FailsWith(Code::kInvalidArguments, words)) << bytes;
  }
}

TEST(ProxyRequest, TheHeadHasAnExactLimit) {
  const auto of_size = [](size_t size) {
    std::string bytes = "GET http://a.test/ HTTP/1.1\r\nA: ";
    bytes.resize(size - 4, 'a');
    return bytes + "\r\n\r\n";
  };

  EXPECT_EQ(WholeRequest(of_size(kMaxHttpHead) + "body").consumed, kMaxHttpHead);
  EXPECT_THAT(ParseProxyRequest(of_size(kMaxHttpHead + 1)),
              FailsWith(Code::kLimitReached, "65536"));
}

TEST(ProxyResponse, ForbidsReuseOfTheConnection) {
  const auto response =
      WholeResponse("HTTP/1.1 200 OK\r\nConnection: keep-alive\r\nA: b\r\n\r\nhi");

  EXPECT_EQ(response.head, "HTTP/1.1 200 OK\r\nA: b\r\nConnection: close\r\n\r\n");
  EXPECT_FALSE(response.interim);
}

TEST(ProxyResponse, LeavesInformationalHeadsAlone) {
  const std::string upgrade = "HTTP/1.1 101 Switching\r\nConnection: Upgrade\r\n\r\n";

  EXPECT_TRUE(WholeResponse("HTTP/1.1 100 Continue\r\n\r\n").interim);
  EXPECT_FALSE(WholeResponse(upgrade).interim);
  EXPECT_EQ(WholeResponse(upgrade).head, upgrade);
}

TEST(ProxyResponse, TakesBareLineFeedsAndAStatusWithoutAReason) {
  EXPECT_EQ(WholeResponse("HTTP/1.0 200\nA: b\n\n").head,
            "HTTP/1.0 200 \r\nA: b\r\nConnection: close\r\n\r\n");
}

}  // namespace
}  // namespace paddock
