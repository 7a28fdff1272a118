#include <algorithm>
#include <array>

#include "approval/src/gate/programs/call.h"
#include "approval/src/gate/programs/judges.h"
#include "events/src/base/strings.h"
#include "events/src/base/word_list.h"

namespace paddock::gate {
namespace {

constexpr std::string_view kGitReaders =
    "status log diff show blame annotate grep shortlog whatchanged describe rev-parse rev-list "
    "ls-files ls-tree cat-file show-ref show-branch for-each-ref name-rev merge-base cherry "
    "range-diff diff-tree diff-files diff-index count-objects check-ignore check-attr "
    "check-ref-format verify-commit verify-tag verify-pack patch-id var version help";
constexpr std::string_view kGitWriters =
    "add commit checkout switch restore reset merge rebase cherry-pick revert am apply rm mv clean "
    "init gc prune repack pack-refs update-ref update-index read-tree write-tree commit-tree "
    "format-patch bundle sparse-checkout replace rerere fsck branch tag stash config worktree "
    "remote reflog notes symbolic-ref hash-object bisect";
constexpr std::string_view kGitClients = "fetch pull push clone submodule archive lfs send-email";

// Subcommands that only list things when their first operand is one of these. "." stands for none.
struct GitListing {
  std::string_view subcommand;
  std::string_view verbs;
};
constexpr auto kGitListings = std::to_array<GitListing>({
    {"stash", "list show"},
    {"worktree", "list"},
    {"remote", ". get-url"},
    {"notes", ". list show"},
    {"submodule", ". status summary"},
    {"bisect", "log"},
    {"sparse-checkout", "list"},
    {"config", "get list"},
});

// Only those whose value could be mistaken for something that matters.
std::string GitValuedOptions(std::string_view subcommand) {
  constexpr auto kShort =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"rebase", "-x"},
                                                                    {"push", "-o"},
                                                                    {"config", "-f"},
                                                                    {"clean grep", "-e"},
                                                                    {"stash notes", "-m"}});
  std::string valued =
      "--contains --no-contains --merged --no-merged --points-at --sort --format --output --file "
      "--exec --push-option --repo --message";
  for (const auto& [subcommands, option] : kShort) {
    if (InList(subcommand, subcommands)) valued += Cat(" ", option);
  }
  return valued;
}

// Settings that `git -c` can change without making git run anything.
bool IsHarmlessGitSetting(std::string_view setting) {
  const std::string key = AsciiLower(setting.substr(0, setting.find('=')));
  const std::string_view section = std::string_view(key).substr(0, key.find('.'));
  if (key == "core.pager" || section == "pager") {
    return InList(setting.substr(key.size()), "= =cat =false");
  }
  return InList(section, "color user advice log status grep blame column init safe i18n") ||
         InList(key,
                "core.quotepath core.abbrev core.autocrlf core.filemode core.whitespace "
                "diff.renames diff.noprefix diff.algorithm diff.context commit.gpgsign");
}

bool GitOnlyLists(std::string_view subcommand, const Options& options) {
  const size_t operands = options.operands().size();
  const std::string_view verb = operands == 0 ? "." : options.Operand(0);
  for (const GitListing& listing : kGitListings) {
    if (listing.subcommand == subcommand && InList(verb, listing.verbs)) return true;
  }
  if (subcommand == "branch" || subcommand == "tag") {
    return !options.Has(
               "-d -D -m -M -c -C -f -u --delete --move --copy --force --set-upstream-to "
               "--unset-upstream --edit-description") &&
           (operands == 0 || options.Has("-l -n --list --contains --no-contains --merged "
                                         "--no-merged --points-at"));
  }
  if (subcommand == "config") {
    return !options.Has(
               "-e --edit --add --unset --unset-all --replace-all --remove-section "
               "--rename-section") &&
           ((operands == 1 && verb != "edit") ||
            options.Has("-l --list --get --get-all --get-regexp --get-urlmatch"));
  }
  if (subcommand == "reflog") return !InList(verb, "expire delete drop write");
  if (subcommand == "symbolic-ref") return operands == 1 && !options.Has("-d --delete");
  if (subcommand == "hash-object") return !options.Has("-w");
  if (subcommand == "fsck") return !options.Has("--lost-found");
  if (subcommand == "clean") return options.Has("-n --dry-run");
  return subcommand == "apply" && options.Has("--check --stat --numstat") &&
         !options.Has("--apply");
}

