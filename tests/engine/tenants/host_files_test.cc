#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <thread>

#include "tests/engine/tenants/world.h"

namespace paddock {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class HostFileUses : public TenantWorld {
 protected:
  static std::vector<std::string> Listed(const Session& session, const fs::path& path,
                                         const FilePage& page = {}) {
    std::vector<std::string> listed;
    for (const FileEntry& entry : Must(session.ListFiles(path, page)))
      listed.push_back(Cat(entry.name, ' ', entry.kind, ' ', entry.size));
    return listed;
  }
};

TEST_F(HostFileUses, MoveBytesInPiecesUnderReadOnly) {
  const Session session = NewSession("read-only");
  const std::string first("a\0\xff", 3);

  EXPECT_EQ(Must(session.WriteFile("in/deep/f", first, WriteMode::kAppend)).size, 3);
  EXPECT_EQ(Must(session.WriteFile("in/deep/f", "more", WriteMode::kAppend)).size, 7);

  EXPECT_EQ(Get(workspace / "in/deep/f"), first + "more");
  const FilePiece middle = Must(session.ReadFile(workspace / "in/deep/f", {2, 3}));
  EXPECT_EQ(middle.data, "\xffmo");
  EXPECT_EQ(middle.size, 7);
  EXPECT_EQ(Must(session.ReadFile("in/deep/f", {.offset = 99})).data, "");
  Must(session.WriteFile("in/deep/f", ""));
  EXPECT_EQ(Get(workspace / "in/deep/f"), "");
}

TEST_F(HostFileUses, AreLoggedWithoutContentOrSecrets) {
  const Session session = NewSession();
  const std::string token = "ghp_" + std::string(12, 'a') + "B1c2D3e4F5g6H7i8J9k0L1m2";
  Must(session.WriteFile("in/f", "canary", WriteMode::kReplace, "ann"));
  Must(session.ReadFile("in/../in/f", {.offset = 2}, "ann"));
  Must(session.WriteFile(token, ""));

  const std::vector<Json> uses = Logged(session, "session/file");

  ASSERT_EQ(uses.size(), 3);
  EXPECT_EQ(uses[1], Json({{"op", "read"},
                           {"area", "workspace"},
                           {"path", "in/f"},
                           {"offset", 2},
                           {"bytes", 4},
                           {"by", "ann"},
                           {"uid", ::getuid()}}));
  EXPECT_THAT(ToJson(Must(session.Events())),
              testing::AllOf(Not(HasSubstr("canary")), Not(HasSubstr(token))));
}

TEST_F(HostFileUses, FollowLinksWithinAndNoneOut) {
  config = Cat("sandbox.write = ['", outside, "']");
  const Session session = NewSession("danger-full-access");
  Put(outside / "private", "theirs");
  Put(workspace / "own", "mine");
  fs::create_symlink("own", workspace / "near");
  fs::create_symlink(outside, workspace / "far");
  fs::create_symlink(outside / "new", workspace / "dangling");

  const auto refused = FailsWith(Code::kNotReadable, "leads outside");
  for (const char* path : {"far/private", "far/.", "dangling", "../outside/private", "/usr", "~"}) {
    EXPECT_THAT(session.ReadFile(path), refused) << path;
    EXPECT_THAT(session.StatFile(path), refused) << path;
    EXPECT_THAT(session.ListFiles(path), refused) << path;
  }
  for (const char* path : {"far/private", "dangling", "../outside/a/b"}) {
    EXPECT_THAT(session.WriteFile(path, "x"), refused) << path;
    EXPECT_THAT(session.WriteFile(path, "x", WriteMode::kAppend), refused) << path;
  }
  EXPECT_THAT(session.DeleteFile("far/private"), refused);
  EXPECT_EQ(Must(session.ReadFile("near")).data, "mine");
  Must(session.DeleteFile("far"));

  EXPECT_FALSE(is_symlink(workspace / "far"));
  EXPECT_EQ(Get(outside / "private"), "theirs");
  EXPECT_FALSE(exists(outside / "new") || exists(outside / "a"));
}

TEST_F(HostFileUses, AreNotLedOutByADirectoryThatKeepsTurningIntoALink) {
  const Session session = NewSession();
  Put(workspace / "d/f", "mine");
  Put(outside / "f", "theirs");
  fs::create_symlink(outside, workspace / "link");
  const std::jthread swapper([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      ::renameat2(AT_FDCWD, (workspace / "d").c_str(), AT_FDCWD, (workspace / "link").c_str(),
                  RENAME_EXCHANGE);
      std::this_thread::yield();
    }
  });

