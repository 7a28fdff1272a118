#include "engine/src/core/core.h"

#include <pwd.h>
#include <unistd.h>

#include <array>

#include "engine/src/core/default_log.h"
#include "engine/src/jobs/jobs.h"
#include "engine/src/tools/toolbox.h"
#include "events/src/base/crypto.h"
#include "events/src/base/utf8.h"
#include "events/src/sqlite/sqlite_store.h"

namespace paddock {
namespace {

// The workers mostly wait for commits, which they share.
constexpr size_t kWorkerThreads = 8;
constexpr size_t kFileThreads = 4;
constexpr size_t kCallbackThreads = 4;

std::string LookUpUserName() {
  std::array<char, 4096> buffer{};
  passwd entry{};
  passwd* found = nullptr;
  ::getpwuid_r(::getuid(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->pw_name : Cat("uid ", ::getuid());
}

Result<fs::path> MadeAbsolute(const fs::path& path) {
  std::error_code error;
  fs::path absolute = fs::absolute(path, error);
  if (!error && IsUtf8(absolute.native())) return absolute;
  return Fail(Code::kInvalidArguments, "cannot use the path \"", path,
              "\" for the state directory or configuration; give an absolute one, in UTF-8");
}

Result<Config> ReadConfig(const EngineOptions& options) {
  if (options.config_file.empty()) return ParseConfig(options.config_text, "the configuration");
  const fs::path file = TRY(MadeAbsolute(options.config_file));
  std::error_code ignored;
  // A file that cannot be reached may well exist, and must not be taken for none.
  const bool missing = fs::symlink_status(file, ignored).type() == fs::file_type::not_found;
  Config config = TRY(options.config_optional && missing ? ParseConfig("", "") : LoadConfig(file));
  config.file = file;
  return config;
}

}  // namespace

Result<std::shared_ptr<Core>> Core::Open(EngineOptions options) {
  if (!options.log) options.log = StderrLog();
  options.home = TRY(MadeAbsolute(options.home));
  Config config = TRY(ReadConfig(options));
  config.sandbox.log = options.log;
  Sandbox sandbox = TRY(Sandbox::Create(config.sandbox));
  std::shared_ptr<Store> store =
      TRY(OpenSqliteStore(options.home, {.create = options.mode == OpenMode::kCreate,
                                         .read_only = options.mode == OpenMode::kReadOnly,
                                         .log = options.log}));
  return std::make_shared<Core>(std::move(options), std::move(config), std::move(store),
                                std::move(sandbox));
}

Core::Core(EngineOptions options, Config config, std::shared_ptr<Store> store, Sandbox sandbox)
    : log_(std::move(options.log)),
      config_(std::move(config)),
      settings_(config_, options.home),
      jobs_allowed_(options.jobs),
      name_(store->presence()),
      salt_(store->salt()),
      store_(std::move(store)),
      sandbox_(std::make_shared<Sandbox>(std::move(sandbox))),
      traffic_(config_.running_calls),
      workers_(kWorkerThreads, log_),
      file_workers_(kFileThreads, log_),
      callbacks_(kCallbackThreads, log_),
      watcher_([this](const auto& body) {
        Status read = Read(body);
        // No lock or cancel could reach what runs here any more.
        if (!read && IsLost()) Interrupt(std::nullopt, std::nullopt, {Itself(), "the log is gone"});
        return read;
      }),
      jobs_(std::make_unique<Jobs>()),
      tools_(std::make_unique<Toolbox>(config_)) {}

Core::~Core() { Close(); }

void Core::Close() {
  // Takes a member out under the lock, to be destroyed outside it.
  const auto drop = [this](auto& member) {
    std::unique_lock lock(mutex_);
    const auto taken = std::exchange(member, {});
    lock.unlock();
  };
  std::call_once(closed_, [&] {
    traffic_.Close();
    jobs_->Close();
    drop(sandbox_);
    watcher_.Stop();
    workers_.Stop();
    file_workers_.Stop();
    callbacks_.Stop();
    // The host's functions may hold a Session, and through it this.
    drop(answerers_);
    tools_->Clear();
    drop(store_);
  });
}

bool Core::Interrupt(const std::optional<std::set<std::string>>& sessions,
                     const std::optional<std::string>& call_id, const Cancellation& why) {
  const auto meant = [&](const std::string& session, const std::string& id) {
    return (!sessions || sessions->contains(session)) && (!call_id || id == *call_id);
  };
  const bool any = traffic_.Cancel(meant, why);
  jobs_->Cancel(meant, why);
  return any;
}

bool Core::IsLost() const {
  const Result<std::shared_ptr<Store>> open = store();
  return open && (*open)->lost();
}

Result<std::shared_ptr<Store>> Core::store() const {
  const std::scoped_lock lock(mutex_);
  if (store_) return store_;
  return Fail(Code::kEngineClosed, "the engine has been closed");
}

std::shared_ptr<const Sandbox> Core::sandbox() const {
  const std::scoped_lock lock(mutex_);
  return sandbox_;
}

Result<Standing> Core::StandingOf(const SessionView& log) const {
  return FoldStanding(log, std::bind_front(&Settings::Record, &settings_));
}

Actor Core::ActorFor(const std::string& by) const {
  if (!by.empty()) return {ToUtf8(FirstChars(by, 256)), ::getuid()};
  std::call_once(user_looked_up_, [&] { user_ = LookUpUserName(); });
  return {user_, ::getuid()};
}

Actor Core::Itself() { return {"paddock", ::getuid()}; }

bool Core::IsAlive(std::string_view engine) const {
  const Result<std::shared_ptr<Store>> open = store();
  return !open || (*open)->IsPresent(engine);
}

std::string Core::Digest(std::initializer_list<std::string_view> parts) const {
  return Sha256({salt_, Sha256(parts)}).substr(0, 32);
}

void Core::AddAnswerer(Answerer answerer) {
  const std::scoped_lock lock(mutex_);
  if (answerer && store_) answerers_.push_back(std::move(answerer));
}

std::vector<Answerer> Core::answerers() const {
  const std::scoped_lock lock(mutex_);
  return answerers_;
}

}  // namespace paddock
