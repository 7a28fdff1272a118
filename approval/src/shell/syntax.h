// The structure of a bash command line, as far as it shows what would run.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace paddock::shell {

// How deep constructs may nest. It bounds the stack of the parser and of whatever walks its tree.
inline constexpr int kMaxDepth = 64;

// How much of a text is read.
inline constexpr std::size_t kMaxBytes = std::size_t{2} << 20U;

// Bounds the work that a command line causes, however often its parts are parsed or expanded.
class Budget {
 public:
  static constexpr std::size_t kBytesPerWord = 64;  // What parsing a word costs beyond its text.

  // False if there was not enough, and from then on.
  [[nodiscard]] bool Spend(std::size_t bytes) {
    left_ = bytes < left_ ? left_ - bytes : 0;
    return left_ > 0;
  }
  bool exhausted() const { return left_ == 0; }

 private:
  std::size_t left_ = 4 * kMaxBytes;
};

struct Pipeline;
using Script = std::vector<Pipeline>;

// A part of a word whose value is only known when it runs.
struct Expansion {
  enum class Kind { kOther, kVariable, kTilde, kProcess };

  Kind kind = Kind::kOther;
  std::size_t offset = 0;  // Where in the word's text it stands.
  std::string name;        // The variable, or what follows the tilde.
  Script script;           // Every command that runs to produce the value.
};

struct Word {
  std::string text;  // Without quotes, escapes and expansions.
  std::vector<Expansion> expansions;
  bool quoted = false;        // Some of it was quoted or escaped.
  bool wildcard = false;      // It has an unquoted *, ? or [...].
  bool braces = false;        // It has an unquoted {.
  bool quoted_comma = false;  // It has a comma that cannot separate alternatives in braces.
};

struct Redirection {
  // kDuplicate is >&, whose word names a descriptor or else a file to write. kText is a
  // here-document or a here-string.
  enum class Kind { kRead, kWrite, kDuplicate, kText };

  Kind kind = Kind::kWrite;
  bool standard_input = false;
  std::unique_ptr<Word> word;  // Never null. On the heap, since a here-document is filled in later.
};

struct ParsedCommand {
  enum class Kind {
    kSimple,
    kTest,      // [[ words ]] or (( word ))
    kGroup,     // { body }
    kSubshell,  // ( body )
    kBranches,  // if, while, until and case: the words are expanded, and any of the body may run.
    kFor,       // The body runs with the variable `name` set to each of the words.
    kFunction,  // Defines `name` as the body.
  };

  Kind kind = Kind::kSimple;
  std::string name;
  std::vector<Word> assignments;
  std::vector<Word> words;
  std::vector<Redirection> redirections;
  Script body;
};

struct Pipeline {
  std::vector<ParsedCommand> commands;
  bool conditional = false;  // It follows && or ||.
  bool background = false;
};

struct ParsedScript {
  Script script;      // After an error, all that came before it.
  std::string error;  // Empty if all of the text was understood.
};

// Takes time linear in the length of `text`, and charges it to `budget`.
ParsedScript ParseScript(std::string_view text, Budget& budget);

}  // namespace paddock::shell
