#include "sandbox/src/network/credentials/trust_files.h"

#include <fcntl.h>

#include "events/src/base/crypto.h"
#include "events/src/base/fail.h"
#include "events/src/base/fd.h"
#include "events/src/base/io.h"

namespace paddock {

Result<std::shared_ptr<const TrustFiles>> TrustFiles::Write(const fs::path& scratch,
                                                            std::string_view bundle,
                                                            Environment& environment) {
  if (scratch.empty())
    return Fail(Code::kSandboxUnavailable, "a command with credentials needs a scratch directory");
  const std::string stem = scratch / (".paddock-trust-" + RandomHex(8));
  auto files = std::make_shared<TrustFiles>();
  TRY(files->Add(stem + ".pem", bundle));
  TRY(files->Add(stem + ".wgetrc", Cat("ca_certificate = ", stem, ".pem\n")));
  TrustOnly(environment, stem + ".pem", stem + ".wgetrc");
  return files;
}

TrustFiles::~TrustFiles() {
  for (const fs::path& path : paths_) ::unlink(path.c_str());
}

// Commands write to this directory, so nothing that is there already may be opened.
Status TrustFiles::Add(const fs::path& path, std::string_view content) {
  const Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400));
  if (file) paths_.push_back(path);
  if (file && WriteAll(file.get(), content)) return {};
  return FailErrno(Code::kSandboxUnavailable, "cannot write the certificates for credentials");
}

}  // namespace paddock
