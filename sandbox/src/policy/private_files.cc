#include "sandbox/src/policy/private_files.h"

#include <chrono>
#include <mutex>

namespace paddock {

std::vector<fs::path> FindPrivateFiles(const fs::path& directory) {
  std::vector<fs::path> found;
  std::error_code error;
  for (fs::directory_iterator entry(directory, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code gone;
    if (entry->is_symlink(gone)) continue;
    const fs::file_status status = entry->symlink_status(gone);
    if (gone) continue;
    const fs::perms needed = is_directory(status) ? fs::perms::others_read | fs::perms::others_exec
                                                  : fs::perms::others_read;
    if ((status.permissions() & needed) != needed) {
      found.push_back(entry->path());
    } else if (is_directory(status)) {
      std::ranges::move(FindPrivateFiles(entry->path()), std::back_inserter(found));
    }
  }
  if (error) return {directory};  // What could not be looked at may be private.
  std::ranges::sort(found);
  return found;
}

std::vector<fs::path> PrivateSettings(const Confinement& confinement) {
  constexpr std::chrono::seconds kLife{5};
  const auto in_etc = [](const fs::path& path) { return IsWithin(path, "/etc"); };
  if (!confinement.isolated || !confinement.image.empty() ||
      std::ranges::none_of(confinement.system, in_etc)) {
    return {};
  }
  static std::mutex mutex;
  static std::chrono::steady_clock::time_point expiry;
  static std::vector<fs::path> known;
  const std::scoped_lock lock(mutex);
  if (const auto now = std::chrono::steady_clock::now(); now >= expiry) {
    known = FindPrivateFiles("/etc");
    expiry = now + kLife;
  }
  std::vector<fs::path> hidden = known;
  std::erase_if(hidden, [&](const fs::path& path) {  // A root of its own was given on purpose.
    return IsWithinAny(path, confinement.readable) || IsWithinAny(path, confinement.writable);
  });
  return hidden;
}

}  // namespace paddock
