#include "tools/paddock/cli/command_line.h"

#include <getopt.h>

#include <algorithm>
#include <charconv>

#include "tools/paddock/cli/suggestions.h"

namespace paddock::cli {
namespace {

constexpr int kNotAnOption = 1;     // What getopt_long returns for any other word.
constexpr int kFirstLongKey = 256;  // Beyond every letter.

// The flags of a line so far, as getopt_long wants them.
class FlagTable {
 public:
  explicit FlagTable(const ParsedLine& line) : flags_(FlagsOf(line)) {
    for (const Parameter* flag : flags_) {
      const bool takes_value = flag->type != Type::kFlag;
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the table holds literals.
      options_.push_back({flag->flag.data(), takes_value ? required_argument : no_argument, nullptr,
                          kFirstLongKey + static_cast<int>(options_.size())});
      if (flag->letter != 0) letters_ += Cat(flag->letter, takes_value ? ":" : "");
    }
    options_.push_back({});
  }

  int Next(const std::vector<char*>& argv) const {
    const int argc = static_cast<int>(argv.size()) - 1;
    // NOLINTNEXTLINE(concurrency-mt-unsafe)
    return getopt_long(argc, argv.data(), letters_.c_str(), options_.data(), nullptr);
  }

  const Parameter* Find(int key) const {
    if (key >= kFirstLongKey) return flags_.at(key - kFirstLongKey);
    const auto found = std::ranges::find(flags_, key, &Parameter::letter);
    return key == 0 || found == flags_.end() ? nullptr : *found;
  }

 private:
  std::vector<const Parameter*> flags_;
  std::vector<option> options_;
  std::string letters_ = "-:";  // Keep the words in order, and print no messages.
};

void NoteProblem(ParsedLine& line, const Status& status) {
  if (!status && line.problem.empty()) line.problem = status.error().message;
}

Result<std::int64_t> WholeNumber(const Parameter& parameter, std::string_view text) {
  std::int64_t number = -1;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc() && end == text.end() && number >= 0) return number;
  return Fail(Code::kInvalidArguments, Spelling(parameter, In::kCli),
              " takes a whole number from 0 up, not \"", text, '"');
}

Result<Labels> WithPair(const Parameter& parameter, Labels pairs, const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) {
    return Fail(Code::kInvalidArguments, Spelling(parameter, In::kCli),
                " is written KEY=VALUE, not \"", text, '"');
  }
  if (parameter.type == Type::kCounts) TRY(WholeNumber(parameter, text.substr(equals + 1)));
  if (!pairs.emplace(text.substr(0, equals), text.substr(equals + 1)).second) {
    return Fail(Code::kInvalidArguments, Spelling(parameter, In::kCli), ' ', text.substr(0, equals),
                " is given twice");
  }
  return pairs;
}

Status StoreValue(const Parameter& parameter, const std::string& text, Arguments& arguments) {
  const std::string_view name = parameter.name;
  Arguments::Value value = text;
  if (parameter.type == Type::kFlag) {
    value = true;
  } else if (parameter.type == Type::kLabels || parameter.type == Type::kCounts) {
    value = TRY(WithPair(parameter, arguments.Get<Labels>(name), text));
  } else if (parameter.type == Type::kNames) {
    auto names = arguments.Get<std::vector<std::string>>(name);
    names.push_back(text);
    value = std::move(names);
  } else if (arguments.Has(name) &&
             std::ranges::count(GlobalParameters(), name, &Parameter::name) == 0) {
    // A global flag may come again, so that an alias can give a default.
    return Fail(Code::kInvalidArguments, Spelling(parameter, In::kCli), " is given twice");
  } else if (parameter.type == Type::kInteger) {
    value = TRY(WholeNumber(parameter, text));
  }
  arguments.Set(name, std::move(value));
  return {};
}

const Parameter* WordsParameter(const ParsedLine& line) {
  if (line.operation == nullptr) return nullptr;
  const auto found = std::ranges::find(line.operation->parameters, Type::kWords, &Parameter::type);
  return found == line.operation->parameters.end() ? nullptr : &*found;
}

