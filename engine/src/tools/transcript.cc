#include "engine/src/tools/transcript.h"

#include "events/src/base/utf8.h"

namespace paddock {

std::string MergedStreams::Add(Stream stream, std::string_view bytes) {
  std::string& pending = unfinished_.at(static_cast<size_t>(stream));
  pending += bytes;
  const size_t whole = pending.size() - UnfinishedBytes(pending);
  screen_.Write(ToUtf8(std::string_view(pending).substr(0, whole)));
  pending.erase(0, whole);
  return screen_.TakeSettled();
}

std::string MergedStreams::TakeAll(bool ended) {
  if (ended) {
    for (std::string& pending : unfinished_) screen_.Write(ToUtf8(std::exchange(pending, {})));
  }
  return screen_.TakeAll();
}

void Transcript::Add(Stream stream, std::string_view bytes) {
  const std::scoped_lock lock(mutex_);
  raw_.at(static_cast<size_t>(stream)).Add(bytes);
  text_.Add(merged_.Add(stream, bytes));
}

bool Transcript::Finish(Report& report) {
  const std::scoped_lock lock(mutex_);
  text_.Add(merged_.TakeAll(/*ended=*/true));
  report.output = text_.Cut(chars_);
  for (const Excerpt& stream : raw_) report.around.sources.push_back({ToUtf8(stream.Kept())});
  return text_.KeptChars() > chars_;
}

}  // namespace paddock
