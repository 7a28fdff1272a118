#include "engine/src/sessions/tenancy.h"

#include "engine/src/model/header.h"
#include "engine/src/sessions/lineage.h"
#include "events/src/base/utf8.h"
#include "sandbox/src/limits/limiter.h"
#include "sandbox/src/policy/access.h"
#include "sandbox/src/policy/location.h"

namespace paddock {
namespace {

constexpr size_t kMostRoots = 256;
constexpr size_t kMostVariableBytes = 65536;

Status AddVariables(const std::map<std::string, std::string>& more, Site& site) {
  for (const auto& [name, value] : more) {
    const bool plain = std::ranges::all_of(
        name, [](unsigned char c) { return c == '_' || (c < 0x80 && std::isalnum(c) != 0); });
    if (name.empty() || !plain || !IsUtf8(value) || Contains(value, '\0')) {
      return Fail(Code::kInvalidArguments, "the variable \"", FirstChars(name, 80),
                  "\" needs a name of letters, digits and \"_\", and a value of UTF-8 text");
    }
    site.env[name] = value;
  }
  size_t bytes = 0;
  for (const auto& [name, value] : site.env) bytes += name.size() + value.size();
  if (bytes <= kMostVariableBytes) return {};
  return Fail(Code::kInvalidArguments, "a session's variables have at most ", kMostVariableBytes,
              " bytes together; put the rest in a file");
}

Result<fs::path> ResolveRoot(std::string_view what, const fs::path& given, const Roots& roots) {
  std::error_code error;
  fs::path path = fs::canonical(Anchored(given, {}), error);
  if (error || Contains(given.native(), '\0') || !IsUtf8(path.native())) {
    return Fail(Code::kNotFound, "cannot use \"", given, "\" for ", what, ": ",
                error ? error.message() : "it is not UTF-8 text", "; give a path that exists");
  }
  if (IsWithinAny(path, {"/proc", "/sys", "/dev"}) && !IsWithin(path, "/dev/shm"))
    return Fail(Code::kInvalidArguments, path, " is the kernel's, and cannot be used for ", what);
  TRY(CheckNotExposing(path, roots));
  return path;
}

Result<fs::path> ResolveDirectory(std::string_view what, const fs::path& given,
                                  const Roots& roots) {
  fs::path path = TRY(ResolveRoot(what, given, roots));
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return path;
  return Fail(Code::kInvalidArguments, "the ", what, " ", given, " is not a directory");
}

Status SetRoots(std::string_view what, const std::optional<std::vector<fs::path>>& given,
                const Roots& roots, std::vector<fs::path>& paths) {
  if (!given) return {};
  if (given->size() > kMostRoots) {
    return Fail(Code::kInvalidArguments, what, " has at most ", kMostRoots,
                " paths; give a directory above them");
  }
  paths.clear();
  for (const fs::path& written : *given) {
    fs::path path = TRY(ResolveRoot(what, written, roots));
    if (!Contains(paths, path)) paths.push_back(std::move(path));
  }
  return {};
}

Status SetImage(const fs::path& given, const Roots& roots, Site& site) {
  const fs::path image = TRY(ResolveDirectory("image", given, roots));
  if (!site.isolated) return Fail(Code::kInvalidArguments, "an image needs isolated; add that");
  if (!site.private_tmp) {
    return Fail(Code::kSandboxUnavailable,
                "an image needs the bwrap backend, which is not the one in use here; see `paddock "
                "doctor`, or leave the image out");
  }
  if (IsWithinAny(image, site.bounds) || IsWithin(image, site.home) ||
      IsWithin(site.workspace, image)) {
    return Fail(Code::kInvalidArguments, "the image ", image,
                " overlaps a directory that the tenant may change; keep it elsewhere");
  }
  site.image = image;
  const View view = ViewOf(FileRules(Mode::kReadOnly, site, roots));
  for (const char* bash : {"/bin/bash", "/usr/bin/bash", "/usr/local/bin/bash"}) {
    if (Locate(bash, LastLink::kFollow, view).entry) return {};
  }
  return Fail(Code::kInvalidArguments, "the image ", image,
              " has no /bin/bash; give the root of an unpacked filesystem that has bash");
}

Status SetLimits(const TenantLimits& wanted, TenantLimits& limits) {
  for (const auto& [limit, value] : wanted) {
    const std::int64_t most = limit == TenantLimit::kTasks ? 4'000'000 : 1'000'000'000;
    if (value < 1 || value > most)
      return Fail(Code::kInvalidArguments, "the limit ", limit, " must be from 1 to ", most);
    limits[limit] = value;
  }
  return CheckLimitGroup(LimitedTree{.limits = wanted}.AsGroup());
}

Status Isolate(const BackendProbe& probe, const Roots& roots, Site& site) {
  const std::optional<Backend> backend = probe();
  if (backend != Backend::kBwrap && backend != Backend::kLandlock) {
    return Fail(Code::kSandboxUnavailable,
                "isolation needs the bwrap or the landlock backend, and neither is in use here; "
                "see `paddock doctor`");
  }
  TRY(CheckNotExposing(site.workspace, roots));
  site.private_tmp = backend == Backend::kBwrap;
  site.bounds = site.write;
  site.bounds.insert(site.bounds.begin(), site.workspace);
  return {};
}

}  // namespace

// Every isolated session reads the system's directories, and runs the programs in them.
Status CheckApartFromSystem(const Site& site, const Roots& roots) {
  const Confinement neighbour{.hide = roots.hide, .isolated = true, .system = roots.system};
  std::vector<fs::path> own = site.write;
  own.push_back(site.workspace);
  if (!site.home.empty()) own.push_back(site.home);
  for (const fs::path& path : own) {
    for (const fs::path& system : roots.system) {
      const bool shown = IsWithin(path, system) && AccessAt(neighbour, path) != Access::kHidden;
      if (!shown && !IsWithin(system, path)) continue;
      return Fail(Code::kInvalidArguments, path, " overlaps ", system,
                  ", which every isolated session can read; keep tenants elsewhere, such as in "
                  "/srv, or list the directory that holds them in sandbox.hide");
    }
  }
  return {};
}

Status ApplyTenancy(const SessionOptions& options, const Roots& roots, const BackendProbe& probe,
                    Header& header) {
  Site& site = header.site;
  site.isolated = options.isolated.value_or(site.isolated);
  TRY(AddVariables(options.env, site));
  TRY(SetRoots("read", options.read, roots, site.read));
  TRY(SetRoots("write", options.write, roots, site.write));
  if (!options.home.empty()) site.home = TRY(ResolveDirectory("home", options.home, roots));
  if (site.isolated && site.bounds.empty()) TRY(Isolate(probe, roots, site));
  if (site.isolated) TRY(CheckApartFromSystem(site, roots));
  if (!options.image.empty()) TRY(SetImage(options.image, roots, site));
  // A repository that lies elsewhere is not the tenant's, unless it is given as a root.
  if (site.isolated && !IsWithinAny(site.git_dir, site.bounds)) site.git_dir.clear();
  TRY(SetLimits(options.limits, header.limits));

  const bool plain = !site.isolated && site.env.empty() && site.read.empty() &&
                     site.write.empty() && site.home.empty() && header.limits.empty();
  if (!plain && !Contains(header.features, kTenancyFeature))
    header.features.emplace_back(kTenancyFeature);
  return {};
}

}  // namespace paddock
