#include <cmath>

#include <paddock/text.h>

#include "engine/src/jobs/jobs.h"
#include "engine/src/tools/toolbox.h"
#include "engine/src/tools/wait.h"
#include "events/src/base/json.h"
#include "events/src/base/utf8.h"
#include "events/src/mask/cuts.h"

namespace paddock {
namespace {

Parameter JobIdParameter() { return {"job_id", ValueType::kText, true, "As bash returned it."}; }

// The Launch of a task that gives `report` of a job once it has ended, or after `patience_ms`.
Launch PrepareJobWait(const Json& arguments, Task task, std::int64_t patience_ms, bool kill,
                      Report (*report)(Job& job)) {
  const std::string id = arguments.at("job_id");
  return [=, wait = std::make_shared<Wait>(std::move(task))] {
    const std::shared_ptr<Job> job = wait->task().core.jobs().Find(wait->task(), id);
    if (!job) {
      wait->task().done(
          {.result = {
               .status = CallStatus::kFailed,
               .code = Code::kNotFound,
               .notes = Cat("[this session has no job \"", FirstChars(id, 80),
                            "\" here; jobs end with their engine. job_list shows the rest]")}});
      return;
    }
    const Wait::MakeReport make = [=] { return report(*job); };
    const Wait::Finish finish = wait->Begin(patience_ms, make);
    if (kill) job->Kill();
    if (patience_ms == 0) {
      finish(make);
    } else {
      job->WhenEnded([finish, make] { finish(make); });
    }
  };
}

class JobOutputTool final : public Tool {
 public:
  JobOutputTool()
      : Tool({"job_output",
              Effect::kTendsJob,
              "Gives what a background job has printed since you last asked, and its exit code "
              "once it has ended.",
              {JobIdParameter(),
               {"wait_s", ValueType::kSeconds, false,
                "Seconds to wait for it to end. Default: 0."}}}) {}

  Status Validate(const Json& arguments, const Core& core) const override {
    const std::int64_t most = core.config().max_timeout_s;
    if (arguments.value("wait_s", 0.0) <= static_cast<double>(most)) return {};
    return Fail(Code::kInvalidArguments, "wait_s must be at most ", most, "; wait more than once");
  }

  Launch Prepare(const Json& arguments, Task task) const override {
    return PrepareJobWait(arguments, std::move(task),
                          std::llround(arguments.value("wait_s", 0.0) * 1000), /*kill=*/false,
                          [](Job& job) { return job.TakeReport(); });
  }
};

class JobKillTool final : public Tool {
 public:
  JobKillTool()
      : Tool({"job_kill",
              Effect::kTendsJob,
              "Ends a background job and all that it started.",
              {JobIdParameter()}}) {}

  Launch Prepare(const Json& arguments, Task task) const override {
    constexpr std::int64_t kPatienceMs = 10'000;
    return PrepareJobWait(arguments, std::move(task), kPatienceMs, /*kill=*/true, [](Job& job) {
      return Report{.result = {.status = CallStatus::kOk,
                               .notes = Cat("[job ", job.id(), ": ", job.State(), "]"),
                               .job_id = job.id()}};
    });
  }
};

class JobListTool final : public Tool {
 public:
  JobListTool() : Tool({"job_list", Effect::kTendsJob, "Lists this session's background jobs."}) {}

  Launch Prepare(const Json& /*arguments*/, Task task) const override {
    return [task] {
      Report report{.result = {.status = CallStatus::kOk}};
      for (const std::shared_ptr<Job>& job : task.core.jobs().List(task)) {
        report.content += Cat(job->id(), "\t", job->State(), "\t",
                              Printable(MaskableHead(job->command(), 200)), "\n");
      }
      if (report.content.empty()) report.result.notes = "[no jobs]";
      task.done(std::move(report));
    };
  }
};

}  // namespace

Tools MakeJobTools() {
  return {std::make_shared<JobOutputTool>(), std::make_shared<JobKillTool>(),
          std::make_shared<JobListTool>()};
}

}  // namespace paddock
