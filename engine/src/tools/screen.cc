#include "engine/src/tools/screen.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <utility>

namespace paddock {
namespace {

constexpr char kEscapeByte = '\x1b';
constexpr size_t kLongestParameters = 32;
// A string, such as a window's title, that nothing ends must not swallow all that follows.
constexpr size_t kLongestControlString = 4096;
// These bound the work for one sequence.
constexpr size_t kMostLinesMoved = 200;
constexpr size_t kMostColumnsMoved = 256;

// With NUL, the bytes that are not printed.
constexpr const char* kControls =
    "\x01\x02\x03\x04\x05\x06\x07\x08\x0b\x0c\x0d\x0e\x0f\x10\x11\x12\x13\x14\x15\x16\x17\x18\x19"
    "\x1a\x1b\x1c\x1d\x1e\x1f\x7f";

bool StartsCharacter(char c) { return (static_cast<unsigned char>(c) & 0xc0U) != 0x80; }

size_t ColumnsOf(std::string_view text) { return std::ranges::count_if(text, StartsCharacter); }

// The bytes of the first `columns` characters.
size_t BytesOfColumns(std::string_view text, size_t columns) {
  size_t bytes = 0;
  for (; bytes < text.size(); ++bytes) {
    if (StartsCharacter(text[bytes]) && columns-- == 0) break;
  }
  return bytes;
}

}  // namespace

std::string Screen::TakeSettled() {
  if (floor_ < kWindowBytes) return {};  // Each taking moves the window, so few are made.
  std::string settled = text_.substr(0, floor_);
  text_.erase(0, floor_);
  at_ -= std::exchange(floor_, 0);
  return settled;
}

std::string Screen::TakeAll() {
  floor_ = at_ = beyond_ = 0;
  torn_ = astray_ = false;
  return std::exchange(text_, {});
}

// Reading the output. The grammar is ECMA-48's.

void Screen::Write(const std::string& text) {
  const char* const end = text.c_str() + text.size();
  for (const char* next = text.c_str(); next != end;) {
    const char c = *next;
    if (state_ != State::kText) {
      // What cannot be part of a sequence ends it, and is read again as text.
      if (state_ == State::kString ? c != '\n' && c != kEscapeByte : c >= ' ' && c <= '~') {
        Escaped(*next++);
      } else {
        state_ = State::kText;
      }
    } else if (c == '\0') {
      ++next;
    } else if (const size_t printed = std::strcspn(next, kControls); printed > 0) {
      Print({next, printed});
      next += printed;
    } else {
      Control(*next++);
    }
  }
}

void Screen::Control(char c) {
  if (c == kEscapeByte) state_ = State::kEscape;
  if (c == '\r' && !astray_) MoveTo(LineStart(at_), 0);
  if (c == '\b') MoveLeft(1);
}

void Screen::Escaped(char c) {
  const State state = std::exchange(state_, State::kText);
  if (state == State::kString) {
    if (c != '\a' && ++string_bytes_ < kLongestControlString) state_ = state;
  } else if (state == State::kSequence) {
    if (c >= '@') return Perform(c);
    if (parameters_.size() < kLongestParameters) parameters_ += c;
    state_ = state;
  } else if (c < '0') {
    state_ = State::kIntermediate;
  } else if (state == State::kEscape && c == '[') {
    parameters_.clear();
    state_ = State::kSequence;
  } else if (state == State::kEscape && std::string_view("]PX^_").find(c) != std::string::npos) {
    string_bytes_ = 0;
    state_ = State::kString;
  } else if (state == State::kEscape && c == 'M') {
    MoveUp(1, Column());
  }
}

void Screen::Perform(char final) {
  if (parameters_.find_first_not_of("0123456789;") != std::string::npos) return;  // A private one.
  size_t number = 0;
  std::from_chars(parameters_.data(), parameters_.data() + parameters_.size(), number);
  const size_t count = std::clamp<size_t>(number, 1, kMostColumnsMoved);
  switch (final) {
    case 'A':
      return MoveUp(count, Column());
    case 'B':
      return MoveDown(count, Column());
    case 'C':
      return MoveRight(count);
    case 'D':
      return MoveLeft(count);
    case 'E':
      return MoveDown(count, 0);
    case 'F':
      return MoveUp(count, 0);
    case 'G':
      return MoveTo(LineStart(at_), count - 1);
    case 'K':
      return EraseInLine(number);
    case 'H':
    case 'f':
      // Where a row lies is not known, and what a cleared screen held stays, as in its scrollback.
      at_ = text_.size();
      beyond_ = 0;
      astray_ = false;
      if (at_ > LineStart(at_)) NewLine();
      return;
    case 'J':
      if (number == 0) EraseBelow();
      return;
    default:
      return;
  }
}

// Drawing.

void Screen::Print(std::string_view text) {
  while (!text.empty()) {
    if (at_ == text_.size() && beyond_ == 0 && !astray_) return Extend(text);
    const size_t length = std::min(text.find('\n'), text.size());
    if (length == 0) {
      NewLine();
    } else {
      Overwrite(text.substr(0, length));
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
}

// `text` has no line break.
void Screen::Overwrite(std::string_view text) {
  if (astray_) NewLine();
  if (beyond_ > 0) Extend(std::string(std::exchange(beyond_, 0), ' '));
  const std::string_view rest = std::string_view(text_).substr(at_, LineEnd(at_) - at_);
  const size_t replaced = BytesOfColumns(rest, ColumnsOf(text));
  const size_t replacing = BytesOfColumns(text, ColumnsOf(rest.substr(0, replaced)));
  text_.replace(at_, replaced, text.substr(0, replacing));
  at_ += replacing;
  if (replacing < text.size()) Extend(text.substr(replacing));
}

// At the end of a line. Only this makes the text longer in characters, and so moves the window.
void Screen::Extend(std::string_view text) {
  text_.insert(at_, text);
  at_ += text.size();
  size_t floor = std::min(at_, text_.size() - std::min(text_.size(), kWindowBytes));
  while (floor < at_ && !StartsCharacter(text_[floor])) ++floor;
  if (floor <= floor_) return;
  floor_ = floor;
  torn_ = text_[floor - 1] != '\n';
}

void Screen::NewLine() {
  at_ = LineEnd(at_);
  beyond_ = 0;
  astray_ = false;
  if (at_ == text_.size()) return Extend("\n");
  ++at_;
}

void Screen::EraseInLine(size_t mode) {
  if (astray_ || mode > 2) return;
  const size_t start = LineStart(at_);
  const size_t end = LineEnd(at_);
  if (mode == 0) {
    text_.erase(at_, end - at_);
    return;
  }
  const size_t column = Column();
  const std::string_view line = std::string_view(text_).substr(start, end - start);
  const size_t erased = mode == 1 ? BytesOfColumns(line, column + 1) : line.size();
  text_.replace(start, erased, erased == line.size() ? 0 : column + 1, ' ');
  at_ = start;
  MoveTo(start, column);
}

void Screen::EraseBelow() {
  if (!astray_) text_.resize(at_);
}

// The cursor.

size_t Screen::LineStart(size_t at) const {
  const auto* const newline =
      static_cast<const char*>(::memrchr(&text_[floor_], '\n', at - floor_));
  return newline == nullptr ? floor_ : newline + 1 - text_.data();
}

size_t Screen::LineEnd(size_t at) const { return std::min(text_.find('\n', at), text_.size()); }

size_t Screen::Column() const {
  const size_t start = LineStart(at_);
  if (at_ - start > 4 * kMostColumnsMoved) return kMostColumnsMoved;
  const size_t column = ColumnsOf(std::string_view(text_).substr(start, at_ - start)) + beyond_;
  return std::min(column, kMostColumnsMoved);
}

void Screen::MoveLeft(size_t columns) {
  const size_t blank = std::min(columns, beyond_);
  beyond_ -= blank;
  for (columns -= blank; columns > 0 && !astray_;) {
    if (at_ == floor_ && torn_) return MoveTo(floor_, 0);
    if (at_ == floor_ || text_[at_ - 1] == '\n') return;
    if (StartsCharacter(text_[--at_])) --columns;
  }
}

void Screen::MoveRight(size_t columns) {
  const size_t column = Column() + columns;
  if (column <= kMostColumnsMoved) MoveTo(LineStart(at_), column);
}

void Screen::MoveTo(size_t line_start, size_t column) {
  const size_t end = LineEnd(line_start);
  astray_ = torn_ && line_start == floor_;
  if (astray_) {
    at_ = end;
    beyond_ = 0;
    return;
  }
  const std::string_view line = std::string_view(text_).substr(line_start, end - line_start);
  at_ = line_start + BytesOfColumns(line, column);
  const size_t reach = std::min(column, kColumns);
  beyond_ = at_ == end ? reach - std::min(reach, ColumnsOf(line)) : 0;
}

void Screen::MoveUp(size_t lines, size_t column) {
  size_t start = LineStart(at_);
  for (lines = std::min(lines, kMostLinesMoved); lines > 0 && start > floor_; --lines) {
    const size_t above = LineStart(start - 1);
    if (torn_ && above == floor_) break;
    start = above;
  }
  MoveTo(start, column);
}

void Screen::MoveDown(size_t lines, size_t column) {
  size_t start = LineStart(at_);
  for (lines = std::min(lines, kMostLinesMoved); lines > 0; --lines) {
    const size_t end = LineEnd(start);
    if (end == text_.size()) break;
    start = end + 1;
  }
  MoveTo(start, column);
}

}  // namespace paddock
