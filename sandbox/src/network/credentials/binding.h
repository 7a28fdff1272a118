// The rules for a credential's name, hosts and value. Pure functions, which fail with
// kInvalidArguments.
#pragma once

#include <string>
#include <string_view>

#include <paddock/confinement.h>

namespace paddock {

[[nodiscard]] Status CheckCredentialName(std::string_view name);

// `binding` with each host once, in its one spelling.
[[nodiscard]] Result<CredentialBinding> ParseBinding(const CredentialBinding& binding);

// Whether `outer` has the name of `inner`, and every host of it.
bool BindingCovers(const CredentialBinding& outer, const CredentialBinding& inner);

// The message lacks its subject, as in "is empty", and repeats nothing of the value.
[[nodiscard]] Status CheckCredentialValue(std::string_view value);

// What stands for the credential in every command with this scratch directory, so that one command
// may write it into a file for the next.
std::string PlaceholderFor(std::string_view name, const std::filesystem::path& scratch);

}  // namespace paddock
