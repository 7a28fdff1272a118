// The audit's values as a person reads them: whole lines, with foreign text made printable.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <paddock/audit.h>

#include "tools/paddock/display/table.h"

namespace paddock::cli {

std::string VerdictText(const Verdict& verdict);

// On stderr, so that an answer from the wrong place is not taken for a clean record.
void WarnIfLogIsEmpty(const Audit& audit);

// The calls that one search finds.
class CallsTable {
 public:
  explicit CallsTable(const CallFilter& filter);

  void Add(const CallRecord& call);
  std::string Render() const;

 private:
  const CallFilter& filter_;
  Table table_;
  std::int64_t rows_ = 0;
  std::string last_;  // As --after takes it.
  bool any_uncertain_ = false;
  std::map<Would, std::int64_t> predictions_;
};

std::string DeletedText(const std::vector<std::string>& sessions);

}  // namespace paddock::cli
