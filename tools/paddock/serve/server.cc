// `paddock serve`: takes each request to its operation, on the threads of the operation's lane.
#include "tools/paddock/serve/server.h"

#include <atomic>
#include <chrono>
#include <exception>
#include <thread>

#include "events/src/base/thread_pool.h"
#include "tools/paddock/base/json_text.h"
#include "tools/paddock/cli/invocation.h"
#include "tools/paddock/display/console.h"
#include "tools/paddock/serve/client.h"
#include "tools/paddock/serve/open_rpc.h"
#include "tools/paddock/serve/params.h"
#include "tools/paddock/serve/sequencer.h"

namespace paddock::cli {
namespace {

constexpr std::int64_t kLongestDrainS = 86'400;
constexpr size_t kSmallestPiece = 16'384;
constexpr size_t kMostPieceBytes = size_t{128} << 20U;

// The sessions, or the ask, that a request is about.
Sequencer::Keys SubjectsOf(const Arguments& arguments) {
  Sequencer::Keys keys;
  for (const std::string_view name : {"session", "id", "parent"}) {
    if (arguments.Has(name)) keys.push_back(arguments.String(name));
  }
  return keys;
}

class RpcServer {
 public:
  // `by` is logged for requests that name nobody.
  RpcServer(const Topics& topics, Engine engine, std::string by)
      : topics_(topics), engine_(std::move(engine)), by_(std::move(by)) {}
  RpcServer(const RpcServer&) = delete;
  RpcServer& operator=(const RpcServer&) = delete;

  // At the end of input, what was asked is answered before the calls are ended. After a signal
  // the calls go first.
  ~RpcServer() {
    const Wakeup answered;
    const std::jthread closer([&] {
      if (!connection_.broken()) AwaitReadable({StopDescriptor(), answered.fd()});
      if (connection_.broken()) engine_.Close();
    });
    sequencer_.Wait();
    answered.Set();
    engine_.Close();
  }

  Invocations& invocations() { return client_.invocations(); }

  void Run() {
    connection_.Read([this](const Message& message) { Receive(message); },
                     [this](const Fault& fault) { return client_.invocations().Answer(fault); });
  }

  // Like Run, but SIGTERM and the end of input first let running calls finish. After SIGTERM
  // requests are still read, so that those calls can be cancelled.
  void RunAndDrain(std::chrono::seconds patience) {
    const Wakeup input_ended;
    const std::jthread drainer([&] {
      AwaitReadable({DrainDescriptor(), StopDescriptor(), input_ended.fd()});
      if (!connection_.broken()) engine_.Drain(patience);
      RequestStop();
    });
    Run();
    if (!connection_.broken()) {
      client_.invocations().Abandon();
      sequencer_.Wait();
    }
    input_ended.Set();
    connection_.AwaitBreak();
    engine_.Close();
  }

 private:
  void Receive(const Message& message) {
    if (!message.method && client_.invocations().Answer(message)) return;
    const Operation* operation = FindMethod(topics_, message.method.value_or(""));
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
    if (operation->at_once != nullptr) operation->at_once(engine_, *arguments);
    Schedule(*operation, {message.id, *std::move(arguments)}, Keep(*operation, message));
  }

  // Two pieces of a file would be enough to pause the reading, so they have room of their own.
  RpcConnection::Hold Keep(const Operation& operation, const Message& message) {
    const size_t bytes = message.bytes;
    const bool piece = operation.lane == Lane::kFiles && bytes >= kSmallestPiece;
    if (!piece || piece_bytes_ + bytes > kMostPieceBytes) return connection_.Keep(message);
    piece_bytes_ += bytes;
    return {this, [this, bytes](void* /*server*/) { piece_bytes_ -= bytes; }};
  }

  // Requests about one session take effect in the order in which they came. A lock, like a
  // switch with `descendants` or `labels`, reaches other sessions than the one that it names, so
  // whatever starts something also comes after those.
  void Schedule(const Operation& operation, Request request, RpcConnection::Hold hold) {
    const std::string stops;  // No name is empty.
    const Lane lane = operation.lane;
    Sequencer::Keys after = SubjectsOf(request.arguments);
    Sequencer::Keys holds = lane == Lane::kLong ? Sequencer::Keys() : after;
    // A transfer holds a key of its own, which only a stop does not wait for. No name has a NUL.
    const std::string transfers = request.arguments.String("session") + '\0';
    if (lane == Lane::kFiles) holds = {transfers};
    const bool by_label = lane == Lane::kOrdinary && Contains(operation.one_of, "labels") &&
                          request.arguments.Has("labels");
    const bool stop = lane == Lane::kUrgent || by_label || request.arguments.Flag("descendants");
    if (!stop) after.push_back(transfers);
    if (stop || lane != Lane::kOrdinary || request.arguments.Has("parent")) after.push_back(stops);
    if (stop) holds.push_back(stops);
    // A switch must not overtake a call. A stop may, and must not wait for one.
    std::string behind = lane == Lane::kOrdinary ? request.arguments.String("session") : "";
    // To find a session in a log on a server can take long, and a stop must still be read.
    const bool waits =
        lane != Lane::kAtOnce || (!engine_.machine().empty() && request.arguments.Has("session"));
    auto answer = [this, &operation, request = std::move(request),
                   hold = std::move(hold)](const std::function<void()>& done) {
      Answer(operation, request);
      done();
    };
    if (!waits) return sequencer_.Add(after, std::move(holds), std::move(answer));
    ThreadPool& workers = WorkersOf(lane);
    sequencer_.Add(after, std::move(holds),
                   [this, &workers, behind = std::move(behind),
                    answer = std::move(answer)](std::function<void()> done) mutable {
                     client_.AfterItsCalls(
                         behind, [&workers, task = Task(std::bind_front(
                                                std::move(answer), std::move(done)))]() mutable {
                           workers.Post(std::move(task));
                         });
                   });
  }

