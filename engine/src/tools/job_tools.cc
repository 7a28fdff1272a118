#include <paddock/text.h>

#include "engine/src/tools/job_wait.h"
#include "engine/src/tools/pattern.h"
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

Report JobFailure(Code code, std::string_view message) {
  return {.result = {.status = CallStatus::kFailed, .code = code, .notes = Cat("[", message, "]")}};
}

// The work that `plan` gives for the call's job.
Work WithJob(const Jobs& jobs, const ToolInvocation& call, const auto& plan) {
  const std::string id = call.arguments.Text("job_id");
  if (const std::shared_ptr<Job> job = jobs.Find(call.confinement.scratch, id)) return plan(job);
  return AtOnce([id] {
    return JobFailure(Code::kNotFound,
                      Cat("this session has no job \"", FirstChars(id, 80),
                          "\" here; jobs end with their engine. job_list shows the rest"));
  });
}

// What job_output and job_input share: they wait, and give the job's new output.
class JobReadingTool : public Tool {
 public:
  JobReadingTool(ToolSpec spec, const Jobs& jobs, std::int64_t longest_wait_s)
      : Tool(std::move(spec)), jobs_(jobs), longest_wait_s_(longest_wait_s) {}

  Status Validate(const ToolArguments& arguments) const override {
    if (arguments.Text("until").size() > OutputPattern::kLongest) {
      return Fail(Code::kInvalidArguments, "until is at most ", OutputPattern::kLongest,
                  " bytes; wait for a part of it");
    }
    if (arguments.Seconds("wait_s").value_or(0) <= static_cast<double>(longest_wait_s_)) return {};
    return Fail(Code::kInvalidArguments, "wait_s must be at most ", longest_wait_s_,
                "; wait more than once");
  }

 protected:
  static ToolParameter WaitParameter(int usual_s) {
    return {
        "wait_s", ValueType::kSeconds, false,
        Cat("Seconds to wait at most. Default: ", usual_s, ", or ", kUntilWaitS, " with until.")};
  }
  static ToolParameter UntilParameter() {
    return {"until", ValueType::kText, false, "Return once the output has this text or regex."};
  }

  work::Await Read(const std::shared_ptr<Job>& job, const ToolArguments& arguments,
                   int usual_s) const {
    const std::string until = arguments.Text("until");
    const auto otherwise =
        std::min<std::int64_t>(until.empty() ? usual_s : kUntilWaitS, longest_wait_s_);
    return AwaitOutput(job, ToMilliseconds(arguments.Seconds("wait_s").value_or(otherwise)), until);
  }

  const Jobs& jobs() const { return jobs_; }

 private:
  static constexpr int kUntilWaitS = 30;

  const Jobs& jobs_;
  const std::int64_t longest_wait_s_;
};

class JobOutputTool final : public JobReadingTool {
 public:
  JobOutputTool(const Jobs& jobs, std::int64_t longest_wait_s)
      : JobReadingTool(
            SpecOf(
                kJobOutputTool,
                "Gives what a background job has printed since you last asked, and its exit code "
                "once it has ended.",
                {JobIdParameter(), WaitParameter(0), UntilParameter()}),
            jobs, longest_wait_s) {}

  Work Plan(const ToolInvocation& call) const override {
    return WithJob(jobs(), call, [&](const auto& job) { return Read(job, call.arguments, 0); });
  }
};

class JobInputTool final : public JobReadingTool {
 public:
  JobInputTool(const Jobs& jobs, std::int64_t longest_wait_s)
      : JobReadingTool(
            SpecOf(kJobInputTool, "Types into a job that has a tty, and gives its new output.",
                   {JobIdParameter(),
                    {"text", ValueType::kContent, true, "End a line with \\n. \\u0003 is Ctrl-C."},
                    {"eof", ValueType::kFlag, false, "Then end its input, as Ctrl-D does."},
                    WaitParameter(kUsualWaitS),
                    UntilParameter()}),
            jobs, longest_wait_s) {}

  Status Validate(const ToolArguments& arguments) const override {
    const std::string text = arguments.Text("text");
    const auto too_long = [](std::string_view line) { return line.size() > kLongestLine; };
    if (text.size() > kLongestText || std::ranges::any_of(Split(text, '\n'), too_long)) {
      return Fail(Code::kInvalidArguments, "text is at most ", kLongestText,
                  " bytes, and a line of it ", kLongestLine,
                  "; put more in a file, and have the job read that");
    }
    return JobReadingTool::Validate(arguments);
  }

  Work Plan(const ToolInvocation& call) const override {
    return WithJob(jobs(), call, [&](const std::shared_ptr<Job>& job) {
      work::Await await = Read(job, call.arguments, kUsualWaitS);
      await.begin = [job, checked = call.operands.job == job->id(),
                     text = call.arguments.Text("text"), eof = call.arguments.Flag("eof"),
                     read = std::move(await.begin)](const work::Await::Finish& finish,
                                                    const std::stop_token& stop) {
        const Status typed =
            checked ? job->Type(text, eof) : Fail(Code::kNotFound, "the job has ended");
        if (typed) return read(finish, stop);
        finish([job, error = typed.error()] {
          Report report = JobFailure(error.code, Cat("nothing was typed: ", error.message));
          if (error.code == Code::kNotFound) AddNote(report.result, "[job_output gives its end]");
          report.result.job_id = job->id();
          return report;
        });
      };
      return await;
    });
  }

 private:
  static constexpr int kUsualWaitS = 1;
  static constexpr size_t kLongestText = 65536;
  static constexpr size_t kLongestLine = 4095;  // A terminal silently drops the rest.
};

class JobKillTool final : public Tool {
 public:
  explicit JobKillTool(const Jobs& jobs)
      : Tool(SpecOf(kJobKillTool, "Ends a background job and all that it started.",
                    {JobIdParameter()})),
        jobs_(jobs) {}

  Work Plan(const ToolInvocation& call) const override {
    return WithJob(jobs_, call, [](const std::shared_ptr<Job>& job) {
      const auto ending = std::make_shared<Task>();
      const work::Await::MakeReport make = [job] {
        return Report{.result = {.status = CallStatus::kOk,
                                 .notes = Cat("[job ", job->id(), ": ", job->State(), "]"),
                                 .job_id = job->id()}};
      };
      const auto begin = [job, make, ending](const work::Await::Finish& finish,
                                             const std::stop_token&) {
        job->Kill();
        *ending = [finish, make] { finish(make); };
        job->WhenEnded(ending);
      };
      return work::Await{begin, std::chrono::seconds(10), [make, ending] { return make(); }};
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
          std::make_shared<JobInputTool>(jobs, config.max_timeout_s),
          std::make_shared<JobKillTool>(jobs), std::make_shared<JobListTool>(jobs)};
}

}  // namespace paddock
