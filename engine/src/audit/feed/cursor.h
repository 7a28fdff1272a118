// How far a reader of the feed has come.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "events/src/log/order.h"

namespace paddock {

// The reader has had all that lies up to `last`, but for what could not be seen when it went by:
// the events of transactions that were open, and of chains that were staged.
struct FeedCursor {
  struct Span {
    LogPlace first;
    LogPlace last;
  };

  // Refuses text that is not whole, with kInvalidArguments.
  [[nodiscard]] static Result<FeedCursor> Parse(std::string_view text);
  // Letters, digits and dots.
  std::string Text() const;

  // These tell another log, and one that has gone back in time. A mark stands for a hash.
  std::int64_t origin_mark = 0;  // Of the first event of the store's chain. 0 while there is none.
  std::int64_t records = 0;      // How many events of that chain the reader has had,
  std::int64_t record_mark = 0;  // and the last of them.
  std::int64_t last_chain = 0;   // Of the event at `last`. 0 at the start.
  std::int64_t last_mark = 0;

  LogPlace last;
  std::map<std::int64_t, std::int64_t> open;  // By transaction: the position to go on from.
  std::map<std::int64_t, Span> staged;        // By chain: where the events that are owed lie.
};

// Above 0.
std::int64_t MarkOf(std::string_view hash);

}  // namespace paddock