  ThreadPool& WorkersOf(Lane lane) {
    if (lane == Lane::kAtOnce) return intake_;
    if (lane == Lane::kFiles) return transfers_;
    return lane == Lane::kUrgent ? urgent_ : lane == Lane::kLong ? slow_ : ordinary_;
  }

  void RefuseMethod(const Message& message) {
    if (!message.method) {
      connection_.ReplyError(message.id, kInvalidRequest,
                             "this is a response, but to no request of the server's",
                             Code::kInvalidArguments);
      return;
    }
    std::vector<std::string_view> methods;
    for (const Topic& topic : topics_) {
      for (const Operation& operation : topic.operations) {
        if (!operation.method.empty()) methods.push_back(operation.method);
      }
    }
    connection_.ReplyError(
        message.id, kMethodNotFound,
        Cat("unknown method \"", Shorten(*message.method, 80), "\"; choose from: ", Join(methods)),
        Code::kNotFound);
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

  const Topics& topics_;
  Engine engine_;
  const std::string by_;
  std::atomic<size_t> piece_bytes_ = 0;
  RpcConnection connection_;
  Client client_{engine_, connection_};
  Sequencer sequencer_;
  ThreadPool intake_{4};
  ThreadPool ordinary_{4};
  ThreadPool slow_{2};
  ThreadPool urgent_{1};
  ThreadPool transfers_{16};  // They only wait for the engine, and bound the pieces in memory.
};

Result<int> ServeRpc(const Invocation& invocation) {
  const std::optional<std::int64_t> drain = invocation.arguments.Integer("drain");
  if (drain > kLongestDrainS) {
    return Fail(Code::kInvalidArguments, "--drain takes at most ", kLongestDrainS, " seconds");
  }
  // A signal while the engine opens ends the server in good order too.
  drain ? DrainDescriptor() : StopDescriptor();
  Invocations* client = nullptr;  // Set before any call can begin.
  const auto ask = [&client](const CredentialRequest& request, const CredentialReply& reply) {
    client->AskForValue(request, reply);
  };
  Engine engine = TRY(invocation.OpenForServer(ask));
  RpcServer server(invocation.topics, std::move(engine), invocation.arguments.by());
  client = &server.invocations();
  drain ? server.RunAndDrain(std::chrono::seconds(*drain)) : server.Run();
  return 0;
}

Result<int> PrintOpenRpc(const Invocation& invocation) {
  const std::string document = OpenRpcDocument(invocation.topics);
  return invocation.Print({document, [&] { return JsonIndented(document) + "\n"; }});
}

}  // namespace

Operations ServeOperations() {
  return {
      {
          .command = "serve",
          .summary = "Serve a chat backend: JSON-RPC 2.0 on stdin and stdout",
          .details =
              "One message a line, with parameters by name. At the end of input, or on SIGTERM,\n"
              "it ends running calls, leaves queued calls and waiting asks to the next server,\n"
              "and exits. The methods are in docs/protocol.md.",
          .examples =
              {R"(echo '{"jsonrpc": "2.0", "id": 1, "method": "preset/list"}' | paddock serve)"},
          .parameters = {{.name = "drain",
                          .type = Type::kInteger,
                          .flag = "drain",
                          .value = "SECONDS",
                          .help = "First let running calls finish, for up to this long"}},
          .main = ServeRpc,
      },
      {
          .command = "schema",
          .summary = "Print the OpenRPC document of `serve`",
          .details =
              "It has the JSON Schema of every message, from which a client's types can be made.",
          .examples = {"paddock schema >openrpc.json"},
          .main = PrintOpenRpc,
      },
      {
          .method = "session/subscribe",
          .summary = "Have a session's events sent as session/event",
          .parameters = {kSession, {.name = "from", .type = Type::kInteger}},
          .start = [](Client& client, const Request& request) { return client.Subscribe(request); },
      },
      {
          .method = "session/unsubscribe",
          .summary = "End a subscription",
          .parameters = {kSession},
          .start = [](Client& client,
                      const Request& request) { return client.Unsubscribe(request); },
      },
  };
}

}  // namespace paddock::cli
