#include "events/src/mask/shell_words.h"

#include <utility>

#include "events/src/base/strings.h"

namespace paddock::mask {
namespace {

// The end of the here-document that starts at `start`, with the line that closes it.
size_t DocumentEnd(std::string_view text, size_t start, std::string_view delimiter) {
  while (start < text.size()) {
    const size_t end = std::min(text.find('\n', start), text.size());
    if (Trim(Span{start, end}.In(text)) == delimiter) return end;
    start = end + 1;
  }
  return text.size();
}

class CommandSplitter {
 public:
  explicit CommandSplitter(std::string_view text) : text_(text) {}

  std::vector<ShellCommand> Run() && {
    for (; at_ < text_.size(); ++at_) Step(text_[at_]);
    EndCommand();
    return std::move(commands_);
  }

 private:
  bool nested() const { return quote_ != '\0' || at_ < inert_until_; }

  void Step(char c) {
    const char next = CharAt(text_, at_ + 1);
    if (c == '\\' && next == '\n') {
      ++at_;
    } else if (c == '\\' && quote_ != '\'' && (IsQuote(next) || next == '\\' || !nested())) {
      BeginWord();
      if (++at_ < text_.size() && !IsQuote(next) && next != '\\') word_.text += next;
    } else if (IsQuote(c) || c == '\\') {
      BeginWord();
      if (c != '\\' && at_ >= inert_until_ && (quote_ == '\0' || quote_ == c)) {
        quote_ = quote_ == c ? '\0' : c;
      }
    } else if (c == '<' || c == '>') {
      Redirection(c, next);
    } else if (IsAnyOf(c, ";&|()`\n")) {
      Separator(c, next);
    } else if (IsBlank(c)) {
      EndWord();
    } else {
      if (c == '#' && !in_word_ && !nested()) inert_until_ = text_.find('\n', at_);
      BeginWord();
      word_.text += c;
    }
  }

  void Redirection(char c, char next) {
    EndWord();
    redirecting_ = true;
    command_.passes_output = command_.passes_output || c == '>';
    if (next == '&') ++at_;
    if (c != '<' || next != '<') return;
    command_.has_document = true;
    const char third = CharAt(text_, at_ + 2);
    wants_delimiter_ = third != '<' && !nested();
    at_ += third == '<' || third == '-' ? 2 : 1;
  }

  void Separator(char c, char next) {
    const bool pipe = c == '|' && next != '|' && CharAt(text_, at_ - 1) != '|';
    command_.passes_output = command_.passes_output || pipe;
    EndCommand();
    command_.piped_in = command_.piped_in || pipe;
    command_.continues = nested();
    if (c != '\n' || nested()) return;
    size_t end = at_;
    for (const std::string& delimiter : std::exchange(delimiters_, {})) {
      inert_until_ = end = DocumentEnd(text_, end + 1, delimiter);
    }
  }

  void BeginWord() {
    if (std::exchange(in_word_, true)) return;
    word_ = {.span = {at_}, .nested = nested(), .redirected = std::exchange(redirecting_, false)};
  }

  void EndWord() {
    if (!std::exchange(in_word_, false)) return;
    word_.span.end = std::min(at_, text_.size());
    if (std::exchange(wants_delimiter_, false)) delimiters_.push_back(word_.text);
    command_.words.push_back(std::exchange(word_, {}));
  }

  void EndCommand() {
    EndWord();
    redirecting_ = false;
    if (!command_.words.empty()) commands_.push_back(std::exchange(command_, {}));
  }

  std::string_view text_;
  size_t at_ = 0;
  char quote_ = '\0';
  size_t inert_until_ = 0;  // The end of the comment or here-document that the cursor is in.
  bool in_word_ = false;
  bool redirecting_ = false;
  bool wants_delimiter_ = false;
  std::vector<std::string> delimiters_;  // Of the here-documents that start on the next line.
  ShellWord word_;
  ShellCommand command_;
  std::vector<ShellCommand> commands_;
};

}  // namespace

std::vector<ShellCommand> SplitCommands(std::string_view text) {
  return CommandSplitter(text).Run();
}

}  // namespace paddock::mask
