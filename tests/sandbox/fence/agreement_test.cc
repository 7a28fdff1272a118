// The same attempts on the same random tree, once through the fence and once by a confined shell,
// must succeed alike and leave the same tree.
#include <map>
#include <random>

#include <paddock/sandbox.h>

#include "tests/sandbox/fence/world.h"

namespace paddock {
namespace {

class FenceAndKernel : public FencedWorld, public ::testing::WithParamInterface<Backend> {
 protected:
  struct Attempt {
    bool remove = false;
    fs::path path;
  };

  // Replaces the tree and the policy with those of `seed`, and returns what to try on them.
  std::vector<Attempt> Plant(unsigned seed) {
    random_.seed(seed);
    for (const fs::path& top : {ws, out}) {
      fs::remove_all(top);
      fs::create_directory(top);
    }
    directories_ = {ws, out};
    entries_ = directories_;
    for (int i = 0; i < 10; ++i) {
      const fs::path directory = Pick(directories_) / Cat("d", i);
      fs::create_directory(directory);
      directories_.push_back(directory);
      files_[i] = Pick(directories_) / Cat("f", i);
      Put(files_[i], "old");
      entries_.insert(entries_.end(), {directory, files_[i]});
    }
    for (int i = 0; i < 14; ++i) {
      const fs::path link = Pick(directories_) / Cat("l", i);
      const fs::path target = Wander();
      const std::string relative = Cat(root.path().lexically_relative(link.parent_path()),
                                       target.native().substr(root.path().native().size()));
      fs::create_symlink(Chance(2) ? target.native() : relative, link);
      entries_.push_back(link);
    }
    ChoosePolicy();
    std::vector<Attempt> attempts(60);
    for (size_t i = 0; i < attempts.size(); ++i) attempts[i] = {i >= 40, Wander()};
    return attempts;
  }

  std::map<fs::path, std::string> Tree() const {
    std::map<fs::path, std::string> tree;
    for (const auto& entry : fs::recursive_directory_iterator(root.path())) {
      if (IsWithin(entry, state)) continue;
      const bool file = fs::is_regular_file(entry.symlink_status());
      tree[entry] = file ? Get(entry) : "";
    }
    return tree;
  }

 private:
  bool Chance(unsigned one_in) { return random_() % one_in == 0; }
  fs::path Pick(const std::vector<fs::path>& paths) { return paths[random_() % paths.size()]; }

  // A path that starts at some entry and goes on through links, "..", and perhaps a new name.
  fs::path Wander() {
    fs::path path = Pick(entries_);
    std::error_code error;
    while (fs::is_directory(path, error) && Resolved(path) != root.path()) {
      std::vector<fs::path> names = {"..", Cat("new", random_() % 3)};
      for (const std::string& name : NamesIn(path)) names.emplace_back(name);
      if (Chance(8)) break;
      path /= Pick(names);
    }
    return path;
  }

  void ChoosePolicy() {
    const bool read_only = Chance(4);
    confinement.mode = read_only ? Mode::kReadOnly : Mode::kWorkspaceWrite;
    confinement.writable = {Pick(directories_)};
    if (!read_only) confinement.writable.push_back(ws);
    const fs::path file = Pick(files_);
    if (!IsWithinAny(file, confinement.writable)) confinement.writable.push_back(file);
    confinement.protect.clear();
    confinement.hide = {state};
    for (auto* barred : {&confinement.protect, &confinement.hide}) {
      const fs::path path = Chance(2) ? Pick(files_) : Pick(directories_);
      // Landlock can bar nothing inside a writable root, and reports that as a gap.
      const bool held = GetParam() == Backend::kBwrap || !IsWithinAny(path, confinement.writable);
      // Whether a hidden directory can be passed through differs between the backends.
      const bool passable = barred == &confinement.protect || !fs::is_directory(path);
      if (held && passable) barred->push_back(path);
    }
  }

  std::mt19937 random_;
  std::vector<fs::path> directories_;
  std::vector<fs::path> files_{10};
  std::vector<fs::path> entries_;
};

// Prints y or n for each pair of arguments.
constexpr const char* kAttempts = R"(
  while [ $# -gt 0 ]; do
    if [ "$1" = remove ]; then unlink "$2"; else printf %s "$1" >"$2"; fi 2>/dev/null &&
      printf y || printf n
    shift 2
  done)";

TEST_P(FenceAndKernel, AgreeOnRandomTrees) {
  const Sandbox sandbox = Must(Sandbox::Create({.backends = {GetParam()}}));
  const auto probe = sandbox.Run({.argv = {"true"}}, confinement);
  if (!probe && std::getenv("CI") == nullptr) GTEST_SKIP() << probe.error().message;

  std::string all_verdicts;
  for (unsigned seed = 1; seed <= 25; ++seed) {
    SCOPED_TRACE(Cat("seed ", seed));
    Command command{.argv = {"bash", "-c", kAttempts, "attempts"}};
    std::vector<fs::path> tried;
    std::string verdicts;
    for (const auto& [remove, path] : Plant(seed)) {
      // Unlike a shell, the fence makes missing parents, so such paths say nothing here.
      if (std::error_code error; !fs::is_directory(path.parent_path(), error)) continue;
      const std::string text = Cat("text", tried.size());
      verdicts += (remove ? Remove(path) : Write(path, text)) == "done" ? 'y' : 'n';
      command.argv.insert(command.argv.end(), {remove ? "remove" : text, path});
      tried.push_back(path);
    }
    const auto fenced_tree = Tree();

    Plant(seed);
    const std::string kernel = Must(sandbox.Run(command, confinement)).stdout_text;

    ASSERT_EQ(kernel.size(), tried.size());
    for (size_t i = 0; i < tried.size(); ++i) ASSERT_EQ(verdicts[i], kernel[i]) << tried[i];
    ASSERT_EQ(fenced_tree, Tree());
    all_verdicts += verdicts;
  }
  EXPECT_GT(std::ranges::count(all_verdicts, 'y'), 200);
  EXPECT_GT(std::ranges::count(all_verdicts, 'n'), 200);
}

INSTANTIATE_TEST_SUITE_P(, FenceAndKernel, ::testing::Values(Backend::kBwrap, Backend::kLandlock),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace paddock
