#include "approval/src/gate/programs/queries.h"

#include <algorithm>
#include <array>

#include "events/src/base/strings.h"
#include "events/src/base/word_list.h"

namespace paddock::gate {
namespace {

struct Queries {
  std::string_view names;
  // Whole argument lists, between commas. "a|b" is either word, "?" is any one word, and a last
  // "*" is all the rest.
  std::string_view forms;
  std::string_view unless;  // Options that make any of them more than a query.
};

constexpr std::string_view kAnyProgram = "--version|--help";

// clang-format off
constexpr auto kQueries = std::to_array<Queries>({
    {"cargo rustup npm pnpm pip pipx uv poetry conda go git gem dotnet docker kubectl",
     "? --help|-h, help *"},

    {"python pypy",
     "-V|-VV|-h, -m pip|pytest|mypy|ruff|black|flake8|venv --version|--help, -m pip -V, "
     "-m pip list|show|freeze|check *, -m site|sysconfig, -m json.tool, -m json.tool ?",
     "-o -u --outdated --uptodate"},
    {"pip", "-V|-h, list|show|freeze|check *, config list|get *, cache dir|info|list",
     "-o -u --outdated --uptodate"},
    {"uv", "-V|-h, pip list|show|freeze|check|tree *, cache|python|tool dir", "--outdated"},
    {"poetry", "-V|-h, env info|list *"},
    {"pytest mypy ruff black flake8 pylint pipx tox", "-V|-h"},
    {"conda", "-V|-h, info, list *, env list"},
    {"pyenv rbenv", "-v, version|versions|root, which ?"},

    {"node nodejs", "-v|-h, -c|--check ?"},
    {"npm pnpm", "-v|-h, ls|list|ll|explain|why|root|prefix *, config get|list|ls *, pkg get *, run"},
    {"npx yarn bun corepack tsc eslint prettier", "-v|-h"},
    {"deno", "-v|-V|-h"},

    {"go", "version|env|list|doc *, mod graph|why *", "-w -u -versions -toolexec -mod=mod"},
    {"gofmt", "*", "-w -cpuprofile"},

    {"cargo", "-V|-vV|-Vv|-h|--list|version, locate-project *, fmt --check, fmt -- --check, "
              "fmt --all --check, fmt --all -- --check, clippy|fmt --version"},
    {"rustc", "-V|-vV|-Vv|-h, --version --verbose, --print|--explain ?"},
    {"rustfmt", "-V|-h, --check *"},
    {"rustup", "-V|-h, show *, which ?, toolchain|target|component list *"},

    {"java javac kotlin kotlinc scala", "-version|-help|-h"},
    {"jar", "tf|tvf|-tf|-tvf ?"},
    {"mvn gradle", "-v|-version|-h"},

    {"cc c++ gcc g++ clang clang++", "-v|-dumpversion|-dumpfullversion|-dumpmachine"},
    {"make ld ruby perl php lua luajit gem bundle composer docker", "-v"},
    {"curl wget ssh", "-V"},
    {"dotnet", "--info|--list-sdks|--list-runtimes"},
    {"bazel terraform", "version"},
    {"git", "lfs version"},
});
// clang-format on

bool HasForm(Args args, std::string_view form) {
  for (const std::string_view word : Split(Trim(form), ' ')) {
    if (word == "*") return true;
    if (args.empty() || !args.front().IsKnown() || args.front().wildcard) return false;
    const std::string& given = args.front().text;
    if (word == "?" ? given.starts_with('-') : !Contains(Split(word, '|'), given)) return false;
    args = args.subspan(1);
  }
  return args.empty();
}

bool HasAnyForm(Args args, const Queries& queries) {
  const auto excluded = [&](const Arg& arg) {
    const std::string_view text = arg.text;
    return !queries.unless.empty() && (arg.known == 0 || InList(text, queries.unless) ||
                                       InList(text.substr(0, text.find('=')), queries.unless));
  };
  return std::ranges::any_of(Split(queries.forms, ','),
                             [&](std::string_view form) { return HasForm(args, form); }) &&
         std::ranges::none_of(args, excluded);
}

}  // namespace

bool IsQuery(const ProgramCall& call) {
  if (call.program().effect >= Habit::kObscures) return false;
  const std::string_view name = WithoutVersion(call.name());
  return HasForm(call.args(), kAnyProgram) ||
         std::ranges::any_of(kQueries, [&](const Queries& queries) {
           return InList(name, queries.names) && HasAnyForm(call.args(), queries);
         });
}

}  // namespace paddock::gate