void CheckGitPush(ProgramCall& call, const Options& options) {
  if (options.Has("-f --force --force-with-lease --mirror")) {
    call.Endangers(Danger::kForcePush, "--force");
  }
  for (const Arg& refspec : options.operands()) {
    if (refspec.text.starts_with('+')) call.Endangers(Danger::kForcePush, refspec.text);
  }
}

// The commands that a subcommand is given to run.
void WalkGitCommands(ProgramCall& call, std::string_view subcommand, Args args,
                     const Options& options) {
  const std::string_view verb = args.empty() ? std::string_view() : args.front().text;
  std::vector<Arg> scripts;
  if (subcommand == "rebase") scripts = options.Values("-x --exec");
  if ((subcommand == "submodule" && verb == "foreach") ||
      (subcommand == "bisect" && verb == "run")) {
    scripts = {JoinArgs(Options(args.subspan(1), "", Options::Order::kBeforeOperands).operands())};
  }
  for (const Arg& script : scripts) {
    call.RunsUnknownCode();
    call.walker().judgements().Guessing([&] { call.walker().WalkText(script.text); });
  }
}

void JudgeGitSubcommand(ProgramCall& call, std::string_view subcommand, Args args) {
  const Options options(args, GitValuedOptions(subcommand));
  for (const Arg& file : options.Values("--output")) call.Changes(file);
  if (options.Has("--ext-diff --upload-pack") ||
      (subcommand == "grep" && options.Has("-O --open-files-in-pager"))) {
    call.RunsUnknownCode("is given another program to run");
  }
  if (InList(subcommand, kGitReaders) || GitOnlyLists(subcommand, options)) return;
  if (subcommand == "push") CheckGitPush(call, options);
  if (InList(subcommand, "rm mv") && !options.Has("--cached")) {
    const Args paths = options.operands();
    for (const Arg& path : paths) {
      subcommand == "mv" && &path == &paths.back() ? call.Changes(path) : call.ChangesTree(path);
    }
  }
  WalkGitCommands(call, subcommand, args, options);
  const bool reaches_remote =
      subcommand == "remote" &&
      (InList(options.Operand(0), "show update prune set-head") || options.Has("-f --fetch"));
  const bool client = reaches_remote || InList(subcommand, kGitClients);
  if (client || subcommand == "ls-remote") call.Connects();
  if (client || InList(subcommand, kGitWriters)) {
    call.Writes("changes the repository");
  } else if (subcommand != "ls-remote") {
    call.RunsUnknownCode("is not a known subcommand");
  }
}

}  // namespace

void JudgeGit(ProgramCall& call) {
  for (const Arg& setting : call.options().Values("-c")) {
    if (AsciiLower(setting.text).starts_with("alias.")) {
      const Arg value = setting.From(setting.text.find('=') + 1);
      Arg script = value.text.starts_with('!') ? Arg{} : Arg{.text = "git "};
      script.Append(value.From(script.text.empty() ? 1 : 0));
      call.RunsUnknownCode("is given an alias");
      call.walker().judgements().Guessing([&] { call.walker().WalkText(script.text); });
    } else if (!IsHarmlessGitSetting(setting.text)) {
      call.RunsUnknownCode(Cat("is given the setting ", Cited(setting.text)));
    }
  }
  if (call.operands().empty()) return;
  const Arg& subcommand = call.operands().front();
  if (!subcommand.IsKnown()) return call.Obscure("has a computed subcommand");
  call.NameSubcommand(std::string_view(subcommand.text).substr(0, 80));
  call.walker().scope().InSubshell([&] {
    for (const Arg& directory : call.options().Values("-C")) call.walker().Enter(directory);
    JudgeGitSubcommand(call, subcommand.text, call.operands().subspan(1));
  });
}

}  // namespace paddock::gate
