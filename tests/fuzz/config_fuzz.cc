// The configuration file, from its bytes to its cross-checks.
#include "engine/src/config/config.h"
#include "events/src/base/utf8.h"
#include "tests/fuzz/fuzz.h"

namespace paddock {
namespace {

FUZZ_TARGET(config, input) {
  const Result<Config> config = ParseConfig(input, "c.toml");
  if (!config) {
    const auto& [code, message] = config.error();
    FUZZ_CHECK(code == Code::kInvalidConfig && message.starts_with("c.toml:"));
    FUZZ_CHECK(IsUtf8(message) && message.find('\n') == std::string::npos);
    return;
  }
  FUZZ_CHECK(config->timeout_s >= 1 && config->timeout_s <= config->max_timeout_s);
  FUZZ_CHECK(FindPreset(config->presets, config->default_preset.name) == config->default_preset);
  FUZZ_CHECK(!config->unconfined() ||
             config->default_preset.policy.mode == Mode::kDangerFullAccess);
  FUZZ_CHECK(std::ranges::all_of(config->write, &fs::path::is_absolute));
}

}  // namespace
}  // namespace paddock