  for (int reads = 0; reads < 30;) {
    std::ignore = session.WriteFile("d/f", "mine");
    const Result<FilePiece> piece = session.ReadFile("d/f");
    ASSERT_EQ(piece.value_or(FilePiece{"mine"}).data, "mine");
    reads += piece ? 1 : 0;
  }
  EXPECT_EQ(Get(outside / "f"), "theirs");
}

TEST_P(TenantsOnEachBackend, HaveTheirFilesFetchedByTheNamesThatTheModelKnows) {
  const Session acme = Tenant("acme");
  const Session globex = Tenant("globex");
  Must(acme.WriteFile("~/upload", "up"));
  const std::string named = Output(acme, "cp ~/upload $TMPDIR/plot; printf %s $TMPDIR/plot");

  EXPECT_EQ(Must(acme.ReadFile(named)).data, "up");
  EXPECT_EQ(Logged(acme, "session/file").back()["area"], "scratch");
  EXPECT_FALSE(globex.ReadFile(named));
  EXPECT_THAT(acme.ReadFile("/etc/passwd"), FailsWith(Code::kNotReadable, "leads outside"));
  if (!under_bwrap()) return;
  Must(acme.WriteFile("/tmp/in/note", "note"));
  EXPECT_EQ(Output(acme, "cat /tmp/in/note"), "note");
  Must(acme.DeleteFile("/tmp/in/note"));
  Must(acme.DeleteFile("/tmp/in"));
  EXPECT_FALSE(acme.DeleteFile("/tmp"));
  EXPECT_EQ(Output(acme, "test -e /tmp/in || cat /tmp/plot"), "up");
}

TEST_F(HostFileUses, ChangeNothingProtectedAndSeeNothingHidden) {
  config = "sandbox.hide = ['.env']";
  const Session session = NewSession();
  Put(workspace / ".env", "secret");
  Put(workspace / ".git/config", "kept");
  fs::create_symlink(".git/config", workspace / "upload");

  for (const char* path : {".git/config", "upload", ".git/hooks/pre-commit"})
    EXPECT_THAT(session.WriteFile(path, "x"), FailsWith(Code::kFsSandboxDenied, "protected"));
  EXPECT_THAT(session.DeleteFile(".git/config"), FailsWith(Code::kFsSandboxDenied, "protected"));
  EXPECT_THAT(session.ReadFile(".env"), FailsWith(Code::kNotReadable, "hidden"));
  EXPECT_THAT(session.WriteFile(".env", "x"), FailsWith(Code::kNotReadable, "hidden"));

  EXPECT_EQ(Must(session.ReadFile(".git/config")).data, "kept");
  EXPECT_EQ(Get(workspace / ".env"), "secret");
  EXPECT_THAT(Listed(session, "."), ElementsAre(".git directory 0", "upload link 0"));
}

TEST_F(HostFileUses, KeepOutOfAStateDirectoryInTheWorkspace) {
  const Session session =
      Must(engine().CreateSession({.workspace = root.path(), .preset = "read-only"}));

  EXPECT_THAT(session.ReadFile("state/log.db"), FailsWith(Code::kNotReadable, "hidden"));
  EXPECT_THAT(session.WriteFile("state/new", ""), FailsWith(Code::kNotReadable, "hidden"));
  EXPECT_TRUE(session.WriteFile("beside", ""));
  EXPECT_FALSE(exists(state / "new"));
}

