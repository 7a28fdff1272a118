#include "tools/paddock/cli/help.h"

#include <algorithm>

#include "tools/paddock/display/console.h"
#include "tools/paddock/display/table.h"
#include "tools/paddock/operations/operation.h"

namespace paddock::cli {
namespace {

std::string HelpSection(std::string_view title, std::string_view body, int fd) {
  return body.empty() ? "" : Cat('\n', Paint(Style::kBold, title, fd), '\n', body);
}

std::string ExampleLines(const std::vector<std::string_view>& examples, int fd) {
  return HelpSection("Examples", Indent(Join(examples, "\n"), "  "), fd);
}

// "-s ID", "--all", "TOOL" or, if `whole`, "-s, --session ID".
std::string FormOf(const Parameter& parameter, bool whole) {
  std::string form = Spelling(parameter, In::kCli);
  if (parameter.flag.empty()) return form;
  if (parameter.letter != 0) {
    form = Cat('-', parameter.letter, whole ? ", " + form : "");
  } else if (whole) {
    form.insert(0, "    ");
  }
  return parameter.type == Type::kFlag ? form : Cat(form, ' ', parameter.value);
}

std::string Synopsis(const Operation& operation) {
  std::string text = Cat("paddock ", operation.command);
  std::string needed;
  std::vector<std::string> alternatives;
  size_t alternatives_at = 0;
  bool has_options = false;
  for (const Parameter& parameter : operation.parameters) {
    if (!IsIn(parameter, In::kCli)) continue;
    const std::string form = FormOf(parameter, /*whole=*/false);
    if (std::ranges::count(operation.one_of, parameter.name) > 0) {
      if (alternatives.empty()) alternatives_at = needed.size();
      alternatives.push_back(form);
    } else if (parameter.required || parameter.flag.empty()) {
      needed += parameter.required ? Cat(' ', form) : Cat(" [", form, ']');
    } else {
      has_options = true;
    }
  }
  if (!alternatives.empty())
    needed.insert(alternatives_at, Cat(" (", Join(alternatives, " | "), ')'));
  return Cat(text, has_options ? " [OPTIONS]" : "", needed);
}

std::string ParameterLines(std::span<const Parameter> parameters, int fd) {
  Table table;
  for (const Parameter& parameter : parameters) {
    if (!IsIn(parameter, In::kCli)) continue;
    table.Add({{FormOf(parameter, /*whole=*/true), Style::kCyan}, parameter.help});
    if (!parameter.choices.empty()) table.Add({"", Cat("One of: ", Join(parameter.choices))});
  }
  return table.Render("  ", fd);
}

std::string CommandHelp(const Operation& operation, int fd) {
  return Cat(operation.summary, ".\n",
             HelpSection("Usage", Cat("  ", Synopsis(operation), '\n'), fd),
             operation.details.empty() ? "" : "\n", Indent(operation.details, ""),
             HelpSection("Arguments", ParameterLines(operation.parameters, fd), fd),
             HelpSection("Global options", ParameterLines(GlobalParameters(), fd), fd),
             ExampleLines(operation.examples, fd));
}

std::string GroupHelp(const Topics& topics, std::string_view group, int fd) {
  Table commands;
  std::vector<std::string_view> examples;
  for (const Topic& topic : topics) {
    for (const Operation& operation : topic.operations) {
      if (!operation.command.starts_with(Cat(group, ' '))) continue;
      commands.Add({{operation.command, Style::kCyan}, operation.summary});
      if (!operation.examples.empty()) examples.push_back(operation.examples.front());
    }
  }
  return Cat(Paint(Style::kBold, "Usage", fd), "\n  paddock ", group, " COMMAND ...\n",
             HelpSection("Commands", commands.Render("  ", fd), fd), ExampleLines(examples, fd));
}

std::string ProgramHelp(const Topics& topics, int fd) {
  constexpr size_t kCommandColumns = 17;  // The same under every topic.
  std::string text = "Paddock runs a model's commands confined, logged and open to audit.\n";
  text += HelpSection("Usage", "  paddock COMMAND ...\n  paddock COMMAND --help\n", fd);
  for (const Topic& topic : topics) {
    Table commands;
    for (const Operation& operation : topic.operations) {
      std::string command = Cat(operation.command);
      if (command.empty()) continue;
      command.resize(std::max(command.size(), kCommandColumns), ' ');
      commands.Add({{command, Style::kCyan}, operation.summary});
    }
    text += HelpSection(topic.title, commands.Render("  ", fd), fd);
  }
  return text + HelpSection("Global options", ParameterLines(GlobalParameters(), fd), fd) +
         ExampleLines(
             {"paddock run --preset read-only -- git status", "paddock session new --id demo",
              "paddock run -s demo -c 'make test'", "paddock replay demo"},
             fd);
}

}  // namespace

std::string HelpText(const Topics& topics, std::string_view command, int fd) {
  if (command.empty()) return ProgramHelp(topics, fd);
  const Operation* operation = FindCommand(topics, command);
  return operation != nullptr ? CommandHelp(*operation, fd) : GroupHelp(topics, command, fd);
}

}  // namespace paddock::cli
