// Holds the file tools, which run in the engine's own process, to the Confinement that the kernel
// holds commands to. In every mode it keeps them from special files and from the log.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include <paddock/confinement.h>

#include "sandbox/src/policy/location.h"
#include "sandbox/src/policy/temporary.h"

namespace paddock {

// Whether the file tools may read the resolved `path`. Goes by the text of the paths alone.
bool FileToolsMayRead(const Confinement& confinement, const fs::path& path);

// What is to be done at a path. Only a write follows a link that the path ends in.
struct PathIntent {
  enum class Kind { kWrite, kCreate, kRemove };

  fs::path path;
  Kind kind = Kind::kWrite;

  LastLink last_link() const { return kind == Kind::kWrite ? LastLink::kFollow : LastLink::kKeep; }
};

// Leave to change some places. While it lives, no other is given for any of them by an engine with
// the same state directory, so a change that starts from a file's content loses no other.
class Permit {
 public:
  // The numbers are indexes into places().
  struct Change {
    std::size_t place = 0;
    std::optional<std::string_view> bytes;  // Absent for a removal.
    std::optional<std::size_t> like;        // The regular file whose mode and owner it gets.
  };

  Permit(Permit&&) noexcept = default;
  Permit& operator=(Permit&&) = delete;
  ~Permit();

  // One for each intent: a regular file, a link that was not to be followed, or nothing yet.
  const std::vector<Location>& places() const { return places_; }

  // Makes all of the changes, each at a place of its own, or none.
  [[nodiscard]] Status Commit(const std::vector<Change>& changes) const;
  // Adds to the regular file at a place, or leaves it as it was.
  [[nodiscard]] Status Append(std::size_t place, std::string_view bytes) const;

 private:
  friend class Fence;
  explicit Permit(Fd lock) : lock_(std::move(lock)) {}

  Fd lock_;
  std::vector<Location> places_;
  std::vector<bool> directory_writable_;
};

// Made for one call. Its errors are kNotReadable (outside the roots, or off limits in every mode),
// kNotFound, kNotText (not a regular file) and kIoError.
class Fence {
 public:
  // Looks at the lists of `confinement` as they are on disk now; fails with kRootChanged. `state`
  // is the resolved state directory.
  [[nodiscard]] static Result<Fence> Create(const Confinement& confinement, fs::path state);

  // Without missing paths, and with the targets of protected and hidden links.
  const Confinement& confinement() const { return confinement_; }
  const View& view() const { return view_; }

  // A regular file, a directory or a kept link that may be read.
  [[nodiscard]] Result<Location> Find(const fs::path& path,
                                      LastLink last_link = LastLink::kFollow) const;

  // The policy is consulted first, so denials do not mean that the change would have worked.
  [[nodiscard]] Result<std::variant<std::vector<Denial>, Permit>> Request(
      const std::vector<PathIntent>& intents) const;

  // Whether the policy lets the resolved `path` be changed.
  bool Writable(const fs::path& path) const;
  // Leave to change the resolved `path` itself, whatever is there: its one place may also be a
  // directory. Fails with kFsSandboxDenied, and with kRootChanged if there is a link on the way.
  [[nodiscard]] Result<Permit> RequestExactly(const fs::path& path) const;

 private:
  Fence() = default;

  static Status KeepRoots(const std::vector<fs::path>& roots, std::vector<fs::path>& kept);
  void KeepBarred(const std::vector<fs::path>& paths, std::vector<fs::path>& kept);
  bool InState(const Location& place) const;
  Status CheckUsable(const Location& place) const;
  Status CheckChangeable(const Location& place, const PathIntent& intent) const;

  Confinement confinement_;
  View view_;
  std::vector<fs::path> pinned_links_;  // They lead to protected or hidden paths.
  fs::path state_;
  std::shared_ptr<const TmpdirName> tmpdir_;  // So that a path which a command printed leads there.
};

// Opens what the fence has found or permitted, if that is a regular file.
[[nodiscard]] Result<Fd> OpenToRead(const Location& place);

}  // namespace paddock
