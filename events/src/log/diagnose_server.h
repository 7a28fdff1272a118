// What `doctor` says of the server that holds a log.
#pragma once

#include <string>
#include <vector>

#include <paddock/diagnostics.h>

namespace paddock {

struct ServerDiagnosis {
  std::vector<Check> checks;
  bool usable = false;  // An engine could write with this URL. The other checks only warn.
};

// Contacts only `url`, and changes nothing.
ServerDiagnosis DiagnoseServer(const std::string& url);

}  // namespace paddock
