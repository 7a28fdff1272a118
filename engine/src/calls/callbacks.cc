#include "engine/src/calls/callbacks.h"

#include <utility>

#include "events/src/base/utf8.h"

namespace paddock {

void OutputJoiner::Pass(Stream stream, std::string_view bytes, bool last) {
  std::string& rest = unfinished.at(static_cast<size_t>(stream));
  std::string whole = std::move(rest) + std::string(bytes);
  const size_t size = whole.size() - (last ? 0 : UnfinishedBytes(whole));
  rest = whole.substr(size);
  if (size > 0) deliver(stream, std::string_view(whole).substr(0, size));
}

void OutputJoiner::Flush() {
  for (const Stream stream : {Stream::kStdout, Stream::kStderr}) Pass(stream, {}, true);
}

JobCallbacks::JobCallbacks(Executor strand, const CallRequest& request)
    : strand_(std::move(strand)), on_output_(request.on_job_output), on_end_(request.on_job_end) {}

decltype(ProcessObserver::on_output) JobCallbacks::OutputRelay(const std::string& job_id) {
  if (!on_output_) return nullptr;
  output_.deliver = std::bind_front(on_output_, job_id);
  return
      [self = shared_from_this()](Stream stream, std::string bytes, std::function<void()> resume) {
        self->Post(
            [self, stream, bytes = std::move(bytes)] { self->output_.Pass(stream, bytes, false); });
        self->Post(std::move(resume));
      };
}

void JobCallbacks::End(CallResult result) {
  if (on_output_) Post([self = shared_from_this()] { self->output_.Flush(); });
  if (on_end_) Post(std::bind_front(on_end_, std::move(result)));
}

void JobCallbacks::Release() {
  const std::scoped_lock lock(mutex_);
  if (!held_) return;
  for (Task& task : *held_) strand_(std::move(task));
  held_.reset();
}

void JobCallbacks::Post(Task task) {
  const std::scoped_lock lock(mutex_);
  held_ ? held_->push_back(std::move(task)) : strand_(std::move(task));
}

Callbacks::Callbacks(Executor strand, const CallRequest& request, Done done, bool done_blocks)
    : strand_(std::move(strand)),
      output_(request.on_output ? std::make_shared<OutputJoiner>(OutputJoiner{request.on_output})
                                : nullptr),
      job_(std::make_shared<JobCallbacks>(strand_, request)),
      on_approval_(request.on_approval),
      on_accepted_(request.on_accepted),
      done_(std::move(done)),
      in_order_(done_blocks || output_ || on_approval_ || on_accepted_ || request.on_job_output ||
                request.on_job_end) {}

decltype(ProcessObserver::on_output) Callbacks::OutputRelay() const {
  if (!output_) return nullptr;
  return [strand = strand_, output = output_](Stream stream, std::string bytes,
                                              std::function<void()> resume) {
    strand([output, stream, bytes = std::move(bytes)] { output->Pass(stream, bytes, false); });
    strand(std::move(resume));  // A task of its own, so that it also follows an exception.
  };
}

void Callbacks::Accept() {
  if (on_accepted_) strand_(std::exchange(on_accepted_, nullptr));
}

void Callbacks::Tell(Ask ask) const {
  if (on_approval_) strand_(std::bind_front(on_approval_, std::move(ask)));
}

void Callbacks::Finish(Result<CallResult> result) {
  Accept();
  Done done = std::exchange(done_, nullptr);
  if (!done) return;
  if (!in_order_) {
    done(std::move(result));
    return;
  }
  if (output_) strand_([output = output_] { output->Flush(); });
  strand_(
      [done = std::move(done), result = std::move(result)]() mutable { done(std::move(result)); });
  job_->Release();
}

}  // namespace paddock
