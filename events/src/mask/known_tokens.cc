// Tokens that their issuers made recognisable.
#include <array>

#include "events/src/mask/scan.h"

namespace paddock::mask {
namespace {

struct TokenFormat {
  std::string_view prefix;
  size_t shortest_rest = 16;
  bool dotted = false;  // Whether dots join several parts.
};

// clang-format off
constexpr auto kTokenFormats = std::to_array<TokenFormat>({
    {"ghp_", 8}, {"gho_", 8}, {"ghu_", 8}, {"ghs_", 8}, {"ghr_", 8}, {"github_pat_", 8},  // GitHub
    {"glpat-", 8, true}, {"gldt-"}, {"glrt-"}, {"glptt-"}, {"glcbt-"},                    // GitLab
    {"sk-ant-", 8}, {"sk-proj-", 8}, {"sk-"},                                  // Anthropic, OpenAI
    {"AKIA"}, {"ASIA"},                                                        // AWS
    {"xoxb-", 8}, {"xoxp-", 8}, {"xoxa-", 8}, {"xoxr-", 8}, {"xoxs-", 8}, {"xapp-"},      // Slack
    {"AIza", 30}, {"ya29.", 16, true}, {"GOCSPX-"},                            // Google
    {"sk_live_", 8}, {"sk_test_", 8}, {"rk_live_", 8}, {"rk_test_", 8}, {"whsec_"},       // Stripe
    {"npm_", 30}, {"pypi-", 40}, {"rubygems_", 40}, {"dckr_pat_"},             // Registries
    {"hf_", 30}, {"gsk_", 30}, {"xai-", 30}, {"pplx-", 30}, {"r8_", 30},       // Model hosts
    {"dop_v1_"}, {"doo_v1_"}, {"shpat_"}, {"shpss_"}, {"lin_api_"}, {"sbp_", 30}, {"glsa_"},
    {"SG.", 40, true}, {"hvs.", 20}, {"tskey-"}, {"ATATT", 30}, {"AGE-SECRET-KEY-"},
    {"eyJ", 16, true},                                                         // JSON Web Tokens
});
// clang-format on

constexpr auto kStartsToken = [] {
  std::array<bool, 256> starts{};
  for (const TokenFormat& format : kTokenFormats) starts.at(format.prefix.front()) = true;
  return starts;
}();

bool IsTokenChar(char c) { return IsAlnum(c) || c == '_' || c == '-'; }

// Tells a token from an identifier such as npm_config_user_agent or sk-learn-compatible-models.
bool LooksIssued(std::string_view rest, size_t shortest) {
  if (rest.size() < shortest) return false;
  for (size_t start = 0; start < rest.size();) {
    const size_t end = RunEnd(rest, start, IsAlnum);
    const std::string_view part = rest.substr(start, end - start);
    if (part.size() >= 16 || (part.size() >= 6 && !std::ranges::all_of(part, IsLower))) return true;
    start = end + 1;
  }
  return false;
}

// Whether a word begins at `start`. The letter of an escape such as \n is not part of one.
bool StartsWord(std::string_view text, size_t start) {
  if (start == 0 || !IsAlnum(text[start - 1])) return true;
  return start >= 2 && text[start - 2] == '\\';
}

// URLs whose last segment is all that it takes to use them.
void FindWebhookKeys(std::string_view text, Spans& found) {
  for (const std::string_view start :
       {"hooks.slack.com/services/", "discord.com/api/webhooks/", "api.telegram.org/bot"}) {
    for (size_t at = text.find(start); at != std::string_view::npos; at = text.find(start, at)) {
      const size_t path = at + start.size();
      const bool bot = start.ends_with("bot");
      at = RunEnd(text, path, [&](char c) { return IsTokenChar(c) || c == (bot ? ':' : '/'); });
      const size_t key = RunStart(text, at, IsTokenChar);
      if (at - key >= 20 && key > path) found.push_back({key, at, /*by_form=*/true});
    }
  }
}

}  // namespace

void FindKnownTokens(std::string_view text, Spans& found) {
  for (size_t at = 0; at < text.size(); ++at) {
    if (!kStartsToken.at(static_cast<unsigned char>(text[at])) || !StartsWord(text, at)) continue;
    const auto* format = std::ranges::find_if(kTokenFormats, [&](const TokenFormat& candidate) {
      return text[at] == candidate.prefix.front() && text.substr(at).starts_with(candidate.prefix);
    });
    if (format == kTokenFormats.end()) continue;
    const size_t start = at + format->prefix.size();
    size_t end = RunEnd(text, start, format->dotted ? IsNameChar : IsTokenChar);
    while (end > start && text[end - 1] == '.') --end;
    const std::string_view rest = text.substr(start, end - start);
    // Any JSON object in base64 starts as a web token does, but only a token has several parts.
    const bool mere_json = format->prefix == "eyJ" && !IsAnyOf('.', rest);
    if (!mere_json && LooksIssued(rest, format->shortest_rest)) {
      found.push_back({at, end, /*by_form=*/true});
    }
    at = end - 1;
  }
  FindWebhookKeys(text, found);
}

}  // namespace paddock::mask
