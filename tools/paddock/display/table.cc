#include "tools/paddock/display/table.h"

#include <algorithm>

#include <paddock/text.h>

namespace paddock::cli {

Cell::Cell(std::string_view raw, Style look) : text(Printable(raw)), style(look) {}

Table::Table(const std::vector<std::string_view>& headings) {
  if (headings.empty()) return;
  std::vector<Cell>& row = rows_.emplace_back();
  for (const std::string_view heading : headings) row.emplace_back(heading, Style::kBold);
}

std::vector<std::size_t> Table::Widths() const {
  std::vector<std::size_t> widths = drained_widths_;
  for (const auto& row : rows_) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], DisplayWidth(row[i].text));
    }
  }
  return widths;
}

std::string Table::Drain() {
  drained_widths_ = Widths();
  std::string text = Render();
  rows_.clear();
  return text;
}

std::string Table::Render(std::string_view indent, int fd) const {
  constexpr std::size_t kGap = 2;
  const std::vector<std::size_t> widths = Widths();
  std::string text;
  for (const auto& row : rows_) {
    text += indent;
    std::size_t padding = 0;  // Owed to the next cell that has text, so no line ends in spaces.
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (!row[i].text.empty()) {
        text.append(std::exchange(padding, 0), ' ').append(Paint(row[i].style, row[i].text, fd));
      }
      padding += widths[i] - DisplayWidth(row[i].text) + kGap;
    }
    text += '\n';
  }
  return text;
}

}  // namespace paddock::cli
