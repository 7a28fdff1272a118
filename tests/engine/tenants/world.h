// Two customers on one engine.
#pragma once

#include "tests/engine/world.h"

namespace paddock {

class TenantWorld : public EngineWorld {
 protected:
  // An isolated tenant with a workspace of its own.
  Session Tenant(const std::string& name, SessionOptions options = {}) {
    options.id = name;
    options.workspace = root.Make("tenants/" + name);
    options.isolated = true;
    return Must(engine().CreateSession(options));
  }

  Result<Session> ChildOf(const Session& parent, SessionOptions options = {}) {
    options.parent = parent.id();
    return engine().CreateSession(options);
  }

  static std::string Output(const Session& session, const std::string& command) {
    return Call(session, Bash(command)).stdout_text;
  }

  static CallResult Read(const Session& session, const fs::path& path) {
    return Call(session, ToolCall("read_file", {{"path", path}}));
  }
};

class TenantsOnEachBackend : public TenantWorld, public testing::WithParamInterface<Backend> {
 protected:
  void SetUp() override { config = Cat("sandbox.backends = ['", GetParam(), "']\n"); }
  static bool under_bwrap() { return GetParam() == Backend::kBwrap; }
};

}  // namespace paddock
