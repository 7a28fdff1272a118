#include "tests/sandbox/network/fixture.h"

#include "events/src/base/io.h"
#include "sandbox/src/network/namespace.h"
#include "sandbox/src/spawn/spawn.h"
#include "tests/sandbox/isolation.h"

namespace paddock {
namespace {

template <typename T>
void SkipUnless(const Result<T>& available) {
  if (available) return;
  ASSERT_EQ(std::getenv("CI"), nullptr) << available.error().message;
  GTEST_SKIP() << available.error().message;
}

}  // namespace

void RequireNamespaces() { SkipUnless(NetNamespace::Make()); }

bool CanOpenTun() { return ::access("/dev/net/tun", R_OK | W_OK) == 0; }

std::string Unconfined(const std::string& script, const std::vector<std::string>& arguments) {
  FdPair output = Must(MakePipe());
  SpawnRequest request{.argv = {"/bin/sh", "-ec", script, "sh"},
                       .environment = {"PATH=/usr/sbin:/usr/bin:/sbin:/bin"},
                       .descriptors = {-1, output.theirs.get(), output.theirs.get()}};
  request.argv.insert(request.argv.end(), arguments.begin(), arguments.end());
  Child child = Must(Spawn(request));
  output.theirs.Reset();
  const std::string text = Must(ReadAll(output.ours.get(), 1 << 20));
  return child.Wait() == 0 ? text : "failed: " + text;
}

void NetworkFixture::SetUp() {
  SkipUnless(sandbox.Run({.argv = {"true"}}, Under(Network::kAllowlist)));
}

Confinement NetworkFixture::Under(Network network, std::vector<std::string> hosts,
                                  const fs::path& session) const {
  const fs::path scratch = root.Make(session);
  return MaybeIsolated({.mode = Mode::kWorkspaceWrite,
                        .network = network,
                        .workspace = workspace,
                        .scratch = scratch,
                        .writable = {workspace, scratch},
                        .hosts = std::move(hosts)},
                       root.path());
}

Execution NetworkFixture::Bash(const Confinement& confinement, const std::string& script) const {
  return Must(sandbox.Run({.argv = {"bash", "-c", script}, .timeout = std::chrono::minutes(1)},
                          confinement));
}

Process NetworkFixture::Job(const Confinement& confinement, const std::string& script) const {
  Process job = sandbox.Start({.argv = {"bash", "-c", script}}, confinement,
                              {.on_end = [](const Result<Execution>& end) { EXPECT_TRUE(end); }});
  job.Release();
  return job;
}

std::string NetworkFixture::AwaitLine(const fs::path& name) const {
  std::string text;
  EXPECT_TRUE(Eventually([&] {
    text = ReadFile(workspace / name, 4096).value_or("");
    return text.ends_with('\n');
  })) << name;
  return std::string(Trim(text));
}

}  // namespace paddock
