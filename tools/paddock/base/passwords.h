// Keeps the password of the log's server from whoever can look at this process.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace paddock::cli {

// For a URL, or for libpq's other form, "user=... password=...". It errs towards true.
bool MayHoldPassword(std::string_view text);

// `message` without those of `words` that are a store's URL with a password. An error may quote a
// word that was typed in the wrong place.
std::string WithoutStoreUrls(std::string message, std::span<const std::string> words);

// Overwrites passwords in what /proc shows as this process's arguments and environment. Copy the
// arguments first. The variables keep their values for getenv. Call it before any thread starts.
void BlankPasswords(std::span<char*> arguments);

}  // namespace paddock::cli
