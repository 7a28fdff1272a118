// What a tool wants done. calls/supervisor.h does it once the start is logged, and stops it.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>
#include <variant>

#include <paddock/sandbox.h>

#include "engine/src/files/files.h"
#include "engine/src/model/report.h"

namespace paddock {
namespace work {

// A process in the sandbox.
struct RunCommand {
  Command command;
  Confinement confinement;
  bool background = false;  // It is a job, and the call ends once it has begun.
  // Makes the report of a command that exited. If this is set, the raw output goes to nobody else.
  std::function<Report(const Execution&)> digest;
};

// Something in this process that may wait for the disk, and may lead on to a command.
struct UseFiles {
  using Next = std::variant<Report, RunCommand>;
  std::function<Next(std::stop_token stop, const DiskRoom& room, const ChangeAnnouncer& announce)>
      run;
  bool changes = false;
};

// Something that happens elsewhere. Whichever is first of it, the timeout and a stop ends the call,
// and only that one's report is made.
struct Await {
  using MakeReport = std::function<Report()>;
  using Finish = std::function<void(MakeReport)>;  // For any thread, at any time.

  std::function<void(const Finish& finish, std::stop_token stop)> begin;  // Must not block.
  std::optional<std::chrono::milliseconds> timeout;
  MakeReport on_timeout;
  // If set, it is called after `begin`, and again after each delay that it returns.
  std::function<std::optional<std::chrono::milliseconds>()> poll;
  bool changes = false;  // It may change the workspace, and nothing watches it.
};

}  // namespace work

using Work = std::variant<work::RunCommand, work::UseFiles, work::Await>;

}  // namespace paddock
