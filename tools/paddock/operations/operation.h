// One row of the table from which the command line, `serve`, help and completion all derive.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/engine.h>

#include "events/src/base/fail.h"
#include "tools/paddock/operations/arguments.h"
#include "tools/paddock/operations/results.h"

namespace paddock::cli {

class Client;
struct Invocation;
struct Request;

// What a parameter takes, and how Arguments holds it.
enum class Type {
  kName,     // std::string, not empty.
  kText,     // std::string.
  kPath,     // Like kName; a shell completes it as a file.
  kTime,     // Like kName; `serve` also takes an integer, which it turns into its digits.
  kInteger,  // std::int64_t, not negative.
  kFlag,     // bool.
  kNames,    // std::vector<std::string>, from a flag that may be repeated or a JSON list.
  kWords,    // std::vector<std::string>: everything after `--`. Not in `serve`.
  kLabels,   // Labels, from a repeated K=V or a JSON object.
  kCounts,   // The same, but each value is a whole number, which is held as its digits.
  kObject,   // std::string: a JSON object or its text, which is not checked.
  kEvents,   // std::vector<HostEvent>.
};

// Which of the two front ends has a parameter.
enum class In { kBoth, kCli, kServe };

struct Parameter {
  std::string_view name;  // In `serve` and in Arguments.
  Type type = Type::kName;
  std::string_view flag;   // Without its dashes. Empty: the parameter is positional.
  char letter = 0;         // The flag's short form, if any.
  std::string_view value;  // What help calls the value, like "ID".
  std::string_view help;
  bool required = false;
  In in = In::kBoth;
  std::span<const std::string_view> choices;  // For help and completion; see Arguments::Choice.
  std::string_view alias;  // Its name in `serve`, if a global flag has taken that in Arguments.

  constexpr std::string_view wire_name() const { return alias.empty() ? name : alias; }
};

// The commonest parameter: the session, as the first word after the command.
inline constexpr Parameter kSession = {
    .name = "session", .value = "ID", .help = "The session", .required = true};

// Every method takes it, and every command as a global flag.
inline constexpr Parameter kBy = {
    .name = "by",
    .type = Type::kText,
    .flag = "by",
    .value = "NAME",
    .help = "Who is logged as making a change (default: the OS user)"};

// What an operation gives back.
struct Output {
  std::string json = "{}";
  // The same for a person, made only if wanted: whole lines, with foreign text made Printable.
  std::function<std::string()> text;
  int exit_status = 0;
};

// Where `serve` runs a request. Each lane has its own threads, so none holds up another.
enum class Lane {
  kOrdinary,
  kLong,    // Its time grows with the log, so no later request waits for it.
  kUrgent,  // Locks, cancels and answers.
  kAtOnce,  // It never blocks, and so needs no thread.
  kFiles,   // It waits for a workspace's disk, so no stop waits for it.
};

struct Operation {
  std::string_view command;  // One or two words, like "session new". Empty: only in `serve`.
  std::string_view method;   // Empty: only on the command line.
  // The schema of the method's result: a Returns<T> of results.h. Null: an empty object.
  std::string (*result)(NamedSchemas&) = nullptr;
  std::string_view summary;                // One line, without a full stop.
  std::string_view details;                // More for `--help`, wrapped at 80 columns.
  std::vector<std::string_view> examples;  // Whole command lines.
  std::vector<Parameter> parameters;
  std::vector<std::string_view> one_of;  // Exactly one of these parameters must be given.
  OpenMode open = OpenMode::kExisting;   // How the command line opens the engine for `handler`.
  Lane lane = Lane::kOrdinary;
  // Whether every failure exits with 125, to leave the other statuses to a command that it runs.
  bool runs_command = false;

  // Serves both front ends, unless one of the two below takes its place. It may block.
  Result<Output> (*handler)(const Engine&, const Arguments&) = nullptr;
  // For a command that opens the engine and prints for itself. Returns the exit status. An error
  // is printed for it, so with --json it must not fail after printing.
  Result<int> (*main)(const Invocation&) = nullptr;
  // For a method that replies for itself, now or later. An error is sent for it.
  Status (*start)(Client&, const Request&) = nullptr;
  // What `serve` does as soon as it has read the request, before its turn. It must not block.
  void (*at_once)(const Engine&, const Arguments&) = nullptr;
};

using Operations = std::vector<Operation>;

struct Topic {
  std::string_view title;
  Operations operations;
};

// Every operation, grouped and ordered as in help.
using Topics = std::vector<Topic>;

// Null if there is none.
const Operation* FindCommand(const Topics& topics, std::string_view command);
const Operation* FindMethod(const Topics& topics, std::string_view method);

// The flags that every command takes.
std::span<const Parameter> GlobalParameters();

// Checks what types cannot: that nothing required is missing, `one_of`, and that no name is empty.
// The message spells parameters as the front end `in` does.
[[nodiscard]] Status CheckArguments(const Operation& operation, const Arguments& arguments, In in);

// How the front end `in` spells a parameter: "--at" or "ID", or "\"at\"" for `serve`.
std::string Spelling(const Parameter& parameter, In in);

inline bool IsIn(const Parameter& parameter, In in) {
  return parameter.in == In::kBoth || parameter.in == in;
}

// An Output with one line of text, which is made printable.
Output Say(std::string_view line, std::string json = "{}");

// The Output of a value that has a ToJson, with `render` to make its text.
template <typename T, typename Render>
Output Show(T value, Render render) {
  std::string json = ToJson(value);
  return {std::move(json),
          [value = std::move(value), render = std::move(render)] { return render(value); }};
}

}  // namespace paddock::cli
