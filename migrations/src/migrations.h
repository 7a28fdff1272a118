#pragma once

#include <span>
#include <string_view>

namespace paddock {

// The SQL that takes a log from one format version to the next: element N turns version N into
// N + 1, so the size is the present version. A released element never changes.
std::span<const std::string_view> Migrations();

}  // namespace paddock