TEST_F(HostFileUses, OnlyReadUnderALock) {
  const Session parent = NewSession();
  const Session child = Must(ChildOf(parent));
  Must(child.WriteFile("f", "before"));
  Must(parent.Lock());

  EXPECT_THAT(child.WriteFile("f", "after"), FailsWith(Code::kSessionLocked, "ancestor"));
  EXPECT_THAT(child.DeleteFile("f"), FailsWith(Code::kSessionLocked, "ancestor"));
  EXPECT_EQ(Must(child.ReadFile("f")).data, "before");
}

TEST_F(HostFileUses, NeverOpenASpecialFileAndDeleteOnlyEmptyDirectories) {
  const Session session = NewSession();
  ASSERT_EQ(::mkfifo((root.Make("workspace/d") / "pipe").c_str(), 0600), 0);

  EXPECT_THAT(session.ReadFile("d/pipe"), FailsWith(Code::kNotText, "FIFO"));
  EXPECT_THAT(session.WriteFile("d/pipe", "x", WriteMode::kAppend),
              FailsWith(Code::kNotText, "FIFO"));
  EXPECT_THAT(session.ReadFile("d"), FailsWith(Code::kNotText, "directory"));
  EXPECT_THAT(session.WriteFile("d", ""), FailsWith(Code::kNotText, "directory"));
  EXPECT_THAT(session.DeleteFile("d"), FailsWith(Code::kIoError, "not empty"));
  EXPECT_EQ(Must(session.StatFile("d/pipe")).kind, FileKind::kOther);
  Must(session.DeleteFile("d/pipe"));
  Must(session.DeleteFile("d"));

  EXPECT_THAT(session.StatFile("d"), FailsWith(Code::kNotFound, "does not exist"));
  EXPECT_THAT(session.DeleteFile("."), FailsWith(Code::kFsSandboxDenied, "own directory"));
  EXPECT_THAT(Listed(session, "."), IsEmpty());
}

TEST_F(HostFileUses, ListInPagesAndKeepNamesAsTheyAre) {
  const Session session = NewSession();
  for (const char* name : {"c", "\xff", "a", "b"}) Must(session.WriteFile(name, "x"));

  EXPECT_THAT(Listed(session, ".", {.limit = 2}), ElementsAre("a file 1", "b file 1"));
  EXPECT_THAT(Listed(session, ".", {.after = "b"}), ElementsAre("c file 1", "\xff file 1"));
  EXPECT_THAT(session.ListFiles("a"), FailsWith(Code::kInvalidArguments, "not a directory"));

  for (int i = 0; i < kMaxListedFiles; ++i)
    fs::create_hard_link(workspace / "a", workspace / Cat(i));
  EXPECT_THAT(session.ListFiles("."), FailsWith(Code::kLimitReached, "in pages"));
  EXPECT_THAT(Listed(session, ".", {.limit = 1}), ElementsAre("0 file 1"));
}

TEST_F(HostFileUses, RefuseWhatOneRequestCannotHold) {
  const Session session = NewSession();
  const std::string most(kMaxTransferBytes, 'x');
  Must(session.WriteFile("big", most));
  Must(session.WriteFile("big", "y", WriteMode::kAppend));

  EXPECT_THAT(session.WriteFile("big", most + "x"), FailsWith(Code::kLimitReached, "pieces"));
  EXPECT_THAT(session.ReadFile("big"), FailsWith(Code::kLimitReached, "pieces"));
  EXPECT_THAT(session.ReadFile("big", {0, kMaxTransferBytes + 1}),
              FailsWith(Code::kLimitReached, "pieces"));
  EXPECT_THAT(session.ReadFile("big", {-1}), FailsWith(Code::kInvalidArguments, "negative"));
  EXPECT_THAT(session.ReadFile(std::string("big\0x", 5)),
              FailsWith(Code::kInvalidArguments, "NUL"));
  EXPECT_TRUE(Must(session.ReadFile("big", {1})).data.ends_with("xy"));
}

TEST_F(HostFileUses, FailOnceTheEngineHasClosed) {
  const Session session = NewSession();
  engine().Close();

  EXPECT_THAT(session.WriteFile("f", ""), FailsWith(Code::kEngineClosed, ""));
  EXPECT_FALSE(exists(workspace / "f"));
  Restart();
}

}  // namespace
}  // namespace paddock
