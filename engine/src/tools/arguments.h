#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/result.h>

#include "events/src/base/json_fwd.h"

namespace paddock {

// A call's arguments. Copies share them. The getters are for arguments that have passed
// CheckArguments, and give an absent one as empty.
class ToolArguments {
 public:
  ToolArguments();  // None, as after a failed Parse.

  // Models send nothing at all for a tool that takes nothing, so blank text is an empty object.
  // Some send the object as a JSON string.
  [[nodiscard]] static Result<ToolArguments> Parse(std::string_view json);

  bool Has(std::string_view name) const;
  std::string Text(std::string_view name) const;
  std::vector<std::string> Texts(std::string_view name) const;
  std::optional<std::int64_t> Count(std::string_view name) const;
  std::optional<double> Seconds(std::string_view name) const;
  bool Flag(std::string_view name) const;

  // As canonical JSON.
  std::string Encoded(const std::vector<std::string_view>& without = {}) const;

  // For the codecs.
  Json& value() { return *value_; }
  const Json& value() const { return *value_; }

 private:
  std::shared_ptr<Json> value_;
};

}  // namespace paddock
