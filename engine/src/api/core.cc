#include "engine/src/api/core.h"

#include "engine/src/model/tags.h"
#include "engine/src/runtime/machine.h"
#include "engine/src/runtime/server_secrets.h"
#include "engine/src/sessions/sweeper.h"
#include "events/src/base/io.h"
#include "events/src/base/utf8.h"
#include "events/src/log/open.h"

namespace paddock {
namespace {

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
  Diagnostics diagnostics(options);
  options.log = diagnostics.AsLogSink();
  options.home = TRY(MadeAbsolute(options.home));
  options.machine = TRY(options.store.empty() ? "" : NameThisMachine(options.machine));
  Config config = TRY(ReadConfig(options));
  config.sandbox.log = options.log;
  Sandbox sandbox = TRY(Sandbox::Create(config.sandbox));
  std::shared_ptr<Store> store =
      TRY(OpenStore(options.home, {.create = options.mode == OpenMode::kCreate,
                                   .read_only = options.mode == OpenMode::kReadOnly,
                                   .log = options.log,
                                   .url = options.store,
                                   .lease = std::chrono::seconds(config.lease_s),
                                   .usual_tags = {Cat(kRunningTag), Cat(kOpenAskTag)}}));
  if (!options.store.empty()) {
    if (options.mode == OpenMode::kCreate) TRY(MakePrivateDirectories(options.home));
    HideServer(store->access(), config);
    sandbox = TRY(Sandbox::Create(WithoutServerVariables(config.sandbox, options.store)));
  }
  return std::make_shared<Core>(options, std::move(config), std::move(store), std::move(sandbox),
                                std::move(diagnostics));
}

Core::Core(const EngineOptions& options, Config config, std::shared_ptr<Store> store,
           Sandbox sandbox, Diagnostics diagnostics)
    : settings_(std::move(config), options.home, options.machine),
      store_url_(options.store),
      log_(std::make_shared<Log>(std::move(store), std::move(diagnostics))),
      pools_(options.log),
      sandbox_(std::make_shared<Sandbox>(std::move(sandbox))),
      slots_(settings_.config().running_calls),
      jobs_(settings_.config().jobs),
      tools_({{MakeBashTool(settings_.config(), options.jobs)},
              MakeFileTools(settings_.config(), settings_.state()),
              MakeJobTools(settings_.config(), jobs_)}),
      credentials_(settings_.config(), pools_.callbacks, options.credentials) {
  if (!options.store.empty() && options.mode == OpenMode::kCreate && options.jobs)
    sweeper_ = StartSweeper(*log_, settings_);
}

void Core::Close() {
  std::call_once(closed_, [&] {
    if (const auto store = log_->store()) (*store)->Hurry();
    in_flight_.Close();
    sweeper_.reset();
    supervisor_.disk.Close();
    supervisor_.history.Close();
    sandbox_.reset();
    log_->watcher().Stop();
    pools_.Stop();
    // The host's functions may hold a Session, and through it this.
    answerers_.Close();
    credentials_.Close();
    tools_.Clear();
    log_->Close();
  });
}

const Diagnosis& Core::Probed() {
  std::call_once(probed_, [this] {
    if (const auto open = sandbox()) machine_ = open->Diagnose();
  });
  return machine_;
}

bool Core::Interrupt(const InterruptOptions& options) {
  const auto meant = [&](const std::string& session, const std::string& call_id,
                         const std::vector<std::string>& ancestors) {
    return (options.session.empty() || session == options.session ||
            (options.lock && Contains(ancestors, options.session))) &&
           (!options.call_id || call_id == *options.call_id);
  };
  return in_flight_.Cancel(
      meant, {log_->ActorFor(options.by),
              options.lock ? LockReason(options.reason) : std::string(kCancelReason)});
}

}  // namespace paddock
