#include <future>
#include <memory>
#include <thread>
#include <utility>  // Boost 1.74's awaitable.hpp uses std::exchange without including it.

#include <boost/asio/bind_executor.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/use_future.hpp>
#include <paddock/asio.h>
#include <paddock/engine.h>

#include "tests/support/testing.h"

namespace paddock {
namespace {

namespace asio = boost::asio;

CallRequest Bash(const std::string& command) {
  return {.tool = "bash", .arguments = Cat(R"({"command": ")", command, "\"}")};
}

class AsioCall : public testing::Test {
 protected:
  asio::io_context& io() { return io_; }
  Engine& engine() { return engine_; }
  const Session& session() const { return session_; }

 private:
  TempDir root_;
  asio::io_context io_;
  Engine engine_ = Must(Engine::Open({.home = root_.path() / "state"}));
  Session session_ = Must(engine_.CreateSession({.workspace = root_.Make("workspace")}));
};

TEST_F(AsioCall, AMoveOnlyCallbackRunsOnItsExecutorWhichWaitsForIt) {
  const auto strand = asio::make_strand(io());
  std::string output;
  auto callback = [&, prefix = std::make_unique<std::string>("got ")](Result<CallResult> result) {
    EXPECT_TRUE(strand.running_in_this_thread());
    output = *prefix + Must(std::move(result)).stdout_text;
  };

  AsyncCall(session(), Bash("echo hello"), asio::bind_executor(strand, std::move(callback)));
  io().run();

  EXPECT_EQ(output, "got hello\n");
}

TEST_F(AsioCall, AFutureGetsTheResult) {
  auto future = AsyncCall(session(), Bash("exit 3"), asio::use_future);

  EXPECT_EQ(Must(future.get()).exit_code, 3);
}

TEST_F(AsioCall, AnImmediateFailureStillGoesThroughTheExecutor) {
  engine().Close();
  Result<CallResult> seen;

  AsyncCall(session(), Bash("true"), asio::bind_executor(io(), [&](Result<CallResult> result) {
              seen = std::move(result);
            }));

  EXPECT_TRUE(seen.has_value());
  io().run();
  EXPECT_THAT(seen, FailsWith(Code::kEngineClosed, ""));
}

#ifdef BOOST_ASIO_HAS_CO_AWAIT  // Boost 1.74 does not recognise clang's standard coroutines.
asio::awaitable<std::string> WriteThenRead(Session session) {
  const auto thread = std::this_thread::get_id();
  CallRequest write = Bash("echo kept >note");
  CallRequest read = Bash("cat note");
  Must(co_await AsyncCall(session, std::move(write), asio::use_awaitable));
  auto result = co_await AsyncCall(session, std::move(read), asio::use_awaitable);
  EXPECT_EQ(std::this_thread::get_id(), thread);
  co_return Must(std::move(result)).stdout_text;
}

TEST_F(AsioCall, ACoroutineResumesOnItsOwnThreadAfterEachCall) {
  auto output = asio::co_spawn(io(), WriteThenRead(session()), asio::use_future);
  io().run();

  EXPECT_EQ(output.get(), "kept\n");
}
#endif

}  // namespace
}  // namespace paddock
