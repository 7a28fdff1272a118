#include "tools/paddock/run/foreground.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <future>
#include <system_error>

#include <paddock/json.h>
#include <paddock/text.h>

#include "tools/paddock/display/console.h"
#include "tools/paddock/run/report.h"

namespace paddock::cli {
namespace {

constexpr std::chrono::seconds kCancelPatience{2};

// Logged text is escaped for a terminal. A pipe gets what the first call's pipe did.
std::string LoggedText(std::string_view text, int fd) {
  return isatty(fd) != 0 ? PrintableLines(text) : Cat(text);
}

// What a tool other than bash gave, without the notes.
std::string_view ToolContent(const CallResult& result) {
  std::string_view text = result.text;
  if (text.ends_with(result.notes)) text.remove_suffix(result.notes.size());
  return text;
}

}  // namespace

ForegroundCall::ForegroundCall(const Invocation& invocation, std::string_view command,
                               Engine engine)
    : invocation_(invocation),
      command_(command),
      prompt_(invocation.arguments.by()),
      engine_(std::move(engine)) {}

Result<int> ForegroundCall::Run(const Session& session, CallRequest request, bool prompt) {
  const std::string call_id = request.call_id;
  Attach(request, prompt);
  StopDescriptor();  // From here on a signal cancels the call.
  session.Call(std::move(request), [this](Result<CallResult> ended) {
    const std::scoped_lock lock(mutex_);
    result_ = std::move(ended);
    wakeup_.Set();
  });
  const CallResult result = TRY(Await(session, call_id));
  const int status = ExitStatusOf(result, output_unwanted_ ? SIGPIPE : StopSignal());
  // The call may have run, so the status must not say that it did not.
  if (const Status reported = Report(result); !reported && !StdoutReaderHasGone()) {
    Complain(reported.error().message);
    return std::max(status, 1);
  }
  return status;
}

void ForegroundCall::Attach(CallRequest& request, bool prompt) {
  if (!invocation_.json()) {
    request.on_output = [this](Stream stream, std::string_view bytes) {
      if (!echo_.Write(stream, bytes) && !output_unwanted_.exchange(true)) wakeup_.Set();
    };
  }
  request.on_approval = [this, waits = request.on_ask == OnAsk::kWait](const Ask& ask) {
    if (ask.outcome) {
      prompt_.Withdraw(ask);
    } else if (waits) {
      PrintErr(HowToAnswer(invocation_, ask));
    }
  };
  if (prompt) {
    engine_.AddAnswerer([this](const Ask& ask, const Reply& reply) {
      prompt_.Show(ask, reply);
      wakeup_.Set();
    });
  }
}

Result<CallResult> ForegroundCall::Await(const Session& session, const std::string& call_id) {
  bool cancelled = false;
  while (true) {
    wakeup_.Clear();
    if (const std::scoped_lock lock(mutex_); result_) return *std::move(result_);
    if (!cancelled && (StopSignal() != 0 || output_unwanted_)) {
      cancelled = true;
      // Closing ends the command even when the log takes no more writes, or does not answer.
      std::future<Status> logged = std::async(
          std::launch::async, [&] { return session.Cancel(call_id, invocation_.arguments.by()); });
      if (logged.wait_for(kCancelPatience) != std::future_status::ready || !logged.get())
        engine_.Close();
    }
    AwaitReadable({wakeup_.fd(), cancelled ? -1 : StopDescriptor(), prompt_.fd()});
    prompt_.ReadAnswer();
  }
}

Status ForegroundCall::Report(const CallResult& result) {
  if (invocation_.json()) return PrintOut(ToJson(result) + "\n");
  if (result.tool != "bash") {
    if (result.status == CallStatus::kOk) return PrintOut(Indent(result.text, ""));
    TRY(PrintOut(Indent(ToolContent(result), "")));
  } else if (!echo_.used()) {
    // The command ran earlier, or in another process.
    static_cast<void>(echo_.Write(Stream::kStdout, LoggedText(result.stdout_text, STDOUT_FILENO)));
    static_cast<void>(echo_.Write(Stream::kStderr, LoggedText(result.stderr_text, STDERR_FILENO)));
  }
  if (const std::string afterword = Afterword(invocation_, command_, result); !afterword.empty()) {
    echo_.FinishLine();
    PrintErr(afterword);
  }
  const int error = echo_.stdout_error();
  if (error == 0 || error == EPIPE || error == ECANCELED) return {};
  return Fail(Code::kIoError, "cannot write to stdout: ", std::generic_category().message(error));
}

}  // namespace paddock::cli
