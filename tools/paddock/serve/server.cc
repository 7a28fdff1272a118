// `paddock serve`: takes each request to its operation, on the threads of the operation's lane.
#include <array>
#include <exception>
#include <memory>

#include "tools/paddock/cli/invocation.h"
#include "tools/paddock/display/console.h"
#include "tools/paddock/operations/list.h"
#include "tools/paddock/serve/client.h"
#include "tools/paddock/serve/params.h"
#include "tools/paddock/serve/workers.h"

namespace paddock::cli {
namespace {

class RpcServer {
 public:
  // `by` is logged for requests that name nobody.
  RpcServer(Engine engine, std::string by) : engine_(std::move(engine)), by_(std::move(by)) {}
  RpcServer(const RpcServer&) = delete;
  RpcServer& operator=(const RpcServer&) = delete;

  // At the end of input, what was asked is answered before the calls are ended. After a signal
  // the calls go first.
  ~RpcServer() {
    if (connection_.broken()) engine_.Close();
    lanes_.reset();
    engine_.Close();
  }

  void Run() {
    connection_.Read([this](const Message& message) { Receive(message); });
  }

 private:
  struct Lanes {
    std::array<Workers, 4> ordinary;  // One thread each, to keep a session's requests in order.
    Workers slow{2};
    Workers urgent;
  };

  void Receive(const Message& message) {
    const Operation* operation = FindMethod(message.method.value_or(""));
    if (operation == nullptr) {
      RefuseMethod(message);
      return;
    }
    Result<Arguments> arguments = ArgumentsFromParams(*operation, message.params);
    if (!arguments) {
      connection_.ReplyError(message.id, arguments.error());
      return;
    }
    if (arguments->by().empty()) arguments->Set("by", by_);
    Request request = {message.id, *std::move(arguments)};
    if (operation->lane == Lane::kAtOnce) {
      Answer(*operation, request);
      return;
    }
    Workers& workers = WorkersFor(*operation, request.arguments);
    workers.Post([this, operation, request = std::move(request), hold = connection_.Keep(message)] {
      Answer(*operation, request);
    });
  }

  void RefuseMethod(const Message& message) {
    if (!message.method) {
      connection_.ReplyError(message.id, kInvalidRequest,
                             "this server sends no requests, so it takes no responses",
                             Code::kInvalidArguments);
      return;
    }
    std::vector<std::string_view> methods;
    for (const Topic& topic : Topics()) {
      for (const Operation& operation : topic.operations) {
        if (!operation.method.empty()) methods.push_back(operation.method);
      }
    }
    connection_.ReplyError(
        message.id, kMethodNotFound,
        Cat("unknown method \"", Shorten(*message.method, 80), "\"; choose from: ", Join(methods)),
        Code::kNotFound);
  }

  Workers& WorkersFor(const Operation& operation, const Arguments& arguments) {
    if (operation.lane == Lane::kLong) return lanes_->slow;
    if (operation.lane == Lane::kUrgent) return lanes_->urgent;
    // A session that is being made is named by "id".
    const std::string key = arguments.String(arguments.Has("session") ? "session" : "id");
    const size_t turn = key.empty() ? unkeyed_++ : std::hash<std::string>()(key);
    return lanes_->ordinary.at(turn % lanes_->ordinary.size());
  }

  void Answer(const Operation& operation, const Request& request) try {
    if (const Status done = Attempt(operation, request); !done) {
      connection_.ReplyError(request.id, done.error());
    }
  } catch (const std::exception& error) {
    connection_.ReplyError(request.id, kInternalError, error.what(), Code::kIoError);
  }

  Status Attempt(const Operation& operation, const Request& request) {
    if (connection_.broken()) {
      return Fail(Code::kEngineClosed, "the server is stopping, and did not begin this request");
    }
    if (operation.start != nullptr) return operation.start(client_, request);
    const Output output = TRY(operation.handler(engine_, request.arguments));
    connection_.Reply(request.id, output.json);
    return {};
  }

  Engine engine_;
  const std::string by_;
  Connection connection_;
  Client client_{engine_, connection_};
  std::unique_ptr<Lanes> lanes_ = std::make_unique<Lanes>();
  size_t unkeyed_ = 0;
};

Result<int> ServeRpc(const Invocation& invocation) {
  StopDescriptor();  // A signal while the engine opens ends the server in good order too.
  Engine engine = TRY(invocation.OpenForServer());
  RpcServer(std::move(engine), invocation.arguments.by()).Run();
  return 0;
}

}  // namespace

Operations ServeOperations() {
  return {
      {
          .command = "serve",
          .summary = "Serve a chat backend: JSON-RPC 2.0 on stdin and stdout",
          .details =
              "One message a line, with parameters by name. At the end of input, or on SIGTERM,\n"
              "it ends running calls, leaves waiting asks waiting, and exits. The methods are\n"
              "in docs/protocol.md.",
          .examples =
              {R"(echo '{"jsonrpc": "2.0", "id": 1, "method": "preset/list"}' | paddock serve)"},
          .main = ServeRpc,
      },
      {
          .method = "session/subscribe",
          .parameters = {kSession, {.name = "from", .type = Type::kInteger}},
          .start = [](Client& client, const Request& request) { return client.Subscribe(request); },
      },
      {
          .method = "session/unsubscribe",
          .parameters = {kSession},
          .start = [](Client& client,
                      const Request& request) { return client.Unsubscribe(request); },
      },
  };
}

}  // namespace paddock::cli
