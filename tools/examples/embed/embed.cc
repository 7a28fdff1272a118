// A host in miniature. A "model" is denied a write, asks for a wider retry, and a "person" on
// another thread allows it, once. Exits with 0 if each step went as described.

#include <stdlib.h>

#include <filesystem>
#include <iostream>
#include <stdexcept>
#include <string>
#include <system_error>
#include <thread>
#include <utility>

#include <paddock/engine.h>
#include <paddock/text.h>

namespace {

namespace fs = std::filesystem;

class TemporaryDirectory {
 public:
  TemporaryDirectory() {
    std::string name = fs::temp_directory_path() / "paddock-embed-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
    path_ = name;
  }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

template <typename T>
T Value(paddock::Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return *std::move(result);
}

void Expect(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error("expected " + what);
}

// A denial or a refusal is a result for the model to read. Only a broken log is an error.
paddock::CallResult Bash(const paddock::Session& session, const std::string& arguments) {
  std::cout << "\nmodel:   bash " << arguments << '\n';
  auto result = Value(session.Call({.tool = "bash", .arguments = arguments}));
  std::cout << "paddock: " << paddock::Name(result.status) << '\n'
            << paddock::PrintableLines(result.text) << '\n';
  return result;
}

void Converse(const fs::path& home, const fs::path& workspace) {
  std::jthread person;  // Declared first, so that it outlives the engine's use of it.
  const auto engine = Value(paddock::Engine::Open({.home = home}));

  // A real host shows buttons here, and keeps `reply` until one is clicked.
  engine.AddAnswerer([&person](const paddock::Ask& ask, paddock::Reply reply) {
    std::cout << "ask:     " << paddock::Printable(ask.summary) << "\nperson:  allow once\n";
    person = std::jthread([reply = std::move(reply)] { reply.Allow("reviewer"); });
  });

  const auto session = Value(engine.CreateSession({.workspace = workspace, .preset = "read-only"}));
  std::cout << Value(session.Context()).value_or("") << '\n';

  // Whoever replays the session then sees why its calls were made.
  Value(session.StartTurn());
  Value(session.Append({{"chat/message", R"({"role": "user", "text": "Leave a note."})"}}));

  const auto denied = Bash(session, R"({"command": "echo hello >note"})");
  Expect(denied.sandbox && denied.sandbox->denied && !fs::exists(workspace / "note"), "a denial");

  const auto retried = Bash(session, R"({"command": "echo hello >note", )"
                                     R"("sandbox_permissions": "workspace-write", )"
                                     R"("justification": "The user asked for a note."})");
  Expect(retried.status == paddock::CallStatus::kOk && fs::exists(workspace / "note"),
         "the approved retry to write the note");

  const auto next = Bash(session, R"({"command": "echo again >other"})");
  Expect(next.sandbox && next.sandbox->denied && !fs::exists(workspace / "other"),
         "the next call to be confined again");

  std::cout << "\nThe log:\n";
  for (const auto& event : Value(session.Events())) {
    std::cout << "  " << event.seq << '\t' << event.type << '\n';
  }
}

}  // namespace

int main() {
  try {
    const TemporaryDirectory root;
    fs::create_directory(root.path() / "workspace");
    Converse(root.path() / "state", root.path() / "workspace");
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "embed: " << error.what() << '\n';
    return 1;
  }
}
