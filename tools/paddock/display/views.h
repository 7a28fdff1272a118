// The engine's values as a person reads them: whole lines, with foreign text made printable.
#pragma once

#include <string>
#include <vector>

#include <paddock/engine.h>

namespace paddock::cli {

std::string SessionText(const SessionInfo& session);
std::string SessionsText(const std::vector<SessionInfo>& sessions);

// Everything that an approver needs to see, never shortened. It is painted for `fd`.
std::string AskText(const Ask& ask, int fd);
std::string AsksText(const std::vector<Ask>& asks);

// "create /srv/app/a", on one line without its end, and not yet printable.
std::string Describe(const Denial& denial);

}  // namespace paddock::cli
