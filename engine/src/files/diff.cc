#include "engine/src/files/diff.h"

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "engine/src/files/text.h"

namespace paddock {
namespace {

using LineIndex = std::ptrdiff_t;

constexpr LineIndex kContextLines = 3;
constexpr LineIndex kMostAlignedLines = 1'000'000;
constexpr LineIndex kEditsPerRound = 1024;
constexpr LineIndex kAlignmentBudget = 20'000'000;  // In lines compared, and 64 bytes of each.

// A point in both texts, as the number of lines before it.
struct DiffPoint {
  LineIndex before = 0;
  LineIndex after = 0;

  bool operator==(const DiffPoint&) const = default;
};

// The lines between these points differ.
struct DiffRun {
  DiffPoint from;
  DiffPoint to;
};

LineIndex CountLines(std::string_view text) {
  return std::ranges::count(text, '\n') + (text.empty() || text.ends_with('\n') ? 0 : 1);
}

// Myers's greedy search for the fewest edits, in rounds: one that runs out of edits settles on the
// path that got furthest, and the next goes on from there.
class Aligner {
 public:
  Aligner(std::string_view before, std::string_view after) {
    while (!before.empty()) before_.push_back(TakeLine(before));
    while (!after.empty()) after_.push_back(TakeLine(after));
  }

  std::vector<DiffRun> Runs() && {
    const DiffPoint end{std::ssize(before_), std::ssize(after_)};
    while (start_.before < end.before && start_.after < end.after && budget_ > 0) Round(end);
    if (start_ != end) Add({start_, end});
    return std::move(runs_);
  }

 private:
  // Row d holds, for each number i of removals among d edits, the furthest point that they reach.
  struct Reach {
    DiffPoint point{-1, -1};
    bool by_removal = false;
  };

  DiffPoint Slide(DiffPoint at, DiffPoint end) {
    for (; at.before < end.before && at.after < end.after; ++at.before, ++at.after) {
      const std::string_view line = before_[at.before];
      if (line.size() != after_[at.after].size()) break;
      budget_ -= 1 + std::ssize(line) / 64;
      if (budget_ <= 0 || line != after_[at.after]) break;
    }
    return at;
  }

  std::vector<Reach> NextRow(const std::vector<Reach>& last, DiffPoint end) {
    std::vector<Reach> row(last.size() + 1);
    budget_ -= std::ssize(row);
    for (size_t i = 0; i < row.size(); ++i) {
      Reach& reach = row[i];
      if (i < last.size() && last[i].point.after >= 0 && last[i].point.after < end.after) {
        reach.point = {last[i].point.before, last[i].point.after + 1};
      }
      const DiffPoint left = i > 0 ? last[i - 1].point : Reach{}.point;
      if (left.before >= 0 && left.before < end.before && left.before >= reach.point.before) {
        reach = {{left.before + 1, left.after}, true};
      }
      if (reach.point.before >= 0) reach.point = Slide(reach.point, end);
    }
    return row;
  }

  void Round(DiffPoint end) {
    const auto furthest = [](const std::vector<Reach>& row) {
      return std::ranges::max_element(
          row, {}, [](const Reach& reach) { return reach.point.before + reach.point.after; });
    };
    std::vector<std::vector<Reach>> rows(1, {Reach{Slide(start_, end)}});
    while (furthest(rows.back())->point != end && std::ssize(rows) <= kEditsPerRound) {
      rows.push_back(NextRow(rows.back(), end));
    }
    size_t i = furthest(rows.back()) - rows.back().begin();
    start_ = rows.back()[i].point;
    std::vector<DiffRun> edits;
    for (size_t d = rows.size() - 1; d > 0; --d) {
      const LineIndex removed = rows[d][i].by_removal ? 1 : 0;
      i -= removed;
      const DiffPoint from = rows[d - 1][i].point;
      edits.push_back({from, {from.before + removed, from.after + 1 - removed}});
    }
    for (; !edits.empty(); edits.pop_back()) Add(edits.back());
  }

  void Add(DiffRun run) {
    if (!runs_.empty() && runs_.back().to == run.from) {
      runs_.back().to = run.to;
    } else {
      runs_.push_back(run);
    }
  }

  std::vector<std::string_view> before_;
  std::vector<std::string_view> after_;
  DiffPoint start_;
  LineIndex budget_ = kAlignmentBudget;
  std::vector<DiffRun> runs_;
};

std::vector<DiffRun> DifferingRuns(std::string_view before, std::string_view after) {
  // The whole lines that both start and end with need no search.
  const size_t same = std::ranges::mismatch(before, after).in1 - before.begin();
  const size_t head = before.substr(0, same).rfind('\n') + 1;
  const LineIndex skipped = CountLines(before.substr(0, head));
  before.remove_prefix(head);
  after.remove_prefix(head);
  const auto differs = std::mismatch(before.rbegin(), before.rend(), after.rbegin(), after.rend());
  const size_t newline = before.find('\n', differs.first.base() - before.begin());
  const size_t tail = newline == std::string_view::npos ? 0 : before.size() - newline - 1;
  before.remove_suffix(tail);
  after.remove_suffix(tail);

  const DiffPoint end{CountLines(before), CountLines(after)};
  std::vector<DiffRun> runs = {{{}, end}};
  if (std::max(end.before, end.after) <= kMostAlignedLines) runs = Aligner(before, after).Runs();
  for (DiffRun& run : runs) {
    for (DiffPoint* point : {&run.from, &run.to}) {
      *point = {point->before + skipped, point->after + skipped};
    }
  }
  return runs;
}

// One of the two texts, gone through once.
struct DiffSide {
  std::string_view rest;
  LineIndex line = 0;

  void SkipTo(LineIndex end) {
    for (; line < end; ++line) TakeLine(rest);
  }
  void PrintTo(LineIndex end, char mark, std::string& out) {
    for (; line < end; ++line) {
      out += mark;
      out += TakeLine(rest);
      if (!out.ends_with('\n')) out += "\n\\ No newline at end of file\n";
    }
  }
};

std::string HunkRange(LineIndex from, LineIndex to) {
  return to - from == 1 ? Cat(to) : Cat(to == from ? from : from + 1, ",", to - from);
}

}  // namespace

std::string DiffHunks(std::string_view before, std::string_view after) {
  if (before == after) return {};
  const std::vector<DiffRun> runs = DifferingRuns(before, after);
  const LineIndex total = CountLines(before);
  DiffSide removed{before};
  DiffSide added{after};
  std::string out;
  for (auto first = runs.begin(); first != runs.end();) {
    auto last = std::adjacent_find(first, runs.end(), [](const DiffRun& a, const DiffRun& b) {
      return b.from.before - a.to.before > 2 * kContextLines;
    });
    if (last == runs.end()) --last;
    const LineIndex lead = std::min(kContextLines, first->from.before);
    const LineIndex trail = std::min(kContextLines, total - last->to.before);
    out += Cat("@@ -", HunkRange(first->from.before - lead, last->to.before + trail), " +",
               HunkRange(first->from.after - lead, last->to.after + trail), " @@\n");
    removed.SkipTo(first->from.before - lead);
    for (const DiffRun& run : std::span(first, last + 1)) {
      removed.PrintTo(run.from.before, ' ', out);
      removed.PrintTo(run.to.before, '-', out);
      added.SkipTo(run.from.after);
      added.PrintTo(run.to.after, '+', out);
    }
    removed.PrintTo(last->to.before + trail, ' ', out);
    first = last + 1;
  }
  return out;
}

}  // namespace paddock
