#include "tools/paddock/operations/operation.h"

#include <algorithm>
#include <array>

#include <paddock/text.h>

namespace paddock::cli {
namespace {

Status CheckOne(const Parameter& parameter, const Arguments& arguments, In in) {
  if (parameter.required && !arguments.Has(parameter.name)) {
    return Fail(Code::kInvalidArguments, Spelling(parameter, in), " is required");
  }
  // An empty id is usually an unset variable, and to the engine it would mean "all" or "any".
  const bool is_name = parameter.type == Type::kName || parameter.type == Type::kPath ||
                       parameter.type == Type::kTime;
  if (is_name && arguments.Find<std::string>(parameter.name) == "") {
    return Fail(Code::kInvalidArguments, Spelling(parameter, in), " must not be empty");
  }
  return {};
}

bool IsGiven(const Parameter& parameter, const Arguments& arguments) {
  return parameter.type == Type::kFlag ? arguments.Flag(parameter.name)
                                       : arguments.Has(parameter.name);
}

const Operation* FindOperation(const Topics& topics, std::string_view Operation::* field,
                               std::string_view name) {
  if (name.empty()) return nullptr;
  for (const Topic& topic : topics) {
    for (const Operation& operation : topic.operations) {
      if (operation.*field == name) return &operation;
    }
  }
  return nullptr;
}

}  // namespace

const Operation* FindCommand(const Topics& topics, std::string_view command) {
  return FindOperation(topics, &Operation::command, command);
}

const Operation* FindMethod(const Topics& topics, std::string_view method) {
  return FindOperation(topics, &Operation::method, method);
}

std::string Spelling(const Parameter& parameter, In in) {
  if (in == In::kServe) return Cat('"', parameter.wire_name(), '"');
  if (parameter.type == Type::kWords) return Cat("-- ", parameter.value);
  return parameter.flag.empty() ? Cat(parameter.value) : Cat("--", parameter.flag);
}

Output Say(std::string_view line, std::string json) {
  return {std::move(json), [text = Printable(line) + "\n"] { return text; }};
}

std::span<const Parameter> GlobalParameters() {
  static constexpr auto kGlobals = std::to_array<Parameter>({
      {.name = "home",
       .type = Type::kPath,
       .flag = "home",
       .value = "DIR",
       .help = "The state directory (PADDOCK_HOME, else ~/.local/state/paddock)"},
      {.name = "store",
       .type = Type::kName,
       .flag = "store",
       .value = "URL",
       .help = "The PostgreSQL database that holds the log (PADDOCK_STORE, else none)"},
      {.name = "config",
       .type = Type::kPath,
       .flag = "config",
       .value = "FILE",
       .help = "The settings (PADDOCK_CONFIG, else ~/.config/paddock/config.toml)"},
      {.name = "json",
       .type = Type::kFlag,
       .flag = "json",
       .help = "Print one JSON value, and nothing else, on stdout"},
      kBy,
      {.name = "log_level",
       .flag = "log-level",
       .value = "LEVEL",
       .help = "Which diagnostics go to stderr (PADDOCK_LOG_LEVEL, else warning)",
       .choices = Names<Severity>::kValues},
      {.name = "log_format",
       .flag = "log-format",
       .value = "FORMAT",
       .help = "Their form (PADDOCK_LOG_FORMAT, else text)",
       .choices = Names<DiagnosticFormat>::kValues},
      {.name = "help",
       .type = Type::kFlag,
       .flag = "help",
       .letter = 'h',
       .help = "Show help, with examples"},
      {.name = "version", .type = Type::kFlag, .flag = "version", .help = "Show the version"},
  });
  return kGlobals;
}

Status CheckArguments(const Operation& operation, const Arguments& arguments, In in) {
  for (const Parameter& global : GlobalParameters()) TRY(CheckOne(global, arguments, in));
  std::vector<std::string> alternatives;
  int chosen = 0;
  for (const Parameter& parameter : operation.parameters) {
    if (!IsIn(parameter, in)) continue;
    TRY(CheckOne(parameter, arguments, in));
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
