// What the proxy does to the head of a request that it looks into. Pure functions.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sandbox/src/network/hosts.h"
#include "sandbox/src/network/http_reader.h"

namespace paddock {

// Fails with kInvalidArguments unless the request is for `destination` and no other, ends where
// every server would take it to, and cannot turn the connection into something else.
[[nodiscard]] Status CheckMediatedRequest(const HttpHead& head, const Destination& destination);

// The part of that which holds for a response too.
[[nodiscard]] Status CheckFraming(const HttpHead& head);

// Whether Substitute would find `placeholder`.
bool HasPlaceholder(const HttpHead& head, std::string_view placeholder);

// Puts `value` in the place of `placeholder` in headers, also within Basic authentication, but not
// in those that steer a response or that servers commonly repeat. Returns each form in which the
// head now has the value.
std::vector<std::string> Substitute(HttpHead& head, std::string_view placeholder,
                                    const std::string& value);

}  // namespace paddock
