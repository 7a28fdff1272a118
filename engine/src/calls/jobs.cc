#include "engine/src/calls/jobs.h"

#include "sandbox/src/spawn/spawn.h"

namespace paddock {
namespace {

using Finish = work::Await::Finish;

void FinishWith(const Finish& finish, Report report) {
  finish([report = std::move(report)] { return report; });
}

ProcessObserver JobObserver(const std::shared_ptr<Job>& job, std::weak_ptr<const Process> process,
                            Fd keyboard, JobCallbacks& host, const Finish& finish) {
  ProcessObserver observer{.on_output = host.OutputRelay(job->id())};
  observer.on_start = [job, finish, process = std::move(process),
                       keyboard =
                           std::make_shared<Fd>(std::move(keyboard))](const SandboxFacts& facts) {
    const std::string_view input = *keyboard ? ", and job_input types into it" : "";
    job->Began(process, std::move(*keyboard));
    FinishWith(finish, {.result = {.status = CallStatus::kOk,
                                   .notes = Cat("[started the background job ", job->id(),
                                                "; job_output gives its output", input, "]"),
                                   .job_id = job->id(),
                                   .sandbox = facts}});
  };
  observer.on_read = std::bind_front(&Job::AddOutput, job);
  return observer;
}

void StartJob(const Supervisor& supervisor, Jobs& jobs, const RunOwner& owner, work::RunCommand run,
              const std::shared_ptr<Job>& job, const std::shared_ptr<JobCallbacks>& host,
              const Finish& finish) {
  Result<FdPair> keyboard = run.command.terminal ? MakeChannel() : FdPair();
  if (!keyboard) return FinishWith(finish, NothingRan(keyboard.error()));
  run.command.input_fd = keyboard->theirs.get();
  if (const Status added = jobs.Add(job); !added)
    return FinishWith(finish, NothingRan(added.error()));
  const auto log_start = [&](Transaction& transaction,
                             const std::string& engine) -> Result<std::optional<std::int64_t>> {
    const CallState* const call = TRY(transaction.Call(owner.call.call_id));
    if (call->cancel || call->result || !call->call) return std::nullopt;
    return transaction.Append(record::JobStart{job->id(), call->id, engine, call->call->seq});
  };
  const auto done = [&log = supervisor.log, &jobs, job, host, finish, session = owner.call.session](
                        Report report, const Status& logged) {
    if (!logged) {
      log.Warn(
          Severity::kError,
          Cat("the end of the job ", job->id(), " is not logged yet: ", logged.error().message),
          session, report.result.call_id);
    }
    report.result.job_id = job->id();
    FinishWith(finish, report);  // Counts only if the command never began.
    jobs.End(job, report);
    report.result.session = session;
    if (job->began()) host->End(Finished(std::move(report)));
  };
  const auto process = std::make_shared<Process>();
  const Result<bool> started = supervisor.Start(
      owner, {.kind = RunKind::kJob,
              .work = std::move(run),
              .observer = JobObserver(job, process, std::move(keyboard->ours), *host, finish),
              .stop = job->killed(),
              .log_start = log_start,
              .done = done,
              .process = process});
  if (started != true) done(started ? Cancelled() : NothingRan(started.error()), {});
}

}  // namespace

work::Await StartAsJob(const Supervisor& supervisor, Jobs& jobs, const RunOwner& owner,
                       work::RunCommand run, std::string text, std::shared_ptr<JobCallbacks> host) {
  const auto job =
      std::make_shared<Job>(run.confinement, std::move(text), run.command.output_chars);
  return {[&supervisor, &jobs, owner, run = std::move(run), job, host = std::move(host)](
              const Finish& finish, const std::stop_token&) {
    StartJob(supervisor, jobs, owner, run, job, host, finish);
  }};
}

}  // namespace paddock
