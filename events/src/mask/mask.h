// Keeps secrets out of the log.
#pragma once

#include <string>
#include <string_view>

namespace paddock {

// `text` with each secret replaced by "[masked]": values assigned to secret-looking names, bearer
// tokens, URL passwords, private-key blocks and tokens with well-known prefixes. Takes linear
// time, keeps valid UTF-8 valid, and changes nothing when applied again.
std::string MaskText(std::string_view text);

// The same for a command or a diff that a person may be asked to approve. It replaces only plain
// tokens, with no space or shell syntax, so that masking can never hide code.
std::string MaskCode(std::string_view code);

}  // namespace paddock
