#include "tools/paddock/run/prompt.h"

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include <paddock/text.h>

#include "events/src/base/fail.h"
#include "tools/paddock/base/waiting.h"
#include "tools/paddock/display/console.h"
#include "tools/paddock/display/views.h"

namespace paddock::cli {
namespace {

// A descriptor for both reading and writing, or -1.
int OpenTerminal() {
  if (isatty(STDIN_FILENO) != 0 && (fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE) == O_RDWR) {
    return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
  }
  return open("/dev/tty", O_RDWR | O_NOCTTY | O_CLOEXEC);
}

}  // namespace

bool Prompt::IsAttended() { return isatty(STDIN_FILENO) != 0 || isatty(STDERR_FILENO) != 0; }

Prompt::~Prompt() {
  if (terminal_ >= 0) close(terminal_);
}

void Prompt::Show(const Ask& ask, const Reply& reply) {
  const std::scoped_lock lock(mutex_);
  if (terminal_ < 0) terminal_ = OpenTerminal();
  if (terminal_ < 0 || ended_) {
    reply.Pass();
    return;
  }
  reply_ = reply;
  grantable_ = ask.grantable;
  // What was typed before the question was shown is no answer to it.
  tcflush(terminal_, TCIFLUSH);
  Write(Cat(Paint(Style::kYellow, "This call needs your approval.", terminal_), "\n\n",
            AskText(ask, terminal_), '\n'));
  AskQuestion();
}

void Prompt::Withdraw(const Ask& ask) {
  const std::scoped_lock lock(mutex_);
  ended_ = true;
  if (!std::exchange(reply_, std::nullopt)) return;
  // Nor should half an answer reach the shell.
  tcflush(terminal_, TCIFLUSH);
  Write(Cat("\nThe ask has ended: ", Printable(DescribeOutcome(ask)), ".\n"));
}

int Prompt::fd() const {
  const std::scoped_lock lock(mutex_);
  return reply_ ? terminal_ : -1;
}

void Prompt::ReadAnswer() {
  const std::scoped_lock lock(mutex_);
  // A byte at a time, so that what follows the answer is left for the command.
  while (reply_ && AwaitReadable({terminal_}, 0) >= 0) {
    char key = 0;
    if (read(terminal_, &key, 1) != 1) {
      Write("\n");
      reply_.reset();  // Nobody is there to answer, so this passes.
    } else if (key == '\n' || key == '\r') {
      TakeAnswer(std::exchange(typed_, ""));
    } else if (key != ' ') {
      typed_ += key >= 'A' && key <= 'Z' ? static_cast<char>(key - 'A' + 'a') : key;
    }
  }
}

void Prompt::TakeAnswer(std::string_view answer) {
  if (!reply_) return;
  if (answer == "y" || answer == "yes") {
    reply_->Allow(by_);
  } else if (grantable_ && (answer == "s" || answer == "session")) {
    reply_->AllowForSession(by_);
  } else if (answer.empty() || answer == "n" || answer == "no") {
    reply_->Reject(by_);
  } else {
    AskQuestion();
    return;
  }
  reply_.reset();
}

void Prompt::AskQuestion() const {
  Write(Paint(Style::kBold,
              grantable_ ? "Allow it once (y), for the session (s), or not (n)? [y/s/N] "
                         : "Allow it once? [y/N] ",
              terminal_));
}

void Prompt::Write(std::string_view text) const {
  // A terminal that takes no output has hung up, which the next read finds.
  static_cast<void>(WriteAll(terminal_, text, StopDescriptor()));
}

}  // namespace paddock::cli
