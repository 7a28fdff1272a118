#pragma once

#include <span>
#include <string_view>

namespace paddock {

// The SQL that takes a log from one format version to the next: element N turns version N into
// N + 1, so the size is the present version. A released element never changes.
std::span<const std::string_view> Migrations();

// The same for a log in PostgreSQL, which has versions of its own. The schema `paddock` exists.
std::span<const std::string_view> PostgresMigrations();

// The SQL that makes a SQLite log of any version refuse every write.
std::string_view SealScript();

}  // namespace paddock
