#pragma once

#include <array>
#include <mutex>
#include <string>
#include <string_view>

#include "engine/src/model/report.h"
#include "engine/src/tools/screen.h"
#include "sandbox/src/dispatch/excerpt.h"

namespace paddock {

// Draws both of a command's streams on one Screen, in the order that they are added.
class MergedStreams {
 public:
  // Returns the text that has settled, which it no longer keeps.
  [[nodiscard]] std::string Add(Stream stream, std::string_view bytes);
  // Unless the streams have `ended`, half a character stays behind.
  [[nodiscard]] std::string TakeAll(bool ended);

  std::string_view unsettled() const { return screen_.text(); }

 private:
  Screen screen_;
  std::array<std::string, 2> unfinished_;  // The start of each stream's last character.
};

// What a terminal would leave of a command's output, cut to its head and tail. Thread-safe.
class Transcript {
 public:
  explicit Transcript(std::size_t chars) : chars_(chars) {}

  void Add(Stream stream, std::string_view bytes);

  // Sets the report's `output`, and what masking it needs. Returns whether it was cut.
  bool Finish(Report& report);

 private:
  const std::size_t chars_;
  std::mutex mutex_;
  MergedStreams merged_;
  Excerpt text_{chars_};
  std::array<Excerpt, 2> raw_{Excerpt(chars_), Excerpt(chars_)};
};

}  // namespace paddock
