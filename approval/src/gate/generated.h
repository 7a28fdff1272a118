#pragma once

#include <optional>
#include <string_view>

namespace paddock::gate {

// The line among the first ten of `text` on which a comment says that the file is generated. In
// `markdown`, # starts a heading and no comment.
std::optional<std::string_view> GeneratedComment(std::string_view text, bool markdown = false);

}  // namespace paddock::gate
