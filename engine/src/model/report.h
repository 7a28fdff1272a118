// How something that was started, or refused, came to its end.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/call.h>

#include "events/src/mask/cuts.h"

namespace paddock {

// The result's `text`, `session`, `replayed` and `approval` are not logged, since they follow from
// the rest.
struct Report {
  CallResult result;
  std::string content;  // What a tool gave that has no streams.
  std::optional<std::string> diff;
  // What a terminal would leave of the two streams. Absent if that is stdout and then stderr.
  std::optional<std::string> output;
  std::vector<std::string> image_digests;  // The SHA-256 of each image, which is not logged itself.
  // The files whose content the model now knows: a salted digest of each path, and of that content.
  std::map<std::string, std::string> seen;
  bool all_dead = true;  // If not, sandbox/unconfirmed is logged beside it.
  // Not logged. What it ran under, if that is not the call's own confinement: a job's.
  std::optional<Confinement> ran_under;
  // Not logged. Where a text is a part of a longer one, the rest can show a secret in it.
  struct {
    MaskContext content;
    MaskContext out;
    MaskContext err;
    MaskContext output;
    std::vector<MaskSource> sources;  // The streams that `output` was made of.
  } around;
};

inline bool MetDenial(const CallResult& result) { return result.sandbox && result.sandbox->denied; }

// Whether a call that ended so must have been started.
bool ImpliesStart(CallStatus status);
inline bool MayHaveRun(CallStatus status) {
  return ImpliesStart(status) || status == CallStatus::kCancelled;
}

// Adds a line to the notes.
void AddNote(CallResult& result, std::string_view note);

// A call that was refused or could not be run, as its code implies.
Report NothingRan(const Error& error);

Report Cancelled(std::string_view reason = {});

// What `output` is when it is absent.
std::string BothStreams(const CallResult& result);

// The result for the caller, with its `text`.
CallResult Finished(Report report);

}  // namespace paddock