// The commands that `typed` resembles, or else those whose second word it does.
std::vector<std::string> CommandsLike(const Topics& topics, std::string_view typed) {
  std::vector<std::string> by_first_word;
  std::vector<std::string> by_second_word;
  for (const std::string_view first : NextCommandWords(topics, "")) {
    if (Resembles(typed, first)) by_first_word.emplace_back(first);
    for (const std::string_view second : NextCommandWords(topics, first)) {
      if (Resembles(typed, second)) by_second_word.push_back(Cat(first, ' ', second));
    }
  }
  return by_first_word.empty() ? by_second_word : by_first_word;
}

std::vector<std::string> FlagsLike(const ParsedLine& line, std::string_view typed) {
  std::vector<std::string> similar;
  for (const Parameter* flag : FlagsOf(line)) {
    if (Resembles(typed, flag->flag)) similar.push_back(Spelling(*flag, In::kCli));
  }
  return similar;
}

Status TakeWord(ParsedLine& line, const std::string& word) {
  if (const Parameter* positional = NextPositional(line)) {
    return StoreValue(*positional, word, line.arguments);
  }
  if (line.operation != nullptr) {
    const Parameter* rest = WordsParameter(line);
    return Fail(Code::kInvalidArguments, "unexpected argument \"", word, '"',
                rest == nullptr ? "" : Cat(" (", rest->value, " goes after --)"));
  }
  if (line.command.empty() && word == "help") {
    line.arguments.Set("help", true);
    return {};
  }
  const auto choices = NextCommandWords(line.topics, line.command);
  if (std::ranges::count(choices, word) == 0) {
    return Fail(Code::kInvalidArguments, "unknown command \"", word, '"',
                line.command.empty() ? DidYouMean(CommandsLike(line.topics, word))
                                     : Cat(" (", line.command, " has: ", Join(choices), ')'));
  }
  line.command += Cat(line.command.empty() ? "" : " ", word);
  line.operation = FindCommand(line.topics, line.command);
  return {};
}

// `key` is what getopt_long made of `word`.
Status TakeFlag(ParsedLine& line, const FlagTable& table, int key, std::string_view word) {
  const Parameter* flag = table.Find(key == '?' || key == ':' ? optopt : key);
  const bool is_long = word.starts_with("--");
  const std::string typed =
      is_long ? Cat(word.substr(0, word.find('='))) : Cat('-', static_cast<char>(optopt));
  // An abbreviation would stop working when a later release added a flag.
  if (flag == nullptr || (is_long && typed != Spelling(*flag, In::kCli))) {
    return Fail(Code::kInvalidArguments, "unknown option ", typed,
                is_long ? DidYouMean(FlagsLike(line, typed.substr(2))) : "");
  }
  if (key == '?') return Fail(Code::kInvalidArguments, typed, " takes no value");
  if (key == ':') {
    line.unfinished = flag;
    return Fail(Code::kInvalidArguments, typed, " needs a value: ", flag->value);
  }
  return StoreValue(*flag, optarg == nullptr ? "" : optarg, line.arguments);
}

// In `preset set --label K=V NAME`, a flag stands in for the first word, so the word that was taken
// for it is the second.
void ShiftPositionals(ParsedLine& line) {
  const Parameter* const missing = NextPositional(line);
  if (missing == nullptr || !missing->required) return;
  const std::vector<std::string_view>& one_of = line.operation->one_of;
  const auto given = [&](std::string_view name) { return line.arguments.Has(name); };
  const Parameter& first = line.operation->parameters.front();
  if (!first.flag.empty() || !Contains(one_of, first.name) || !given(first.name) ||
      std::ranges::count_if(one_of, given) < 2) {
    return;
  }
  line.arguments.Set(missing->name, line.arguments.String(first.name));
  line.arguments.Erase(first.name);
}

