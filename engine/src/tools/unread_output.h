#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "events/src/base/utf8.h"
#include "events/src/mask/cuts.h"

namespace paddock {

// What a job has printed, or one stream of that, and nobody has read. Keeps only the newest part.
class UnreadOutput {
 public:
  struct Piece {
    std::string text;
    std::int64_t bytes = 0;  // All that was printed, whether kept or not.
    bool cut = false;
    MaskContext context;
    MaskSource uncut;  // All that was still kept, of which `text` is the end.
  };

  explicit UnreadOutput(std::size_t most_chars) : most_bytes_(4 * most_chars) {}

  void Add(std::string_view bytes) {
    unread_ += bytes;
    if (unread_.size() <= 2 * most_bytes_) return;
    const std::size_t excess = unread_.size() - most_bytes_;
    dropped_ += excess;
    passed_.Pass(std::string_view(unread_).substr(0, excess));
    unread_.erase(0, excess);
  }

  // The last `chars` characters. Unless the stream has `ended`, half a character stays unread.
  Piece Take(std::size_t chars, bool ended) {
    const std::size_t whole = unread_.size() - (ended ? 0 : UnfinishedBytes(unread_));
    const std::string_view kept = LastChars(std::string_view(unread_).substr(0, whole), chars);
    const std::size_t printed = whole + std::exchange(dropped_, 0);
    passed_.more_follows = !ended;
    MaskSource uncut{ToUtf8(std::string_view(unread_).substr(0, whole)), passed_};
    passed_.Pass(std::string_view(unread_).substr(0, whole - kept.size()));
    Piece piece{ToUtf8(kept), static_cast<std::int64_t>(printed), kept.size() < printed, passed_,
                std::move(uncut)};
    passed_.Pass(kept);
    unread_ = unread_.substr(whole);
    return piece;
  }

  bool empty() const { return unread_.empty(); }
  std::string_view text() const { return unread_; }

 private:
  std::size_t most_bytes_;
  std::size_t dropped_ = 0;
  std::string unread_;
  MaskContext passed_;  // What came before `unread_`.
};

}  // namespace paddock
