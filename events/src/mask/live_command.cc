// A word of a command is live if it names a program or a file, or is assigned to a variable that
// the command reads. Once the command can turn any data into code, every word is.
#include <map>
#include <set>

#include "events/src/base/word_list.h"
#include "events/src/mask/live.h"
#include "events/src/mask/shell_words.h"

namespace paddock::mask {
namespace {

constexpr std::string_view kShellKeywords = "! { } if then elif else while until do time coproc";
// These run one of their arguments.
constexpr std::string_view kLaunchers =
    "env exec command builtin sudo doas timeout nice ionice nohup setsid flock chroot stdbuf "
    "unshare nsenter strace taskset busybox npx";
// These run their input or a variable, or compute a variable's name or a command's.
constexpr std::string_view kEvaluators =
    "eval source . let declare typeset local readonly trap alias hash fc history xargs parallel "
    "envsubst awk gawk mawk read readarray mapfile getopts select function [[ at batch crontab";
constexpr std::string_view kShells = "sh bash dash zsh ksh ash fish csh tcsh";
constexpr std::string_view kRemoteShells = "ssh su runuser watch script tmux screen";
constexpr std::string_view kInterpreters =
    "python pypy perl ruby node nodejs deno bun php lua tclsh pwsh Rscript";
// What these are given is a file, whatever it looks like.
constexpr std::string_view kFilePrograms =
    "rm rmdir mv cp ln dd tee touch mkdir chmod chown chgrp truncate shred unlink install cd find "
    "tar rsync scp kill pkill";
// These run nothing that they are given, and look up no variable for a purpose of their own.
constexpr std::string_view kInertPrograms =
    "grep egrep fgrep head tail cat sort uniq wc cut tr jq base64 echo printf printenv export "
    "unset tee touch mkdir ls chmod cd true false sleep";
// These can take a value out of its line.
constexpr std::string_view kExtractors =
    "grep egrep sed cut tr rev head tail dd jq base64 base32 basenc xxd openssl";
// What these print is as unknown to an approver as any file, so their credentials add nothing.
constexpr std::string_view kNetworkClients = "curl wget mysql mysqldump mariadb psql redis-cli";
// The shell fills these with pieces of the command, or runs and splits by them.
constexpr std::string_view kShellVariables = "_ REPLY OPTARG MAPFILE IFS PS4 PROMPT_COMMAND ENV";

std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// The name in NAME=value or NAME+=value, or nothing.
std::string_view AssignedName(std::string_view word) {
  const size_t end = RunEnd(word, 0, IsIdentifierChar);
  return HasAt(word, end, "=") || HasAt(word, end, "+=") ? word.substr(0, end) : "";
}

bool IsShellVariable(std::string_view name) {
  return InList(name, kShellVariables) || name.starts_with("BASH_");
}

class LivenessScanner {
 public:
  explicit LivenessScanner(std::string_view text) : text_(text), commands_(SplitCommands(text)) {}

  Spans Run() && {
    ReadExpansions();
    for (const ShellCommand& command : commands_) ReadCommand(command);
    FollowVariables();
    if (runs_nested_) live_.insert(live_.end(), nested_live_.begin(), nested_live_.end());
    if (evaluates_ || rereads_text_) AddAllButCredentials();
    return Merged(std::move(live_));
  }

 private:
  struct Variable {
    Spans assignments;
    Spans mentions;           // Words that hold its name, other than to assign or expand it.
    bool whole_words = true;  // Each assignment's value is all in its word.
  };

  // Only $NAME, ${NAME} and a few numbers can be followed. Any other expansion may yield anything.
  void ReadExpansions() {
    evaluates_ = Holds(text_, "`") || Holds(text_, "((") || Holds(text_, "<(") ||
                 Holds(text_, ">(") || Holds(text_, "/proc/");
    for (size_t at = text_.find('$'); at != text_.npos; at = text_.find('$', at + 1)) {
      const char next = CharAt(text_, at + 1);
      if (!IsVisible(next) || next == '?' || next == '!') continue;
      const size_t start = at + (next == '{' ? 2 : 1);
      const std::string_view name = Span{start, RunEnd(text_, start, IsIdentifierChar)}.In(text_);
      const bool plain = next != '{' || CharAt(text_, start + name.size()) == '}';
      rereads_text_ = rereads_text_ || IsShellVariable(name) || HasAt(text_, at, "${!");
      evaluates_ = evaluates_ || !plain || name.empty() || IsDigit(name.front());
      expanded_.insert(name);
    }
  }

