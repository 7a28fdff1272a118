// A C++ host as the source of values. tests/e2e has the rest.
#include <sys/socket.h>

#include "sandbox/src/network/sockets.h"
#include "tests/engine/world.h"

namespace paddock {
namespace {

class CredentialsOfAHost : public EngineWorld {
 protected:
  Session BoundSession(CredentialSource source) {
    hosting_ = Must(Engine::Open({.home = state,
                                  .log = [](Severity, std::string_view) {},
                                  .store = database.url(),
                                  .credentials = std::move(source)}));
    Session session = Must(hosting_->CreateSession({.workspace = workspace}));
    Must(session.SetPolicy({.network = Network::kAllowlist}));
    Must(session.GrantHost(host_));
    Must(session.AddCredential({"KEY", {host_}}));
    return session;
  }

  CallRequest Fetch() const { return Bash(Cat("curl -s -u :$KEY http://", host_)); }
  void CloseHost() { hosting_.reset(); }

 private:
  const Fd listener_ = Must(ListenAt(HostSocket, SOCK_STREAM, {"127.0.0.1"}));
  const std::string host_ = Cat("127.0.0.1:", BoundPort(listener_.get()));
  std::optional<Engine> hosting_;
};

TEST_F(CredentialsOfAHost, ThatThrowsAreNotSent) {
  const Session session = BoundSession([](const CredentialRequest&, const CredentialReply&) {
    throw std::runtime_error("the vault's own words");
  });

  const CallResult result = Call(session, Fetch());

  EXPECT_THAT(result.notes, testing::HasSubstr("the host gave no value"));
  EXPECT_THAT(result.text, testing::Not(testing::HasSubstr("vault")));
  EXPECT_EQ(result.connections.at(0).bytes_out, 0);
}

TEST_F(CredentialsOfAHost, MayBeGivenAfterTheEnginesEnd) {
  std::promise<std::pair<CredentialRequest, CredentialReply>> asked;
  const Session session =
      BoundSession([&](const CredentialRequest& request, const CredentialReply& reply) {
        asked.set_value({request, reply});
      });
  auto call = Begin(session, Fetch());
  const auto [request, reply] = asked.get_future().get();
  EXPECT_FALSE(request.stop.stop_requested());

  CloseHost();
  reply("too late");

  EXPECT_TRUE(request.stop.stop_requested());
  EXPECT_EQ(request.session, session.id());
  EXPECT_EQ(Finish(call).connections.at(0).credential, std::nullopt);
}

}  // namespace
}  // namespace paddock
