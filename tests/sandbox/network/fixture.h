// Commands with a network, run through the public Sandbox.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <paddock/sandbox.h>

#include "tests/sandbox/network/peers.h"

namespace paddock {

// Skips the test where no network namespace can be made, or fails it if CI is set.
void RequireNamespaces();

bool CanOpenTun();

// Runs a shell script outside any sandbox. Gives its output, after "failed: " if it failed.
std::string Unconfined(const std::string& script, const std::vector<std::string>& arguments = {});

// A Sandbox with one backend, and a session of it.
class NetworkFixture : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override;

  Confinement Under(Network network, std::vector<std::string> hosts = {},
                    const fs::path& session = "first") const;
  Execution Bash(const Confinement& confinement, const std::string& script) const;
  // Lasts until the result is dropped.
  Process Job(const Confinement& confinement, const std::string& script) const;
  // Waits for a job to write a line to this file of the workspace, and gives it.
  std::string AwaitLine(const fs::path& name) const;

  TempDir root;
  fs::path workspace = root.Make("workspace");
  Sandbox sandbox = Must(Sandbox::Create({.backends = {GetParam()}}));
};

#define INSTANTIATE_FOR_EACH_BACKEND(suite)                                                       \
  INSTANTIATE_TEST_SUITE_P(Backends, suite, testing::Values(Backend::kBwrap, Backend::kLandlock), \
                           testing::PrintToStringParamName())

}  // namespace paddock
