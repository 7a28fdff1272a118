#include "tools/paddock/operations/operation.h"

#include <algorithm>

namespace paddock::cli {
namespace {

// An empty id is usually an unset variable, and to the engine it would mean "all" or "any".
bool IsEmptyName(const Parameter& parameter, const Arguments& arguments) {
  const bool is_name = parameter.type == Type::kName || parameter.type == Type::kPath ||
                       parameter.type == Type::kTime;
  return is_name && arguments.Find<std::string>(parameter.name) == "";
}

bool IsGiven(const Parameter& parameter, const Arguments& arguments) {
  return parameter.type == Type::kFlag ? arguments.Flag(parameter.name)
                                       : arguments.Has(parameter.name);
}

}  // namespace

std::string Spelling(const Parameter& parameter, In in) {
  if (in == In::kServe) return Cat('"', parameter.name, '"');
  if (parameter.type == Type::kWords) return Cat("-- ", parameter.value);
  return parameter.flag.empty() ? Cat(parameter.value) : Cat("--", parameter.flag);
}

Status CheckArguments(const Operation& operation, const Arguments& arguments, In in) {
  std::vector<std::string> alternatives;
  int chosen = 0;
  for (const Parameter& parameter : operation.parameters) {
    if (!IsIn(parameter, in)) continue;
    if (parameter.required && !arguments.Has(parameter.name)) {
      return Fail(Code::kInvalidArguments, Spelling(parameter, in), " is required");
    }
    if (IsEmptyName(parameter, arguments)) {
      return Fail(Code::kInvalidArguments, Spelling(parameter, in), " must not be empty");
    }
    if (std::ranges::count(operation.one_of, parameter.name) > 0) {
      alternatives.push_back(Spelling(parameter, in));
      chosen += IsGiven(parameter, arguments) ? 1 : 0;
    }
  }
  if (alternatives.empty() || chosen == 1) return {};
  return Fail(Code::kInvalidArguments, "give either ", Join(alternatives, " or "),
              chosen > 1 ? ", not both" : "");
}

}  // namespace paddock::cli