  void AddLive(const ShellWord& word) { (word.nested ? nested_live_ : live_).push_back(word.span); }

  void ReadCommand(const ShellCommand& command) {
    std::string_view program;
    bool launched = false;
    bool after_option = false;
    for (size_t i = 0; i < command.words.size(); ++i) {
      const ShellWord& word = command.words[i];
      const std::string_view name = BaseName(word.text);
      const bool option = word.text.starts_with('-');
      const bool at_program =
          program.empty() && !word.redirected && !option && AssignedName(word.text).empty();
      if (word.redirected || InList(program, kFilePrograms)) AddLive(word);
      NoteNames(word, program, i > 0 ? std::string_view(command.words[i - 1].text) : "");
      if (ReadRunner(command, i, at_program)) {
        program = {};  // The next word starts the command that it is given.
        launched = after_option = true;
        continue;
      }
      if (at_program) {
        ReadProgram(word);
        launched = launched || InList(name, kLaunchers);
        // A launcher's own arguments cannot be told from its program, so each may be that.
        const bool skipped = InList(name, kLaunchers) || InList(name, kShellKeywords) ||
                             IsDigit(CharAt(name, 0)) || (launched && after_option);
        if (!skipped || InList(name, kInertPrograms)) program = name;
        if (InList(name, kNetworkClients) && !word.nested) clients_.push_back({&command, i});
      }
      after_option = option;
    }
    FollowOutput(command, program, launched);
  }

  void ReadProgram(const ShellWord& word) {
    AddLive(word);
    const std::string_view name = BaseName(word.text);
    evaluates_ = evaluates_ || InList(name, kEvaluators) || Holds(word.text, "$");
    rereads_text_ = rereads_text_ || InList(name, "eval alias function trap fc history");
    runs_nested_ = runs_nested_ || InList(name, kRemoteShells);
  }

  // Notes a shell or an interpreter, which any program may start. Returns whether commands follow.
  bool ReadRunner(const ShellCommand& command, size_t i, bool at_program) {
    const std::string_view name = BaseName(command.words[i].text);
    if (InList(name, "-exec -execdir -ok")) return true;
    if (IsAnyOf(CharAt(command.words[i].text, 0), "-#")) return false;
    const bool shell = InList(name, kShells);
    if (!shell && !InList(name.substr(0, RunEnd(name, 0, IsLetter)), kInterpreters)) return false;
    bool inline_code = false;
    bool has_script = false;
    for (size_t next = i + 1; next < command.words.size() && !has_script; ++next) {
      const ShellWord& word = command.words[next];
      const bool option = word.text.starts_with('-');
      if (word.redirected || word.text == "-" || word.text.starts_with("/dev/")) break;
      const bool letters = option && !word.text.starts_with("--");
      inline_code = inline_code || InList(word.text, "eval --eval --print") ||
                    (letters && word.text.find_first_of(shell ? "c" : "ceEpr") != word.text.npos);
      has_script = !option;
    }
    const bool fed = command.piped_in || command.has_document;
    const bool reads_code = !has_script && (at_program || fed);
    evaluates_ = evaluates_ || reads_code || (shell ? printed_ && !inline_code : inline_code);
    runs_nested_ = runs_nested_ || shell;
    return shell && inline_code;
  }

  // A value that is printed, taken out of its line and passed on may come back as code.
  void FollowOutput(const ShellCommand& command, std::string_view program, bool launched) {
    const bool dumps = InList(program, "printenv set export ps") || (launched && program.empty());
    if (extracted_ && !InList(program, kInertPrograms)) evaluates_ = true;
    if (!command.passes_output) return;
    extracted_ = extracted_ || dumps || (printed_ && InList(program, kExtractors));
    printed_ = printed_ || command.has_document || InList(program, "echo printf");
  }

