#include "engine/src/tools/job_wait.h"

#include "engine/src/tools/pattern.h"

namespace paddock {
namespace {

// Matching is polled, so that neither a flood nor a costly pattern holds up the sandbox's loop.
constexpr std::chrono::milliseconds kMatchInterval{20};
constexpr size_t kMatchedBytes = 128 << 10;
// How long the list of denials, which needs a look at the disk, is waited for.
constexpr std::chrono::seconds kRefreshLimit{2};

// Used on one strand.
class OutputWait : public std::enable_shared_from_this<OutputWait> {
 public:
  OutputWait(std::shared_ptr<Job> job, std::chrono::milliseconds patience, const std::string& until)
      : job_(std::move(job)), patience_(patience) {
    if (!until.empty()) until_.emplace(until);
  }

  void Begin(const work::Await::Finish& finish, const std::stop_token& /*stop*/) {
    deadline_ = std::chrono::steady_clock::now() + patience_;
    ending_ = std::make_shared<Task>(Ending(finish));
    job_->WhenEnded(ending_);
  }

  std::optional<std::chrono::milliseconds> Poll() {
    if (!ending_) return std::nullopt;
    const auto now = std::chrono::steady_clock::now();
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline_ - now);
    if (!Matches() && left.count() > 0) {
      // A slow match gets a fifth of a worker at most.
      const auto rest = std::chrono::ceil<std::chrono::milliseconds>(
          4 * (std::chrono::steady_clock::now() - now));
      return until_ ? std::min(left, std::max(kMatchInterval, rest)) : left;
    }
    job_->Refresh(*ending_);
    return std::nullopt;
  }

  Report MakeReport() {
    const bool missed = until_ && !Matches();
    Report report = job_->TakeReport();
    if (missed) AddNote(report.result, "[the output has not matched until]");
    return report;
  }

 private:
  Task Ending(const work::Await::Finish& finish) {
    return [finish, weak = weak_from_this()] {
      if (const auto self = weak.lock()) finish(std::bind_front(&OutputWait::MakeReport, self));
    };
  }

  bool Matches() {
    if (!until_ || matched_) return matched_;
    const std::optional<std::string> text = job_->Peek(kMatchedBytes, seen_);
    matched_ = text && until_->FoundIn(*text);
    return matched_;
  }

  const std::shared_ptr<Job> job_;
  const std::chrono::milliseconds patience_;
  std::optional<OutputPattern> until_;
  std::chrono::steady_clock::time_point deadline_;
  std::shared_ptr<Task> ending_;
  std::int64_t seen_ = 0;
  bool matched_ = false;
};

}  // namespace

work::Await AwaitOutput(const std::shared_ptr<Job>& job, std::chrono::milliseconds patience,
                        const std::string& until) {
  const auto wait = std::make_shared<OutputWait>(job, patience, until);
  return {.begin = std::bind_front(&OutputWait::Begin, wait),
          .timeout = patience + kRefreshLimit,
          .on_timeout = std::bind_front(&OutputWait::MakeReport, wait),
          .poll = std::bind_front(&OutputWait::Poll, wait)};
}

}  // namespace paddock
