// Runs commands under a Confinement. Needs no log and no Engine.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/confinement.h>
#include <paddock/diagnostics.h>
#include <paddock/result.h>

namespace paddock {

// Bounds on a command. The optional ones cover its whole process tree, and where this machine
// cannot apply one the command does not run: kSandboxUnavailable.
struct ResourceLimits {
  std::int64_t open_files = 4096;
  std::optional<std::int64_t> memory_mb;
  std::optional<std::int64_t> tasks;
  std::optional<std::int64_t> cpu_percent;  // 100 is one core.

  bool operator==(const ResourceLimits&) const = default;
};

// Bounds on several commands together: those of one Sandbox that give the same name, within the
// same outer groups. The bounds are those of the first of them to start.
struct LimitGroup {
  std::string name;
  std::optional<std::int64_t> memory_mb;
  std::optional<std::int64_t> tasks;
  std::optional<std::int64_t> cpu_percent;
};

struct SandboxOptions {
  // Tried in order by really using them. The default is this platform's chain.
  std::vector<Backend> backends = DefaultBackends();
  std::filesystem::path bwrap;  // Empty: the system's.
  // A bwrap-compatible runner for Backend::kRunnerCommand, and what it prints when it fails. If it
  // is set, it takes the place of the default chain.
  std::vector<std::string> runner_command;
  std::vector<std::string> runner_failure_signatures;
  std::vector<std::string> runner_informational_lines;  // Whole lines that are never a failure.
  bool witness = true;                                  // Find denials by watching system calls.
  std::vector<std::string> env_pass;  // Names or globs, besides the built-in allow-list.
  std::map<std::string, std::string> env_set;
  ResourceLimits limits;
  LogSink log;
  // Where a command must share the host's loopback, it cannot listen on these ports.
  std::vector<std::uint16_t> reserved_ports;
  // The HTTP proxy through which Network::kAllowlist leaves, as "http://[user:password@]host:port",
  // and the hosts that are reached without it. Absent: as this process's proxy variables say.
  std::optional<std::string> upstream;
  std::optional<std::vector<std::string>> no_proxy;
  std::vector<std::string> secret_variables;  // Never passed on, whatever `env_pass` matches.
  // Landlock runs no command that could read one of these although its Confinement hides it.
  std::vector<std::filesystem::path> secret_files;

  static std::vector<Backend> DefaultBackends();
};

// Takes a credential's value, or else the reason for none, which the command is told.
using CredentialReply = std::function<void(Result<std::string>)>;
// Asked for each request that needs a value. It is called on the sandbox's own thread, and must
// neither block nor throw. It may reply from any thread, and need not once `stop` is requested.
using CredentialLookup =
    std::function<void(std::string name, std::stop_token stop, CredentialReply reply)>;

struct Command {
  std::vector<std::string> argv;  // argv[0] is looked up in the command's own PATH.
  std::filesystem::path workdir;  // Empty: the workspace.
  std::string input;              // Standard input, unless input_fd is set.
  int input_fd = -1;              // Borrowed for the length of Start.
  std::optional<std::chrono::milliseconds> timeout;  // Then TERM, and KILL 2 s later.
  // How much of stdout and stderr together is kept, as head and tail. When there is more, up to
  // 64 MiB of it goes to a file in the scratch directory.
  std::size_t output_chars = 50000;
  // Its three streams are a new pseudo-terminal, whose output counts as stdout. The input is typed
  // into that, and then an end of file.
  bool terminal = false;
  std::vector<LimitGroup> groups;  // Outermost first. They hold besides its own limits.
  // A timerfd, borrowed for the length of Start and never read. Once it is readable the command
  // does not begin, or is killed at once, even if this process is stopped.
  int deadline_fd = -1;
  CredentialLookup credentials;  // For those of its Confinement.
};

enum class Stream { kStdout, kStderr };

template <>
struct Names<Stream> {
  static constexpr std::string_view kKind = "stream";
  static constexpr auto kValues = std::to_array<std::string_view>({"stdout", "stderr"});
};

// How a command that ran came to its end.
enum class Ending { kExited, kSignalled, kTimedOut, kCancelled, kOutOfMemory };

struct Execution {
  Ending ending = Ending::kCancelled;
  std::optional<int> exit_code;
  std::optional<int> signal;
  std::string stdout_text;  // Valid UTF-8, with a line that marks the cut if there is one.
  std::string stderr_text;
  std::int64_t stdout_bytes = 0;  // All that the command wrote.
  std::int64_t stderr_bytes = 0;
  bool truncated = false;
  std::optional<std::filesystem::path> spill_path;
  std::int64_t duration_ms = 0;
  // Up to 200 paths that the command tried to change: in the workspace, or in another writable
  // root than the scratch directory. Absent when nothing watched.
  std::optional<std::vector<std::filesystem::path>> changed_paths;
  SandboxFacts sandbox;
  bool all_dead = false;           // Whether every process of the command is known to have ended.
  bool changed_paths_cut = false;  // It may have changed more than `changed_paths` lists.
  // The names of up to 5 programs that outlived it by more than a moment, and so were ended.
  std::vector<std::string> left_behind;
  // With Ending::kOutOfMemory: the name of the group whose memory ran out, if it was a group's.
  std::string exhausted_group;
  bool deadline_passed = false;  // With Ending::kCancelled: Command::deadline_fd ended it.
  std::vector<HostConnections> connections;  // Of up to 1,000 hosts.
  bool connections_cut = false;
  // Why the proxy refused or ended a request to a host that was listed.
  std::vector<std::string> proxy_notes;
};

// Each of these is called on the sandbox's own thread, never from within Start, and must neither
// block nor throw.
struct ProcessObserver {
  // The confinement is in place and the command has begun.
  std::function<void(const SandboxFacts&)> on_start;
  // Raw output, which may end in the middle of a character. No more is read from the command
  // until `resume` has been called, from any thread.
  std::function<void(Stream, std::string bytes, std::function<void()> resume)> on_output;
  // Called exactly once, last. An error means that the command did not run:
  // kSandboxUnavailable, kRootChanged or kSpawnFailed.
  std::function<void(Result<Execution>)> on_end;
  // Raw output too, but never waited for, and so complete even if the command is stopped.
  std::function<void(Stream, std::string_view bytes)> on_read;
  // Just before on_start: the process from which all of the command's descend.
  std::function<void(int pid)> on_process;
};

// Controls a command. Thread-safe; safe to use after the command or its Sandbox has ended.
// Destroying it cancels the command.
class Process {
 public:
  class Impl;
  Process();
  explicit Process(std::shared_ptr<Impl> impl);
  Process(Process&& other) noexcept;
  Process& operator=(Process&& other) noexcept;
  ~Process();

