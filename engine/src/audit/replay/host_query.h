// Whether a call reached a host, as far as the log can tell.
#pragma once

#include <string>
#include <string_view>

#include "engine/src/audit/replay/call_story.h"

namespace paddock {

// Whether the network of `confinement` lets a command reach some destination of the pattern `host`.
bool MayConnect(const Confinement& confinement, std::string_view host);

// Whether the engine that ran the call and its job logged how they ended.
bool HasLoggedEnd(const CallStory& story);
// Whether the proxy was the call's only way out, and the log has all that went through it.
bool ListsAllConnections(const CallStory& story);

class HostQuery {
 public:
  // `pattern` is as ParseHostPattern returns it.
  explicit HostQuery(std::string pattern) : pattern_(std::move(pattern)) {}

  // The log says that the call connected to the host, or was denied it.
  bool Touched(const CallStory& story) const;
  // The log has a gap in which it may have.
  bool MayHaveTouched(const CallStory& story) const;

 private:
  std::string pattern_;
};

}  // namespace paddock
