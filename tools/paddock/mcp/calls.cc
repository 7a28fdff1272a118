#include "tools/paddock/mcp/calls.h"

#include <optional>
#include <utility>

#include "events/src/base/codec.h"
#include "events/src/base/fail.h"
#include "tools/paddock/display/console.h"
#include "tools/paddock/mcp/elicitation.h"

namespace paddock::cli::mcp {
namespace {

// Removes the session's handle from a call's arguments. One of another type matches no session.
std::string TakeHandle(json& arguments) {
  const json& given = Member(arguments, "session");
  std::string handle = given.is_string() || given.is_null() ? Text(arguments, "session") : "?";
  arguments.erase("session");
  return handle;
}

}  // namespace

struct Calls::Flight {
  std::string request_id;
  Peer peer;
  CallRequest call;
  std::optional<Session> session;
  bool new_session = false;       // The model has yet to learn the handle.
  bool retry = false;             // It came with a `requestState`.
  std::optional<Outcome> answer;  // From a retry, until it has been recorded.
  std::shared_ptr<Meter> meter;   // Null without a progress token.
  RpcConnection::Hold hold;
};

Calls::Calls(const Engine& engine, RpcConnection& connection, const SessionOptions& options,
             Terminal terminal)
    : engine_(engine),
      connection_(connection),
      by_(options.by),
      terminal_(std::move(terminal)),
      sessions_(engine, options) {}

void Calls::Start(const Peer& peer, const Message& request) {
  const json& given = Member(request.params, "arguments");
  if (!Member(request.params, "name").is_string() || !(given.is_null() || given.is_object())) {
    return connection_.ReplyError(request.id, kInvalidParams,
                                  R"("name" must be a string, and "arguments" an object)");
  }
  if (const std::scoped_lock lock(mutex_); flights_.contains(*request.id)) {
    return connection_.ReplyError(request.id, kInvalidRequest, "this id is still in use");
  }
  json arguments = given.is_null() ? json::object() : given;
  const std::string handle = peer.stateless ? TakeHandle(arguments) : "";

  const auto flight = std::make_shared<Flight>(Flight{
      .request_id = *request.id,
      .peer = peer,
      .call = {.tool = Text(request.params, "name"), .arguments = Dump(arguments), .by = by_},
      .new_session = handle == kNewHandle,
      .retry = peer.stateless && !Member(request.params, "requestState").is_null(),
      .hold = connection_.Keep(request)});
  if (flight->retry) {
    const Status routed = RouteRetry(*flight, handle, request.params);
    if (!routed) return connection_.ReplyError(request.id, routed.error());
  } else if (const Status routed = Route(*flight, handle); !routed) {
    return connection_.Reply(request.id, EncodeResult(peer, ToolError(routed.error())));
  }
  if (const Status governed = sessions_.Govern(*flight->session); !governed) {
    return connection_.Reply(request.id, EncodeResult(peer, ToolError(governed.error())));
  }

  const json& token = Member(Member(request.params, "_meta"), "progressToken");
  if (token.is_string() || token.is_number()) {
    flight->meter = std::make_shared<Meter>(connection_, Dump(token),
                                            /*with_messages=*/peer.revision >= kBatchRevision);
    heartbeat_.Add(flight->meter);
  }
  {
    const std::scoped_lock lock(mutex_);
    flights_.emplace(flight->request_id, flight);
  }
  Send(flight);
}

Status Calls::Route(Flight& flight, const std::string& handle) {
  if (handle.empty()) {
    flight.session = TRY(sessions_.Shared());
  } else if (flight.new_session) {
    flight.session = TRY(sessions_.New());
  } else {
    flight.session = TRY(sessions_.Find(handle));
  }
  flight.call.call_id = TRY(repeats_.CallId(*flight.session, flight.call));
  return {};
}

// The state names a durable ask, so a retry may come to another process than the request did.
Status Calls::RouteRetry(Flight& flight, const std::string& handle, const json& params) {
  const std::string state = Text(params, "requestState");
  const Result<Ask> ask = engine_.GetAsk(AskIdIn(state));
  if (!ask && ask.error().code == Code::kStorage) return tl::unexpected(ask.error());
  const bool any_session = handle.empty() || flight.new_session;
  if (ask && RequestState(*ask) == state && (any_session || handle == ask->session)) {
    if (Result<Session> session = sessions_.Find(ask->session)) {
      flight.session = *std::move(session);
      flight.call.call_id = ask->call_id;
      const json& response = Member(Member(params, "inputResponses"), kApprovalInput);
      if (!response.is_null()) flight.answer = ReadApproval(response, ask->grantable);
      return {};
    }
  }
  return Fail(Code::kInvalidArguments, "unknown requestState; send the call without it");
}

void Calls::Send(const std::shared_ptr<Flight>& flight) {
  CallRequest call = flight->call;
  call.on_ask = OnAsk::kDefer;
  if (flight->peer.elicits && !flight->peer.stateless) {
    call.on_ask = OnAsk::kWait;
    call.on_approval = [this, flight](const Ask& ask) { Elicit(*flight, ask); };
  }
  if (flight->meter) {
    call.on_output = [meter = flight->meter](Stream, std::string_view text) { meter->Note(text); };
  }
  flight->session->Call(std::move(call), [this, flight](Result<CallResult> result) {
    OnResult(flight, std::move(result));
  });
}

// Puts a new ask to the client, and withdraws one that has ended in some other way.
void Calls::Elicit(Flight& flight, const Ask& ask) {
  if (flight.meter) flight.meter->Note(ask.outcome ? "Running" : "Waiting for approval");
  const std::string id = Quoted(ask.id);
  std::unique_lock lock(mutex_);
  if (!ask.outcome) {
    questions_[id] = {ask.id, ask.grantable, flight.peer.name};
    lock.unlock();
    flight.hold.reset();  // Reading must not pause on a call that waits for what is to be read.
    connection_.SendRequest(id, "elicitation/create", Dump(ApprovalForm(ask)));
  } else if (questions_.erase(id) > 0) {
    lock.unlock();
    const std::string reason = Quoted(Cat("the ask has ended: ", *ask.outcome));
    connection_.Notify("notifications/cancelled",
                       JsonObject({{"requestId", id}, {"reason", reason}}));
  }
}

void Calls::Answer(const Message& response) {
  std::unique_lock lock(mutex_);
  const auto question = questions_.extract(response.id.value_or(""));
  lock.unlock();
  if (!question) return;
  const auto& [ask_id, grantable, approver] = question.mapped();
  const bool failed = response.whole.contains("error");
  const Outcome outcome =
      failed ? Outcome::kCancelled : ReadApproval(Member(response.whole, "result"), grantable);
  if (const Status decided = Decide(ask_id, outcome, approver); !decided) {
    Complain(Cat("cannot record the answer to ask ", ask_id, ": ", decided.error().message));
  }
}

// An earlier answer from elsewhere stands, and the call goes by that.
Status Calls::Decide(const std::string& ask_id, Outcome outcome, const std::string& by) {
  const Result<Ask> ask = engine_.Decide(ask_id, outcome, by);
  if (ask || ask.error().code == Code::kAlreadyDecided) return {};
  return tl::unexpected(ask.error());
}

void Calls::Cancel(const std::string& request_id) {
  std::unique_lock lock(mutex_);
  const auto entry = flights_.extract(request_id);
  lock.unlock();
  if (!entry) return;
  const Flight& flight = *entry.mapped();
  if (flight.meter) flight.meter->Silence();
  connection_.Forgo(request_id);
  repeats_.Forget(*flight.session, flight.call);
  if (const Status ended = flight.session->Cancel(flight.call.call_id, flight.peer.name); !ended) {
    Complain(Cat("cannot cancel call ", flight.call.call_id, ": ", ended.error().message));
  }
}

void Calls::OnResult(const std::shared_ptr<Flight>& flight, Result<CallResult> result) {
  // A retry's answer is recorded only now that the engine has found the retry to be the very call
  // that the user was shown.
  if (result && result->status == CallStatus::kPending && result->approval && flight->answer) {
    const Outcome answer = *std::exchange(flight->answer, std::nullopt);
    const Status decided = Decide(result->approval->id, answer, flight->peer.name);
    if (decided) return Send(flight);
    result = tl::unexpected(decided.error());
  }
  {
    const std::scoped_lock lock(mutex_);
    const auto found = flights_.find(flight->request_id);
    if (found == flights_.end() || found->second != flight) return;  // Cancelled.
    flights_.erase(found);
  }
  if (flight->meter) flight->meter->Finish();
  if (result) return Respond(*flight, *result);
  connection_.ReplyError(flight->request_id, kInternalError, result.error().message,
                         JsonObject({{"code", Quoted(Name(result.error().code))}}));
}

void Calls::Respond(const Flight& flight, const CallResult& result) {
  const MessageId id = flight.request_id;
  if (result.status == CallStatus::kPending && result.approval) {
    repeats_.Remember(flight.call, *result.approval);
    if (flight.peer.stateless && flight.peer.elicits) {
      return connection_.Reply(id, EncodeResult(flight.peer, InputRequired(*result.approval)));
    }
  } else {
    repeats_.Forget(*flight.session, flight.call);
  }

  if (result.code == Code::kUnknownTool) {
    return connection_.ReplyError(id, kInvalidParams, result.text);
  }
  const bool ran = result.status != CallStatus::kRefused && result.status != CallStatus::kCancelled;
  if (flight.retry && (result.code == Code::kCallConflict || (result.replayed && ran))) {
    return connection_.ReplyError(
        id, kInvalidParams,
        "this requestState is spent, or belongs to a call with other arguments");
  }
  // The result matters more than the context, which the next call will try again to give.
  const Postscript postscript{
      .terminal = terminal_,
      .name_session = flight.new_session,
      .context = flight.session->Context(false, by_).value_or(std::nullopt)};
  connection_.Reply(id, EncodeResult(flight.peer, ToolResult(result, postscript)));
}

}  // namespace paddock::cli::mcp