  // Lets the command begin. Until then only its confinement is set up.
  void Release() const;
  // The same, and each path that the command is about to change is first appended to the file
  // `journal`, however many there are and even if this process dies. docs/sandbox.md has the
  // format. The descriptor is duplicated, and stays open until the command's processes have gone.
  void Release(int journal) const;
  // Ends the command and all its descendants, as Ending::kCancelled however it exits. They get
  // TERM, and what is left half a second later gets KILL.
  void Cancel() const;
  // The command's requests no longer get this credential, and the connections that have carried it
  // are closed. Cancel does that for all.
  void RevokeCredential(const std::string& name) const;
  // Gives `done` the facts so far, with the denials, as it would an observer. `done` is not called
  // if the command has not begun, and may not be if it ends first.
  void Inspect(std::function<void(SandboxFacts)> done) const;

 private:
  std::shared_ptr<Impl> impl_;
};

// How to tell a runner's own failure from its command's, where there is no private channel.
struct RunnerFailureRule {
  std::vector<int> exit_codes;                   // Empty: any but 0.
  std::vector<std::string> informational_lines;  // Whole lines, which are left out of account.
  std::vector<std::string> fatal_signatures;     // Looked for in each line, ignoring case.
};

// What a host spawns in place of a command that it wants confined. The process ends as the command
// does, with 128 + N for signal N, and killing it kills the command's whole tree.
struct Confined {
  // The number that the first of `descriptors` must have in the child; the rest follow it.
  static constexpr int kFirstDescriptor = 3;

  std::vector<std::string> argv;  // argv[0] is a path. Run it with the descriptors in place.
  // For the spawned process. The command's own environment travels in a descriptor.
  std::vector<std::string> environment;
  // Close-on-exec, and above every number that they are to take, so any order of dup2 will do.
  // The standard streams are the host's to choose.
  std::vector<int> descriptors;
  SandboxFacts sandbox;  // Its evidence is stderr.
  std::vector<std::string> denial_signatures;
  std::vector<RunnerFailureRule> failure_rules;
  // Owns the descriptors, the network and the limits. When its last copy or the Sandbox is
  // destroyed, or the host dies, the command is ended as by Process::Cancel. Good for one spawn.
  std::shared_ptr<void> lifetime;

  // The line which shows that the command never ran. It outranks a denial.
  std::optional<std::string> RunnerFailure(int exit_code, std::string_view stderr_text) const;
  // Whether the command failed, saying what this backend's refusals make programs say.
  bool Denied(int exit_code, std::string_view stderr_text) const;
};

struct Diagnosis {
  bool ok = false;                 // Whether commands can run here as configured.
  std::optional<Backend> backend;  // The one that they would run under.
  std::vector<Check> checks;
};

// Thread-safe. Its threads do not grow in number with its commands.
class Sandbox {
 public:
  // Fails with kInvalidConfig if the options contradict each other. Probes nothing.
  [[nodiscard]] static Result<Sandbox> Create(SandboxOptions options);
  Sandbox(Sandbox&& other) noexcept;
  Sandbox& operator=(Sandbox&& other) noexcept;
  // Cancels the commands that still run, and waits for their on_end. Not for use in an observer.
  ~Sandbox();

  // Sets up the confinement in the background; the command waits for Process::Release. Returns
  // at once, and reports every failure through on_end.
  [[nodiscard]] Process Start(Command command, Confinement confinement,
                              ProcessObserver observer) const;

  // Start, Release and a wait for the end.
  [[nodiscard]] Result<Execution> Run(Command command, Confinement confinement) const;

  // Sets the confinement up as for a command in `workdir`, runs nothing, and tells `done` whether
  // the command could have begun. `done` is called like an observer's on_end.
  [[nodiscard]] Process Rehearse(const std::filesystem::path& workdir, Confinement confinement,
                                 std::function<void(Status)> done) const;

  // For a host that spawns the command itself, such as a child agent that it talks to. Blocks
  // while it tries the confinement out, so do not call it from an observer. Fails as on_end does.
  // An empty `workdir` is the workspace.
  [[nodiscard]] Result<Confined> Confine(std::vector<std::string> argv, Confinement confinement,
                                         const std::filesystem::path& workdir = {}) const;

  // Tries every backend and mechanism, and says what this machine lacks. Blocks.
  [[nodiscard]] Diagnosis Diagnose() const;

 private:
  class Impl;
  explicit Sandbox(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

}  // namespace paddock
