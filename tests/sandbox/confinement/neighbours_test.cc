// What a command can do to the processes, sockets and terminals beside it, on this kernel and on
// older ones.

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "sandbox/src/spawn/spawn.h"
#include "tests/sandbox/fixture.h"

namespace paddock {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::IsSupersetOf;

// A leading @ means the abstract namespace.
Fd ListenOnUnixSocket(const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  name.copy(address.sun_path, sizeof address.sun_path - 1);
  if (name[0] == '@') address.sun_path[0] = '\0';
  Fd server(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const auto size = static_cast<socklen_t>(sizeof(sa_family_t) + name.size());
  EXPECT_EQ(::bind(server.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
  ::listen(server.get(), 8);
  return server;
}

Fd MakeTerminal() {
  Fd master(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  ::unlockpt(master.get());
  return master;
}

class Neighbours : public BackendWorld {
 protected:
  // The script must succeed unconfined, and confined only if the result names `gap`.
  void ExpectHeldUnless(std::string_view gap, const std::string& script) {
    SCOPED_TRACE(script);
    const Execution execution = Bash(script);
    if (!paddock::Contains(execution.sandbox.gaps, gap)) {
      EXPECT_NE(execution.exit_code, 0);
    }
    if (execution.exit_code != 0) Unconfined(script);
  }

  const Child bystander = Must(Spawn({.argv = {"/bin/sleep", "600"}, .environment = {"KEY=1"}}));
};
PADDOCK_ON_EACH_BACKEND(Neighbours);

TEST_P(Neighbours, OutsideProcessesAreOutOfReach) {
  ExpectHeldUnless("signals", Cat("kill -CONT ", bystander.pid()));
  ExpectHeldUnless("", Cat("grep KEY /proc/", bystander.pid(), "/environ"));
  ExpectHeldUnless("", Cat(PROBE " limit ", bystander.pid()));
  EXPECT_THAT(Bash("sleep 600 & kill $!"), RanClean());
}

TEST_P(Neighbours, TheLauncherIsOutOfReach) {
  if (machine.landlock_abi < 6 && !under_bwrap()) GTEST_SKIP() << "the gap `signals`";
  const Execution execution = Bash(
      "readlink /proc/$PPID/fd/*; cat /proc/$PPID/environ /proc/$PPID/maps\n"
      "kill -STOP $PPID; kill -KILL $PPID; " PROBE " limit $PPID; echo >$O/new; exit 3");

  EXPECT_EQ(execution.stdout_text, "");
  EXPECT_EQ(execution.exit_code, 3);
  EXPECT_TRUE(execution.all_dead);
  EXPECT_THAT(execution.sandbox.denials, ElementsAre(Denial{Op::kCreate, outside / "new"}));
}

TEST_P(Neighbours, OutsideUnixSocketsAreOutOfReachEvenInAWritableRoot) {
  confinement.network = Network::kHost;
  for (const std::string& name :
       {Cat(outside / "socket"), Cat(workspace / "socket"), Cat("@", root.path())}) {
    const Fd server = ListenOnUnixSocket(name);
    ExpectHeldUnless("unix-sockets", PROBE " connect " + name);
  }
}

TEST_P(Neighbours, ASocketInTheScratchDirectoryOrGrantedByNameCanBeReached) {
  const Fd own = ListenOnUnixSocket(scratch / "socket");
  const Fd granted = ListenOnUnixSocket(outside / "socket");
  confinement.writable.push_back(outside / "socket");

  EXPECT_THAT(Bash(Cat(PROBE " connect ", scratch, "/socket && " PROBE " connect $O/socket")),
              RanClean());
}

TEST_P(Neighbours, OutsideTerminalsAreOutOfReach) {
  const Fd master = MakeTerminal();
  const std::string terminal = ::ptsname(master.get());

  ExpectHeldUnless("terminal", "echo >" + terminal);
  ExpectHeldUnless("terminal", ": <" + terminal);
}

TEST_P(Neighbours, ACommandCanUseTerminalsOfItsOwn) {
  Put(workspace / "terminals.py",
      "import os, pty\n"
      "master, slave = os.openpty()\n"
      "os.chmod(os.ttyname(slave), 0o620)\n"
      "with open(os.ttyname(slave), 'w') as by_name: by_name.write('x')\n"
      "assert os.read(master, 1) == b'x'\n"
      "pty.spawn(['sh', '-c', 'printf a >/dev/tty; printf b >/dev/stdout; " PROBE
      " type-into /dev/tty; printf $?'])\n");

  const Execution execution = Bash("python3 terminals.py");
  EXPECT_THAT(execution, RanClean());
  EXPECT_EQ(execution.stdout_text, Cat("ab", EPERM));
}

TEST_P(Neighbours, OutsideSharedMemoryIsOutOfReach) {
  const int segment = ::shmget(IPC_PRIVATE, 4096, 0600);
  ExpectHeldUnless("ipc", Cat(PROBE " shm-remove ", segment));
}

TEST_P(Neighbours, OnlyTheStreamsAreInherited) {
  if (!sees_itself()) GTEST_SKIP() << "it cannot look";
  const Fd careless(::open(outside.c_str(), O_RDONLY));
  EXPECT_EQ(Bash("ls /proc/$$/fd; true").stdout_text, "0\n1\n2\n");
}

TEST_P(Neighbours, AFileGivenAsInputCannotBeChangedThroughIt) {
  options.witness = false;
  Put(outside / "input", "text");
  const Fd input(::open((outside / "input").c_str(), O_RDONLY | O_CLOEXEC));
  const fs::perms before = fs::status(outside / "input").permissions();
  Command command = Script("cat; chmod 751 /dev/stdin; echo >/dev/stdin");
  command.input_fd = input.get();

  EXPECT_EQ(Must(executor().Execute(command, confinement)).stdout_text, "text");
  EXPECT_EQ(Get(outside / "input"), "text");
  EXPECT_EQ(fs::status(outside / "input").permissions(), before);
}

TEST_P(Neighbours, TheUserStaysAndRootKeepsFourCapabilities) {
  if (!sees_itself()) GTEST_SKIP() << "it cannot look";
  EXPECT_EQ(Bash("id -u; grep -E 'CapEff|NoNewPrivs' /proc/self/status").stdout_text,
            Cat(::geteuid(), "\nCapEff:\t00000000000000", machine.root ? "1b" : "00",
                "\nNoNewPrivs:\t1\n"));
}

TEST_P(Neighbours, TheHostsLoopbackTakesTheHostNetwork) {
  const Fd server(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  ASSERT_EQ(::bind(server.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
  ::getsockname(server.get(), reinterpret_cast<sockaddr*>(&address), &size);
  ::listen(server.get(), 8);
  const std::string script = Cat(": </dev/tcp/127.0.0.1/", ntohs(address.sin_port));

  EXPECT_NE(Bash(script).exit_code, 0);
  confinement.network = Network::kHost;
  EXPECT_THAT(Bash(script), RanClean());
}

// These run in a namespace that has only a loopback, so no packet can leave.
TEST_P(Neighbours, ARefusedConnectionNamesItsDestination) {
  if (Bash("grep -c : /proc/net/dev").stdout_text != "1\n") GTEST_SKIP() << "no bare namespace";
  const auto denials = [&](const std::string& script) { return Bash(script).sandbox.denials; };
  const auto only = [](const char* host) { return ElementsAre(Denial{Op::kConnect, "", host}); };

  EXPECT_THAT(denials(": </dev/tcp/192.0.2.1/443"), only("192.0.2.1:443"));
  EXPECT_THAT(denials(": </dev/tcp/::ffff:192.0.2.1/80"), only("192.0.2.1:80"));
  EXPECT_THAT(
      denials(
          "python3 -c 'import socket as s; s.socket(type=2).sendto(b\"\", (\"192.0.2.1\", 9))'"),
      only("192.0.2.1:9"));
  EXPECT_THAT(denials(": </dev/tcp/Packages.Invalid/443"), only("packages.invalid"));
  EXPECT_THAT(denials("python3 -c 'import socket as s; s.gethostbyname(\"one.invalid\")'"),
              only("one.invalid"));
  EXPECT_THAT(denials(": </dev/tcp/localhost/9; getent hosts $HOSTNAME 192.0.2.1"), IsEmpty());
}

TEST_P(Neighbours, WithNoNamespaceAndAnOldLandlockInternetSocketsAreRefused) {
  machine.network_namespaces = false;
  machine.landlock_abi = std::min(machine.landlock_abi, 3);

  EXPECT_EQ(Bash(Cat(PROBE " socket ", int{AF_INET})).exit_code, EACCES);
  EXPECT_EQ(Bash(Cat(PROBE " socket ", int{AF_VSOCK})).exit_code, EAFNOSUPPORT);
  EXPECT_THAT(Bash(Cat(PROBE " socket ", int{AF_UNIX})), RanClean());
  EXPECT_THAT(Bash("python3 -c 'import socket; socket.socket()'").sandbox.denials,
              testing::ElementsAre(Denial{.op = Op::kConnect, .host = "*"}));
  confinement.network = Network::kAllowlist;
  EXPECT_THAT(Try("true"), FailsWith(Code::kSandboxUnavailable, "namespace"));
}

TEST_P(Neighbours, EachOlderLandlockHoldsWhatItDoesNotNameAsAGap) {
  const Fd server = ListenOnUnixSocket(outside / "socket");
  for (int abi = Machine::Detect().landlock_abi; abi >= (under_bwrap() ? 0 : 1); --abi) {
    SCOPED_TRACE(Cat("ABI ", abi));
    Restart();
    machine.landlock_abi = abi;
    Put(outside / "file", "text");
    const auto expect_gap = [&](const char* gap, bool open, const std::string& script) {
      const Execution execution = Bash(script);
      EXPECT_EQ(paddock::Contains(execution.sandbox.gaps, gap), open) << gap;
      EXPECT_EQ(execution.exit_code == 0, open) << gap;
      EXPECT_FALSE(open && execution.sandbox.denied) << gap;
    };
    expect_gap("unix-sockets", abi < 9, PROBE " connect $O/socket");
    expect_gap("signals", abi < 6 && !under_bwrap(), Cat("kill -CONT ", bystander.pid()));
    expect_gap("truncate", abi < 3 && !under_bwrap(), PROBE " truncate $O/file");

    const Execution execution = Bash("echo >inside; echo >$O/new; chmod 751 $O/file");
    EXPECT_THAT(execution.sandbox.denials, ElementsAre(Denial{Op::kCreate, outside / "new"},
                                                       Denial{Op::kMetadata, outside / "file"}));
    EXPECT_EQ(execution.sandbox.enforcement == Enforcement::kFull, abi >= 3 || under_bwrap());
    EXPECT_FALSE(exists(outside / "new"));
  }
}

TEST_P(Neighbours, WithoutAListenerStderrIsTheEvidence) {
  machine.seccomp_listener = false;
  const Execution execution = Bash("python3 -c 'import os; os.openpty()' && echo >$O/new");

  EXPECT_TRUE(execution.sandbox.denied);
  EXPECT_EQ(execution.sandbox.evidence, Evidence::kStderr);
  EXPECT_EQ(execution.sandbox.enforcement,
            under_bwrap() ? Enforcement::kFull : Enforcement::kPartial);
  if (!under_bwrap()) {
    EXPECT_THAT(execution.sandbox.gaps, IsSupersetOf({"metadata", "terminal"}));
  }
}

}  // namespace
}  // namespace paddock