std::vector<std::string> ValuesOf(const Parameter& parameter, const Arguments& arguments) {
  if (!arguments.Has(parameter.name)) return {};
  std::vector<std::string> values;
  switch (parameter.type) {
    case Type::kFlag:
      return {""};
    case Type::kInteger:
      return {Cat(arguments.Get<std::int64_t>(parameter.name))};
    case Type::kNames:
    case Type::kWords:
      return arguments.Get<std::vector<std::string>>(parameter.name);
    case Type::kLabels:
    case Type::kCounts:
      for (const auto& [key, value] : arguments.Get<Labels>(parameter.name)) {
        values.push_back(Cat(key, '=', value));
      }
      return values;
    default:
      return {arguments.String(parameter.name)};
  }
}

}  // namespace

ParsedLine ParseLine(const Topics& topics, std::vector<std::string> words) {
  words.insert(words.begin(), "paddock");
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  ParsedLine line{topics};
  optind = 0;  // Starts afresh.
  while (true) {
    const FlagTable table(line);
    const size_t at = std::max(optind, 1);
    const int key = table.Next(argv);
    if (key == -1) break;
    NoteProblem(line, key == kNotAnOption ? TakeWord(line, words[at])
                                          : TakeFlag(line, table, key, words[at]));
  }
  // What is left came after `--`.
  words.erase(words.begin(), words.begin() + std::max(optind, 1));
  if (const Parameter* rest = WordsParameter(line); rest != nullptr && !words.empty()) {
    line.arguments.Set(rest->name, std::move(words));
  } else {
    for (const std::string& word : words) NoteProblem(line, TakeWord(line, word));
  }
  ShiftPositionals(line);
  return line;
}

std::vector<std::string> WordsFor(const Topics& topics, std::string_view command,
                                  const Arguments& arguments) {
  const Operation* operation = FindCommand(topics, command);
  const size_t space = command.find(' ');
  std::vector<std::string> words = {Cat(command.substr(0, space))};
  if (space != std::string_view::npos) words.emplace_back(command.substr(space + 1));
  for (const Parameter* flag : FlagsOf({.topics = topics, .operation = operation})) {
    for (std::string& value : ValuesOf(*flag, arguments)) {
      words.push_back(flag->letter != 0 ? Cat('-', flag->letter) : Spelling(*flag, In::kCli));
      if (flag->type != Type::kFlag) words.push_back(std::move(value));
    }
  }
  if (operation == nullptr) return words;
  std::vector<std::string> rest;
  bool after_dashes = false;
  for (const Parameter& parameter : operation->parameters) {
    if (!parameter.flag.empty() || !IsIn(parameter, In::kCli)) continue;
    for (std::string& value : ValuesOf(parameter, arguments)) {
      after_dashes = after_dashes || parameter.type == Type::kWords || value.starts_with('-');
      rest.push_back(std::move(value));
    }
  }
  if (after_dashes) words.emplace_back("--");
  words.insert(words.end(), rest.begin(), rest.end());
  return words;
}

std::vector<std::string_view> NextCommandWords(const Topics& topics, std::string_view command) {
  const std::string prefix = Cat(command, command.empty() ? "" : " ");
  std::vector<std::string_view> words;
  for (const Topic& topic : topics) {
    for (const Operation& operation : topic.operations) {
      if (operation.command.empty() || !operation.command.starts_with(prefix)) continue;
      const std::string_view rest = operation.command.substr(prefix.size());
      const std::string_view word = rest.substr(0, rest.find(' '));
      if (std::ranges::count(words, word) == 0) words.push_back(word);
    }
  }
  return words;
}

std::vector<const Parameter*> FlagsOf(const ParsedLine& line) {
  std::vector<const Parameter*> flags;
  if (line.operation != nullptr) {
    for (const Parameter& parameter : line.operation->parameters) {
      if (!parameter.flag.empty() && IsIn(parameter, In::kCli)) flags.push_back(&parameter);
    }
  }
  for (const Parameter& global : GlobalParameters()) flags.push_back(&global);
  return flags;
}

const Parameter* NextPositional(const ParsedLine& line) {
  if (line.operation == nullptr) return nullptr;
  for (const Parameter& parameter : line.operation->parameters) {
    if (parameter.flag.empty() && IsIn(parameter, In::kCli) && parameter.type != Type::kWords &&
        !line.arguments.Has(parameter.name)) {
      return &parameter;
    }
  }
  return nullptr;
}

}  // namespace paddock::cli
