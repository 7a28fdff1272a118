#include "tools/paddock/audit/proof.h"

#include <fcntl.h>
#include <unistd.h>

#include <paddock/text.h>

#include "events/src/base/io.h"
#include "tools/paddock/audit/streams.h"
#include "tools/paddock/audit/views.h"
#include "tools/paddock/display/console.h"

namespace paddock::cli {
namespace {

// The text of the key file that the parameter names, if it is given.
Result<std::optional<std::string>> KeyArgument(const Arguments& arguments, std::string_view name) {
  constexpr size_t kLongestKeyFile = 65536;
  if (!arguments.Has(name)) return std::nullopt;
  const std::string path = arguments.String(name);
  const Fd file = TRY(OpenNamedFile(path, O_RDONLY));
  Result<std::string> pem = ReadAll(file.get(), kLongestKeyFile);
  if (pem) return *std::move(pem);
  return Fail(Code::kInvalidArguments, "cannot read the key ", path, ": ", pem.error().message);
}

Output VerdictOutput(const Verdict& verdict) {
  Output output = Show(verdict, VerdictText);
  output.exit_status = verdict.ok ? 0 : 1;
  return output;
}

Result<VerifyExportOptions> ExportOptionsOf(const Arguments& arguments) {
  if (arguments.Has("session")) {
    return Fail(Code::kInvalidArguments,
                "a session does not go with a file, which holds only one; leave one out");
  }
  std::optional<std::string> key = TRY(KeyArgument(arguments, "key"));
  return VerifyExportOptions{std::move(key), arguments.Find<std::string>("head")};
}

Result<Verdict> VerifyNamedExport(const Invocation& invocation, const Progress& progress) {
  const VerifyExportOptions options = TRY(ExportOptionsOf(invocation.arguments));
  const std::string path = invocation.arguments.String("file");
  Fd file;
  if (path != "-") file = TRY(OpenNamedFile(path, O_RDONLY));
  const int fd = file ? file.get() : STDIN_FILENO;
  // Only a head can be a checkpoint, for which the log is needed.
  if (!options.head) return VerifyExport(fd, options, progress);
  const Engine engine = TRY(invocation.Open(OpenMode::kReadOnly));
  return Audit(engine, progress).VerifyExport(fd, options);
}

}  // namespace

Result<Output> VerifyLog(const Audit& audit, const Arguments& arguments) {
  if (arguments.Has("file")) {
    const VerifyExportOptions options = TRY(ExportOptionsOf(arguments));
    const Fd file = TRY(OpenNamedFile(arguments.String("file"), O_RDONLY));
    return audit.VerifyExport(file.get(), options).map(VerdictOutput);
  }
  const std::optional<std::string> key = TRY(KeyArgument(arguments, "key"));
  const Verdict verdict = TRY(audit.Verify({.session = arguments.Find<std::string>("session"),
                                            .head = arguments.Find<std::string>("head"),
                                            .key = key}));
  if (verdict.ok && verdict.events == 0) WarnIfLogIsEmpty(audit);
  return VerdictOutput(verdict);
}

Result<int> RunVerify(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  ProgressLine progress("Verifying");
  if (!arguments.Has("file")) {
    const Engine engine = TRY(invocation.Open(OpenMode::kReadOnly));
    const Output output = TRY(VerifyLog(Audit(engine, progress.Callback()), arguments));
    progress.Clear();
    return invocation.Print(output);
  }
  const Verdict verdict = TRY(VerifyNamedExport(invocation, progress.Callback()));
  progress.Clear();
  if (verdict.ok && !arguments.Has("key") && !arguments.Has("head"))
    Complain("without --key or --head, a file that was cut or wholly rewritten would pass too");
  return invocation.Print(VerdictOutput(verdict));
}

Result<Output> MakeCheckpoint(const Audit& audit, const Arguments& arguments) {
  const std::optional<std::string> key = TRY(KeyArgument(arguments, "sign"));
  if (!key) {
    const std::string head = TRY(audit.Checkpoint(arguments.by()));
    return Output{Encode(CheckpointHead{head}), [head] { return head + "\n"; }};
  }
  const SignedHead made = TRY(audit.CheckpointSigned(*key, arguments.by()));
  return Output{Encode(CheckpointHead{made.head, made.signature}),
                [made] { return ToJson(made) + "\n"; }};
}

Result<int> RunExport(const Invocation& invocation) {
  const std::optional<std::string> key = TRY(KeyArgument(invocation.arguments, "sign"));
  const Engine engine = TRY(invocation.Open(OpenMode::kReadOnly));
  ProgressLine progress("Exporting");
  const bool as_list = invocation.json();
  // JSON leaves C1 controls and bidirectional marks as they are, and a terminal would obey them.
  const bool for_person = !as_list && ::isatty(STDOUT_FILENO) != 0;
  BufferedOut out;
  bool begun = false;
  const auto write = [&](std::string_view line) -> Status {
    const bool first = !std::exchange(begun, true);
    if (as_list) TRY(out.Write(first ? "[" : ","));
    TRY(for_person ? out.Write(Printable(line)) : out.Write(line));
    return as_list ? Status() : out.Write("\n");
  };
  const Audit audit(engine, progress.CallbackWhilePrinting());
  const std::string session = invocation.arguments.String("session");
  TRY(key ? audit.ExportSigned(session, *key, write) : audit.Export(session, write));
  if (as_list) TRY(out.Write(begun ? "]\n" : "[]\n"));
  TRY(out.Flush());
  return 0;
}

}  // namespace paddock::cli
