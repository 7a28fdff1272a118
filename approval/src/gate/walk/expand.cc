// From the words of a command to its arguments.
#include "approval/src/gate/walk/walker.h"
#include "events/src/base/strings.h"
#include "events/src/base/word_list.h"

namespace paddock::gate {
namespace {

// Whether `script` is `program` with nothing but some of `options`.
bool IsJust(const shell::Script& script, std::string_view program, std::string_view options = {}) {
  if (script.size() != 1 || script.front().commands.size() != 1) return false;
  const std::vector<shell::Word>& words = script.front().commands.front().words;
  const auto listed = [&](const shell::Word& word) {
    return word.expansions.empty() && InList(word.text.substr(0, word.text.find('=')), options);
  };
  return !words.empty() && words.front().text == program &&
         std::all_of(words.begin() + 1, words.end(), listed);
}

}  // namespace

Arg Walker::Expand(const shell::Word& word) {
  Arg arg{.wildcard = word.wildcard};
  size_t copied = 0;
  for (const shell::Expansion& expansion : word.expansions) {
    arg.text.append(word.text, copied, expansion.offset - copied);
    copied = expansion.offset;
    const Arg value = ValueOf(expansion);
    arg.Append(value);
    if (!Afford(value.text.size() + 1)) break;
  }
  arg.text.append(word.text, copied);
  return Afford(word.text.size() + 1) ? arg : Arg::Unknown();
}

Arg Walker::ValueOf(const shell::Expansion& expansion) {
  const int downloads = downloads_;
  if (!expansion.script.empty()) scope_.InSubshell([&] { WalkScript(expansion.script); });
  Arg value = Arg::Unknown();
  switch (expansion.kind) {
    case shell::Expansion::Kind::kVariable:
      value = scope_.Variable(expansion.name);
      if (value.downloaded) NoteDownload();
      break;
    case shell::Expansion::Kind::kTilde:
      value = {.text = "~" + expansion.name, .known = 0};
      if (expansion.name == "+") value = scope_.Variable("PWD");
      if (expansion.name == "-") value = scope_.Variable("OLDPWD");
      break;
    case shell::Expansion::Kind::kProcess:
      value = {.text = "/dev/fd/63", .computed = true};
      break;
    case shell::Expansion::Kind::kOther:
      if (IsJust(expansion.script, "pwd")) value = scope_.Variable("PWD");
      if (IsJust(expansion.script, "mktemp", "-d -q --directory --quiet --suffix")) {
        value = scope_.Variable("TMPDIR");
        value.text += "/tmp.XXXXXXXXXX";
      }
      break;
  }
  value.downloaded = downloads_ > downloads;
  return value;
}

std::vector<Arg> Walker::ExpandAll(const std::vector<shell::Word>& words) {
  std::vector<Arg> args;
  for (const shell::Word& word : words) {
    if (budget_.exhausted()) break;
    const size_t first = args.size();
    Arg arg = Expand(word);
    if (word.braces && !Afford(16 * arg.text.size())) break;  // They are searched many times.
    const bool splits = !word.quoted && word.text.empty() && arg.IsKnown() && arg.computed;
    if (word.braces && word.quoted_comma) {
      arg.known = std::min(arg.known, arg.text.find('{'));
      arg.computed = true;
      args.push_back(std::move(arg));
    } else if (word.braces) {
      for (Arg& alternative : ExpandBraces(arg)) args.push_back(std::move(alternative));
    } else if (splits && !arg.text.starts_with(scope_.directory().path)) {
      for (const std::string_view field : Split(arg.text, ' ')) {
        args.push_back({std::string(field), Arg::kAll, true, arg.wildcard, arg.downloaded});
      }
    } else {
      args.push_back(std::move(arg));
    }
    for (size_t i = first + 1; i < args.size(); ++i) Afford(args[i].text.size() + 64);
  }
  return args;
}

}  // namespace paddock::gate