  void NoteNames(const ShellWord& word, std::string_view program, std::string_view before) {
    const std::string_view text = word.text;
    const std::string_view assigned = AssignedName(text);
    if (!assigned.empty()) {
      Variable& variable = variables_[assigned];
      variable.assignments.push_back(word.span);
      const std::string_view raw = word.span.In(text_);
      const bool open = std::ranges::count(raw, '"') % 2 + std::ranges::count(raw, '\'') % 2 > 0;
      if ((open && !word.nested) || CharAt(text_, word.span.end) == '(')
        variable.whole_words = false;
      evaluates_ = evaluates_ || (assigned != "ENV" && IsShellVariable(assigned));
    }
    // A subscript is arithmetic, in which a name stands for its value.
    evaluates_ =
        evaluates_ || (!word.nested && Holds(text, "]=")) || (program == "printf" && text == "-v");
    // A name that is put together could be any.
    const bool sets = program == "export" || before == "env";
    evaluates_ = evaluates_ || (sets && assigned.empty() && text.find_first_of("{$") != text.npos);
    // printf, grep and `docker run -e` show a variable or pass it on.
    const bool harmless =
        (InList(program, kInertPrograms) && !Holds(text, "[")) || InList(before, "-e --env");
    for (size_t start = assigned.size(); start < text.size();) {
      const size_t end = RunEnd(text, start, IsIdentifierChar);
      const bool expansion = CharAt(text, start - 1) == '$' || HasAt(text, start - 2, "${");
      const std::string_view name = Span{start, end}.In(text);
      if (expansion) {
        expanded_.insert(name);  // Quotes may have split it where ReadExpansions looked.
        rereads_text_ = rereads_text_ || IsShellVariable(name);
      } else if (!harmless && !name.empty()) {
        variables_[name].mentions.push_back(word.span);
      }
      start = end + 1;
    }
  }

  void FollowVariables() {
    for (const auto& [name, variable] : variables_) {
      const bool expanded = expanded_.contains(name);
      // `for NAME in` and its like give a variable a value that cannot be located.
      if (expanded && !variable.mentions.empty()) evaluates_ = true;
      if (variable.assignments.empty() || (!expanded && variable.mentions.empty())) continue;
      evaluates_ = evaluates_ || !variable.whole_words;
      live_.insert(live_.end(), variable.assignments.begin(), variable.assignments.end());
      live_.insert(live_.end(), variable.mentions.begin(), variable.mentions.end());
    }
  }

  // Everything is live but the arguments of a network client that is plainly run as itself.
  void AddAllButCredentials() {
    size_t start = 0;
    size_t seen = 0;
    // Beyond these, what is quoted and what is a command can no longer be told here.
    const size_t sure_until = std::min({text_.find("=("), text_.find("$'"), text_.find("=\"$("),
                                        text_.find(":-"), text_.find(":=")});
    const auto is_redefined = [&](const Client& client) {
      const size_t end = client.command->words[client.word].span.end;
      return CharAt(text_, RunEnd(text_, end, IsBlank)) == '(';
    };
    if (rereads_text_ || Holds(text_, "/proc/") || std::ranges::any_of(clients_, is_redefined)) {
      clients_.clear();
    }
    for (const auto& [command, word] : clients_) {
      const size_t arguments = command->words[word].span.end;
      if (arguments < seen || arguments > sure_until) continue;
      const ShellCommand* last = command;
      while (last != &commands_.back() && std::next(last)->continues) last = std::next(last);
      seen = last->words.back().span.end;
      const std::string_view given = Span{arguments, seen}.In(text_);
      live_.push_back({start, arguments});
      start =
          arguments + std::min({given.size(), given.find("$("), given.find('`'), given.find("<<")});
    }
    live_.push_back({start, text_.size()});
  }

  struct Client {
    const ShellCommand* command;
    size_t word;
  };

  std::string_view text_;
  std::vector<ShellCommand> commands_;
  std::set<std::string_view> expanded_;
  std::map<std::string_view, Variable> variables_;
  std::vector<Client> clients_;
  Spans live_;
  Spans nested_live_;          // Live if quoted text is run.
  bool runs_nested_ = false;   // Some program runs quoted text.
  bool printed_ = false;       // Some of the command's own text has gone to a pipe or a file.
  bool extracted_ = false;     // So has a value, apart from its name.
  bool evaluates_ = false;     // Data can become code.
  bool rereads_text_ = false;  // So can the arguments of another program.
};

}  // namespace

Spans LiveParts(std::string_view command) { return LivenessScanner(command).Run(); }

}  // namespace paddock::mask
