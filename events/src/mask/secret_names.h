#pragma once

#include <string_view>

namespace paddock::mask {

// Whether a variable, key, header or flag called `name` would hold a secret: true of DB_PASSWORD,
// apiKey and --auth-token, and false of tokenizer, max_tokens, PWD and TOKEN_FILE.
bool IsSecretName(std::string_view name);

// Whether a URL's parameter is secret though its `name` elsewhere is not, like a signature.
bool IsSecretParameter(std::string_view name, std::string_view value);

// Whether the space-separated `list` holds `word`, ignoring the case of `word`.
bool IsListed(std::string_view word, std::string_view list);

}  // namespace paddock::mask
