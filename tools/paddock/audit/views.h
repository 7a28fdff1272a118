// The audit's values as a person reads them: whole lines, with foreign text made printable.
#pragma once

#include <string>
#include <vector>

#include <paddock/audit.h>

#include "tools/paddock/display/table.h"

namespace paddock::cli {

std::string VerdictText(const Verdict& verdict);

Table CallsTable();
std::vector<Cell> CallCells(const CallRecord& call);

std::string DeletedText(const std::vector<std::string>& sessions);

}  // namespace paddock::cli
