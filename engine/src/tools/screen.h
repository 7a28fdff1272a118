#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace paddock {

// Turns a program's output into the text that a terminal would leave of it. Carriage returns,
// backspaces, relative cursor movements and erasures are applied, and all other control characters
// and escape sequences are dropped. A line never wraps, and a character is one column wide.
//
// The result does not depend on how the output is divided among writes. Time is linear in the
// output, and memory is constant so long as the settled text is taken after each write.
class Screen {
 public:
  // How far back from the end of the text the cursor can go.
  static constexpr std::size_t kWindowBytes = 16384;
  // How far right it can go beyond the end of a line, which it fills with spaces.
  static constexpr std::size_t kColumns = 200;

  // `text` is valid UTF-8.
  void Write(const std::string& text);

  // Removes and returns text that nothing can change any more.
  std::string TakeSettled();
  // Removes and returns all the text. What follows is drawn as on an empty screen.
  std::string TakeAll();
  // What TakeAll would return.
  std::string_view text() const { return text_; }

 private:
  enum class State { kText, kEscape, kIntermediate, kSequence, kString };

  // Reading the output.
  void Control(char c);
  void Escaped(char c);
  void Perform(char final);

  // Drawing.
  void Print(std::string_view text);
  void Overwrite(std::string_view text);
  void Extend(std::string_view text);
  void NewLine();
  void EraseInLine(std::size_t mode);
  void EraseBelow();

  // The cursor.
  std::size_t LineStart(std::size_t at) const;
  std::size_t LineEnd(std::size_t at) const;
  std::size_t Column() const;
  void MoveTo(std::size_t line_start, std::size_t column);
  void MoveLeft(std::size_t columns);
  void MoveRight(std::size_t columns);
  void MoveUp(std::size_t lines, std::size_t column);
  void MoveDown(std::size_t lines, std::size_t column);

  State state_ = State::kText;
  std::string parameters_;
  std::size_t string_bytes_ = 0;

  std::string text_;
  std::size_t floor_ = 0;   // What lies before this in `text_` is settled.
  bool torn_ = false;       // The floor is in the middle of a line.
  std::size_t at_ = 0;      // The cursor, in `text_`.
  std::size_t beyond_ = 0;  // How many columns it is beyond the end of its line.
  bool astray_ = false;     // It has gone back within a line whose start is settled.
};

}  // namespace paddock
