#pragma once

#include <functional>
#include <map>
#include <random>
#include <string>

namespace paddock {

// SQLite's default VFS for as long as it lives, so there can be only one. It passes everything on
// to the real one, and keeps track of which writes have been synced. It must outlive every engine,
// and be made before the log is.
class FaultyDisk {
 public:
  enum class Access { kWrite, kSync, kSynced };
  // Told of each access, one at a time. Any code but SQLITE_OK makes the access fail with it.
  using Fault = std::function<int(Access)>;
  using Files = std::map<std::string, std::string>;

  FaultyDisk();
  FaultyDisk(const FaultyDisk&) = delete;
  FaultyDisk& operator=(const FaultyDisk&) = delete;
  ~FaultyDisk();

  static void Inject(Fault fault);
  static void Mend() { Inject(nullptr); }

  // What a power cut would leave now: all that was synced, and a random part of the rest.
  static Files AfterPowerCut(std::mt19937& random);
};

}  // namespace paddock
