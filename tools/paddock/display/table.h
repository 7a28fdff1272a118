#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tools/paddock/display/console.h"

namespace paddock::cli {

struct Cell {
  // NOLINTBEGIN(google-explicit-constructor): a row reads best as a list of its texts.
  Cell(std::string_view raw, Style look = Style::kPlain);
  Cell(const std::string& raw) : Cell(std::string_view(raw)) {}
  Cell(const char* raw) : Cell(std::string_view(raw)) {}
  // NOLINTEND(google-explicit-constructor)

  std::string text;  // Printable.
  Style style;
};

// Rows in aligned columns. Every cell is made printable.
class Table {
 public:
  // With no headings it suits a list of names and values.
  explicit Table(const std::vector<std::string_view>& headings = {});

  void Add(std::vector<Cell> row) { rows_.push_back(std::move(row)); }

  // Whole lines, each beginning with `indent`, painted for `fd`.
  std::string Render(std::string_view indent = "", int fd = 1) const;
  // The same for a table that comes in parts: it drops those rows, and its columns never narrow.
  std::string Drain();

 private:
  std::vector<std::size_t> Widths() const;

  std::vector<std::vector<Cell>> rows_;
  std::vector<std::size_t> drained_widths_;
};

}  // namespace paddock::cli
