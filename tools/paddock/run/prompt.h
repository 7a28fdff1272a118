#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include <paddock/call.h>

namespace paddock::cli {

// Puts one call's ask to the person at the terminal. Thread-safe.
class Prompt {
 public:
  // Whether a person is likely to be watching: stdin or stderr is a terminal.
  static bool IsAttended();

  // `by` is logged with the answer.
  explicit Prompt(std::string by) : by_(std::move(by)) {}
  Prompt(const Prompt&) = delete;
  Prompt& operator=(const Prompt&) = delete;
  ~Prompt();

  // Shows the ask and the question. Passes if there is no terminal.
  void Show(const Ask& ask, const Reply& reply);

  // Takes the question back, if it is still open, because `ask` has ended some other way.
  void Withdraw(const Ask& ask);

  // The terminal while the question is open, else -1. Call ReadAnswer when it is readable.
  int fd() const;
  void ReadAnswer();

 private:
  void Write(std::string_view text) const;
  void AskQuestion() const;
  void TakeAnswer(std::string_view answer);

  const std::string by_;
  mutable std::mutex mutex_;
  int terminal_ = -1;
  std::optional<Reply> reply_;  // While the question is open.
  bool grantable_ = false;
  bool ended_ = false;
  std::string typed_;
};

}  // namespace paddock::cli
