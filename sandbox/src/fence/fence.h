// Holds the file tools, which run in the engine's own process, to the Confinement that the kernel
// holds commands to. In every mode it keeps them from special files and from the log.
#pragma once

#include <variant>
#include <vector>

#include <paddock/confinement.h>

#include "sandbox/src/policy/location.h"

namespace paddock {

// Whether the file tools may read the resolved `path`. Goes by the text of the paths alone.
bool FileToolsMayRead(const Confinement& confinement, const fs::path& path);

// Leave to change one place. While it lives, no other is given for that path by any engine with the
// same state directory, so a change that starts from the file's content loses no other.
class Permit {
 public:
  Permit(Permit&&) noexcept = default;
  Permit& operator=(Permit&&) = delete;
  ~Permit();

  // A regular file or none; for a removal, a regular file or a link.
  const Location& place() const { return place_; }

  // Gives the file this content, making it and its parents if need be. A failure changes nothing.
  [[nodiscard]] Status Write(std::string_view bytes) const;
  [[nodiscard]] Status Remove() const;

 private:
  friend class Fence;
  Permit(Location place, Fd lock, bool directory_writable)
      : place_(std::move(place)), lock_(std::move(lock)), directory_writable_(directory_writable) {}

  Location place_;
  Fd lock_;
  bool directory_writable_;
};

// Made for one call. Its errors are kNotReadable (outside the roots, or off limits in every mode),
// kNotFound, kNotText (not a regular file) and kIoError.
class Fence {
 public:
  enum class Intent { kWrite, kRemove };

  // Looks at the lists of `confinement` as they are on disk now; fails with kRootChanged. `state`
  // is the resolved state directory.
  [[nodiscard]] static Result<Fence> Create(const Confinement& confinement, fs::path state);

  // Without missing paths, and with the targets of protected and hidden links.
  const Confinement& confinement() const { return confinement_; }

  // A regular file, a directory or a kept link that may be read.
  [[nodiscard]] Result<Location> Find(const fs::path& path,
                                      LastLink last_link = LastLink::kFollow) const;

  // The policy is consulted first, so a Denial does not mean that the change would have worked.
  [[nodiscard]] Result<std::variant<Denial, Permit>> Request(const fs::path& path,
                                                             Intent intent) const;

 private:
  Fence() = default;

  static Status KeepRoots(const std::vector<fs::path>& roots, std::vector<fs::path>& kept);
  void KeepBarred(const std::vector<fs::path>& paths, std::vector<fs::path>& kept);
  bool Writable(const fs::path& path) const;
  bool InState(const Location& place) const;
  Status CheckUsable(const Location& place) const;

  Confinement confinement_;
  std::vector<fs::path> pinned_links_;  // They lead to protected or hidden paths.
  fs::path state_;
};

// Opens what the fence has found or permitted, if that is a regular file.
[[nodiscard]] Result<Fd> OpenToRead(const Location& place);

}  // namespace paddock
