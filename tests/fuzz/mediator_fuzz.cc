// Whatever the two sides of a bound host's connection send, the server gets only requests that
// pass the checks, and the client never gets the value. The input is the client's bytes, a NUL, and
// the server's.
#include <string>
#include <string_view>

#include "sandbox/src/network/credentials/mediator.h"
#include "sandbox/src/network/credentials/substitution.h"
#include "tests/fuzz/fuzz.h"

namespace paddock {
namespace {

constexpr std::string_view kFuzzedValue = "s3cr3t~";

void CheckSentToServer(std::string_view sent, const Destination& destination, bool client_knew) {
  while (!sent.empty()) {
    HttpReader reader(HttpReader::Kind::kRequest);
    const auto head = reader.ReadHead(sent);
    if (!head && head.error().code == Code::kLimitReached) return;  // It has grown.
    FUZZ_CHECK(head && *head && CheckMediatedRequest(**head, destination));
    std::string body;
    FUZZ_CHECK(reader.ReadBody(sent, body) && (reader.done() || sent.size() < 3));
    FUZZ_CHECK(client_knew || (*head)->target.find(kFuzzedValue) == std::string::npos);
    if (!reader.done()) return;
  }
}

void Mediate(std::string_view client, std::string_view server, size_t step) {
  const Destination destination{"a.test", 443};
  const bool client_knew = client.find(kFuzzedValue) != std::string_view::npos;
  std::vector<std::string> secrets = {std::string(kFuzzedValue)};
  ConnectionLog log;
  Mediator mediator({destination, {{"KEY", "PLACEHOLDER"}}}, secrets, log);
  const auto take = [step](std::string_view& bytes) {
    const std::string_view piece = bytes.substr(0, step);
    bytes.remove_prefix(piece.size());
    return piece;
  };
  while (!client.empty() || !server.empty()) {
    client.empty() ? mediator.FromServer(take(server)) : mediator.FromClient(take(client));
    while (!mediator.wanted().empty() && mediator.Supply({{"KEY", std::string(kFuzzedValue)}})) {
    }
  }
  mediator.ServerEnded(/*orderly=*/true);

  CheckSentToServer(mediator.to_server, destination, client_knew);
  FUZZ_CHECK(client_knew || mediator.to_client.find(kFuzzedValue) == std::string::npos);
}

}  // namespace

FUZZ_TARGET(mediator, input) {
  const size_t split = std::min(input.find('\0'), input.size());
  for (const size_t step : {size_t{1}, size_t{7}, input.size()})
    Mediate(input.substr(0, split), input.substr(std::min(split + 1, input.size())), step);
}

}  // namespace paddock
