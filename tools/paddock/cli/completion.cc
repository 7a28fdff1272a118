// Shell completion. The scripts only pass the words typed so far back to the program, so they never
// fall behind it, and can offer the sessions and asks that exist.
#include "tools/paddock/cli/completion.h"

#include <algorithm>
#include <array>

#include "events/src/base/codec.h"
#include "tools/paddock/cli/command_line.h"
#include "tools/paddock/cli/invocation.h"
#include "tools/paddock/display/console.h"
#include "tools/paddock/operations/common.h"

namespace paddock::cli {
namespace {

using Candidates = std::vector<std::string>;

constexpr auto kShells = std::to_array<std::string_view>({"bash", "zsh", "fish"});

// In the order of kShells. Each falls back on file names when there is no candidate.
constexpr auto kScripts = std::to_array<std::string_view>({
    R"sh(_paddock() {
  # COMP_WORDS is also cut at each "=", ":" and "@", and only the last piece is replaced.
  local line=${COMP_LINE:0:COMP_POINT} words
  read -ra words <<<"$line"
  [[ $line == *[[:space:]] ]] && words+=('')
  mapfile -t COMPREPLY < <("${1/#\~/$HOME}" completion -- "${words[@]:1}" 2>/dev/null)
  local kept=${words[-1]%"$2"}
  COMPREPLY=("${COMPREPLY[@]#"$kept"}")
}
complete -o default -F _paddock paddock
)sh",
    R"sh(#compdef paddock
_paddock() {
  local -a found
  found=(${(f)"$(${~words[1]} completion -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _paddock ]]; then _paddock "$@"; else compdef _paddock paddock; fi
)sh",
    R"sh(function __paddock_candidates
  set -l words (commandline -opc)
  set -l typed (commandline -ct)
  $words[1] completion -- $words[2..] "$typed" 2>/dev/null | string match -e ''
  or __fish_complete_path "$typed"
end
complete -c paddock -f -a '(__paddock_candidates)'
)sh"});

Result<Candidates> ValueCandidates(const Parameter& parameter, const ParsedLine& line) {
  Candidates found(parameter.choices.begin(), parameter.choices.end());
  const bool is_session = parameter.name == "session" || parameter.name == "parent";
  const bool is_grant = parameter.value == "GRANT";
  if (!is_session && !is_grant && parameter.name != "preset" && parameter.value != "ASK") {
    return found;
  }
  const Engine engine =
      TRY(Invocation{.topics = line.topics, .arguments = line.arguments}.Open(OpenMode::kReadOnly));
  if (is_session) {
    const auto sessions = TRY(engine.ListSessions());
    for (const SessionInfo& session : sessions) found.push_back(session.id);
  } else if (is_grant) {
    const Session session = TRY(SessionOf(engine, line.arguments));
    const SessionInfo info = TRY(session.Info());
    for (const Grant& grant : info.grants) found.push_back(grant.id);
  } else if (parameter.name == "preset") {
    for (const Preset& preset : engine.Presets()) found.push_back(preset.name);
  } else {
    const auto asks = TRY(engine.ListAsks());
    for (const Ask& ask : asks) found.push_back(ask.id);
  }
  return found;
}

// What may follow `before`, where the word being typed is `typed`.
Result<Candidates> NextWordCandidates(const Topics& topics, const std::vector<std::string>& before,
                                      std::string_view typed) {
  if (std::ranges::count(before, "--") > 0) return Candidates();
  const ParsedLine line = ParseLine(topics, before);
  if (line.unfinished != nullptr) return ValueCandidates(*line.unfinished, line);
  const Parameter* positional = NextPositional(line);
  if (typed.starts_with('-') || (line.operation != nullptr && positional == nullptr)) {
    Candidates flags;
    for (const Parameter* flag : FlagsOf(line)) flags.push_back(Spelling(*flag, In::kCli));
    return flags;
  }
  if (positional != nullptr) return ValueCandidates(*positional, line);
  const auto commands = NextCommandWords(topics, line.command);
  return Candidates(commands.begin(), commands.end());
}

// The whole words that the last of `words` could become.
Result<Candidates> Completions(const Topics& topics, std::vector<std::string> words) {
  const std::string typed = words.back();
  words.pop_back();
  // "--preset=r" is completed as "--preset r" is.
  const size_t equals = typed.starts_with("--") ? typed.find('=') : std::string::npos;
  const bool joined = equals != std::string::npos;
  if (joined) words.push_back(typed.substr(0, equals));
  const std::string flag = joined ? words.back() + "=" : "";
  const Candidates possible = TRY(NextWordCandidates(topics, words, typed.substr(flag.size())));
  Candidates found;
  for (const std::string& word : possible) {
    if ((flag + word).starts_with(typed)) found.push_back(flag + word);
  }
  return found;
}

Result<int> Complete(const Invocation& invocation) {
  if (invocation.arguments.Has("words")) {
    const Candidates found =
        TRY(Completions(invocation.topics, invocation.arguments.Get<Candidates>("words")));
    return invocation.Print({Encode(found), [&] { return Indent(Join(found, "\n"), ""); }});
  }
  const std::string shell = invocation.arguments.String("shell");
  const auto* known = std::ranges::find(kShells, shell);
  if (known == kShells.end()) {
    return Fail(Code::kInvalidArguments, "unknown shell \"", shell,
                "\"; choose from: ", Join(kShells));
  }
  const std::string_view script = kScripts.at(known - kShells.begin());
  return invocation.Print({JsonObject({{"script", Quoted(script)}}), [&] { return Cat(script); }});
}

}  // namespace

Operations CompletionOperations() {
  return {{
      .command = "completion",
      .summary = "Print a completion script for a shell",
      .examples = {"source <(paddock completion bash)", "source <(paddock completion zsh)",
                   "paddock completion fish | source"},
      .parameters = {{.name = "shell", .value = "SHELL", .help = "The shell", .choices = kShells},
                     {.name = "words",
                      .type = Type::kWords,
                      .value = "WORD...",
                      .help = "As the scripts do: list the completions of the last word"}},
      .one_of = {"shell", "words"},
      .main = Complete,
  }};
}

}  // namespace paddock::cli
