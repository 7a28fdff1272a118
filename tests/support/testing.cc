#include "tests/support/testing.h"

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "events/src/base/io.h"

namespace paddock {

TempDir::TempDir() {
  // PADDOCK_TEST_DIR is for machines, and sandboxes, where /var/tmp cannot be written.
  const char* parent = std::getenv("PADDOCK_TEST_DIR");
  std::string name = Cat(parent != nullptr ? parent : "/var/tmp", "/paddock-test-XXXXXX");
  if (::mkdtemp(name.data()) == nullptr) throw std::runtime_error(Cat("cannot create ", name));
  path_ = fs::canonical(name);
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TempDir::Make(const fs::path& name) const {
  fs::create_directories(path_ / name);
  return path_ / name;
}

void Put(const fs::path& path, std::string_view bytes) {
  fs::create_directories(path.parent_path());
  if (!(std::ofstream(path, std::ios::binary) << bytes << std::flush)) {
    throw std::runtime_error(Cat("cannot write ", path));
  }
}

std::string Get(const fs::path& path) { return Must(ReadFile(path, std::string().max_size())); }

bool Eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

}  // namespace paddock
