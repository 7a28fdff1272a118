#include "tools/paddock/audit/copy_log.h"

#include <paddock/copy_log.h>

#include "events/src/base/codec.h"
#include "tools/paddock/audit/streams.h"
#include "tools/paddock/display/console.h"

namespace paddock::cli {
namespace {

struct CopyReport : CopiedLog {};
void Shape(const auto& field, const CopyReport& copied) {
  field("sessions", copied.sessions);
  field("events", copied.events);
}

}  // namespace

Result<int> RunCopyLog(const Invocation& invocation) {
  const std::string to = invocation.arguments.String("to");
  if (const std::string store = invocation.Store(); !store.empty() && store != to) {
    return Fail(Code::kInvalidArguments,
                "copy-log moves the SQLite log of a state directory, so run it without --store and "
                "PADDOCK_STORE; to move a log from one server to another, use pg_dump");
  }
  ProgressLine progress("Copying");
  const CopiedLog copied = TRY(CopyLog({.home = invocation.Home(),
                                        .to = to,
                                        .machine = Cat(Variable("PADDOCK_MACHINE")),
                                        .by = invocation.arguments.by(),
                                        .progress = progress.Callback()}));
  progress.Clear();
  return invocation.Print(
      Say(Cat("The server has the log's ", Count(copied.sessions, "session"), " and ",
              Count(copied.events, "event"), ". Give it to every engine as --store."),
          Encode(CopyReport{copied})));
}

}  // namespace paddock::cli
