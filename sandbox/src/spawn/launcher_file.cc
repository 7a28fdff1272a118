#include "sandbox/src/spawn/launcher_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdlib>

#include "events/src/base/fail.h"
#include "events/src/base/io.h"
#include "sandbox/src/spawn/spawn.h"

namespace paddock {

namespace embedded {
std::string_view LauncherImage();
}

namespace {

// Only /proc leads to such a file, and only for those who may trace a process that holds it.
Result<Fd> NamelessProgram(const char* directory, std::string_view bytes) {
  // With O_EXCL it can never be linked.
  const Fd draft(::open(directory, O_TMPFILE | O_EXCL | O_WRONLY | O_CLOEXEC, 0));
  if (!draft || !WriteAll(draft.get(), bytes) || ::fchmod(draft.get(), 0500) != 0) {
    return FailErrno(Code::kSandboxUnavailable, directory);
  }
  const std::string path = Cat("/proc/self/fd/", draft.get());
  Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return FailErrno(Code::kSandboxUnavailable, directory);
  if (::faccessat(AT_FDCWD, path.c_str(), X_OK, AT_EACCESS) != 0) {
    return Fail(Code::kSandboxUnavailable, directory, ": mounted noexec");
  }
  return file;
}

}  // namespace

Result<Fd> MakeLauncherFile() {
  const std::string_view image = embedded::LauncherImage();
  Result<Fd> memory = MemoryFile("paddock-launcher", Sealed::kProgram);
  if (memory || memory.error().code != Code::kSandboxUnavailable) {
    const Status sealed = memory ? Seal(*memory, image) : tl::unexpected(memory.error());
    if (!sealed) return Fail(Code::kSandboxUnavailable, sealed.error().message);
    return memory;
  }
  std::vector<std::string> failures;
  for (const char* directory :
       std::to_array<const char*>({::secure_getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"})) {
    if (directory == nullptr || *directory == '\0') continue;
    Result<Fd> file = NamelessProgram(directory, image);
    if (file) return file;
    failures.push_back(file.error().message);
  }
  return Fail(Code::kSandboxUnavailable,
              "the launcher can be run neither from memory, as under vm.memfd_noexec=2, nor from a "
              "temporary directory (",
              Join(failures),
              "); set TMPDIR to a writable directory that is not mounted noexec, or "
              "vm.memfd_noexec to 1");
}

}  // namespace paddock
