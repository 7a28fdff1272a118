// The engine's values as a person reads them: whole lines, with foreign text made printable.
#pragma once

#include <string>
#include <vector>

#include <paddock/engine.h>

#include "tools/paddock/display/table.h"

namespace paddock::cli {

std::string SessionText(const SessionInfo& session);
// Lines to follow that.
std::string CredentialLines(const std::vector<CredentialBinding>& bindings);
// A table of sessions with only its headings, and a row of it.
Table SessionsTable();
std::vector<Cell> SessionCells(const SessionInfo& session);

// Everything that an approver needs to see, never shortened. It is painted for `fd`.
std::string AskText(const Ask& ask, int fd);
std::string AsksText(const std::vector<Ask>& asks);
// One line for an ask that has begun to wait, or has ended.
std::string AskNewsText(const Ask& ask);

// `schemas` is a JSON array in SchemaFormat::kMcp.
std::string ToolsText(std::string_view schemas);

// These give a phrase, which is not yet printable.
std::string Describe(const Denial& denial);   // "create /srv/app/a"
std::string Describe(const Grant& grant);     // "write /srv/cache"
std::string DescribeOutcome(const Ask& ask);  // "allowed-once by ops", or "waiting"

}  // namespace paddock::cli
