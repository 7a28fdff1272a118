#include <paddock/text.h>

#include "engine/src/tools/process.h"
#include "engine/src/tools/toolbox.h"
#include "events/src/base/utf8.h"
#include "events/src/mask/cuts.h"

namespace paddock {
namespace {

ToolParameter JobIdParameter() {
  return {"job_id", ValueType::kText, true, "As bash returned it."};
}

Work AtOnce(work::Await::MakeReport report) {
  return work::Await{[report = std::move(report)](const work::Await::Finish& finish,
                                                  const std::stop_token&) { finish(report); }};
}

// Gives `report` of the call's job once that has ended, or after `patience`.
Work AwaitJob(const Jobs& jobs, const ToolInvocation& call, std::chrono::milliseconds patience,
              bool kill, Report (*report)(Job& job)) {
  const std::string id = call.arguments.Text("job_id");
  const std::shared_ptr<Job> job = jobs.Find(call.confinement.scratch, id);
  if (!job) {
    return AtOnce([id] {
      return Report{
          .result = {
              .status = CallStatus::kFailed,
              .code = Code::kNotFound,
              .notes = Cat("[this session has no job \"", FirstChars(id, 80),
                           "\" here; jobs end with their engine. job_list shows the rest]")}};
    });
  }
  const work::Await::MakeReport make = [=] { return report(*job); };
  if (patience.count() == 0) return AtOnce(make);
  const auto begin = [=](const work::Await::Finish& finish, const std::stop_token&) {
    if (kill) job->Kill();
    job->WhenEnded([finish, make] { finish(make); });
  };
  return work::Await{begin, patience, make};
}

class JobOutputTool final : public Tool {
 public:
  JobOutputTool(const Jobs& jobs, std::int64_t longest_wait_s)
      : Tool(SpecOf(
            kJobOutputTool,
            "Gives what a background job has printed since you last asked, and its exit code "
            "once it has ended.",
            {JobIdParameter(),
             {"wait_s", ValueType::kSeconds, false,
              "Seconds to wait for it to end. Default: 0."}})),
        jobs_(jobs),
        longest_wait_s_(longest_wait_s) {}

  Status Validate(const ToolArguments& arguments) const override {
    if (arguments.Seconds("wait_s").value_or(0) <= static_cast<double>(longest_wait_s_)) return {};
    return Fail(Code::kInvalidArguments, "wait_s must be at most ", longest_wait_s_,
                "; wait more than once");
  }

  Work Plan(const ToolInvocation& call) const override {
    return AwaitJob(jobs_, call, ToMilliseconds(call.arguments.Seconds("wait_s").value_or(0)),
                    /*kill=*/false, [](Job& job) { return job.TakeReport(); });
  }

 private:
  const Jobs& jobs_;
  const std::int64_t longest_wait_s_;
};

class JobKillTool final : public Tool {
 public:
  explicit JobKillTool(const Jobs& jobs)
      : Tool(SpecOf(kJobKillTool, "Ends a background job and all that it started.",
                    {JobIdParameter()})),
        jobs_(jobs) {}

  Work Plan(const ToolInvocation& call) const override {
    return AwaitJob(jobs_, call, std::chrono::seconds(10), /*kill=*/true, [](Job& job) {
      return Report{.result = {.status = CallStatus::kOk,
                               .notes = Cat("[job ", job.id(), ": ", job.State(), "]"),
                               .job_id = job.id()}};
    });
  }

 private:
  const Jobs& jobs_;
};

class JobListTool final : public Tool {
 public:
  explicit JobListTool(const Jobs& jobs)
      : Tool(SpecOf(kJobListTool, "Lists this session's background jobs.")), jobs_(jobs) {}

  Work Plan(const ToolInvocation& call) const override {
    return AtOnce([this, owner = call.confinement.scratch] {
      Report report{.result = {.status = CallStatus::kOk}};
      for (const std::shared_ptr<Job>& job : jobs_.List(owner)) {
        report.content += Cat(job->id(), "\t", job->State(), "\t",
                              Printable(MaskableHead(job->command(), 200)), "\n");
      }
      if (report.content.empty()) report.result.notes = "[no jobs]";
      return report;
    });
  }

 private:
  const Jobs& jobs_;
};

}  // namespace

Tools MakeJobTools(const Config& config, const Jobs& jobs) {
  return {std::make_shared<JobOutputTool>(jobs, config.max_timeout_s),
          std::make_shared<JobKillTool>(jobs), std::make_shared<JobListTool>(jobs)};
}

}  // namespace paddock
