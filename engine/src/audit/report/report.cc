// Fills report.html with the style, the script and the session's data. Only the script turns the
// data into the page.
#include "engine/src/audit/report/report.h"

#include <array>
#include <charconv>

#include "engine/src/audit/report/data.h"
#include "events/src/base/crypto.h"
#include "events/src/base/strings.h"

namespace paddock {

namespace embedded {
std::string_view ReportHtml();
std::string_view ReportCss();
std::string_view ReportTextJs();
std::string_view ReportLogJs();
std::string_view ReportRowsJs();
std::string_view ReportAddressJs();
std::string_view ReportListJs();
std::string_view ReportBandJs();
std::string_view ReportPageJs();
}  // namespace embedded

namespace {

// How a Content-Security-Policy names an inline script or style: its SHA-256 in base 64.
std::string PolicySource(std::string_view text) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const std::string hex = Sha256({text}) + "00";
  std::string source = "sha256-";
  for (size_t at = 0; at < hex.size(); at += 3) {
    unsigned bits = 0;
    std::from_chars(&hex[at], &hex[at] + 3, bits, 16);
    source += {kDigits[bits / 64], kDigits[bits % 64]};
  }
  source.back() = '=';
  return source;
}

// Each part uses only those before it, until the last one starts them.
std::string ReportScript() {
  using namespace embedded;
  return Cat("\"use strict\";\n", ReportTextJs(), ReportLogJs(), ReportRowsJs(), ReportAddressJs(),
             ReportListJs(), ReportBandJs(), ReportPageJs());
}

}  // namespace

Status WriteReport(const Log& log, const Settings& settings, const SessionInfo& session,
                   const Verdict& verdict, const Progress& progress,
                   const Sink<std::string_view>& sink) {
  const std::string style_hash = PolicySource(embedded::ReportCss());
  const std::string script = ReportScript();
  const std::string script_hash = PolicySource(script);
  const auto slots = std::to_array<std::pair<std::string_view, std::optional<std::string_view>>>(
      {{"{{style_hash}}", style_hash},
       {"{{script_hash}}", script_hash},
       {"{{style}}", embedded::ReportCss()},
       {"{{data}}", std::nullopt},
       {"{{script}}", script}});
  std::string_view page = embedded::ReportHtml();
  for (const auto& [slot, text] : slots) {
    const size_t start = page.find(slot);
    TRY(sink(page.substr(0, start)));
    TRY(text ? sink(*text) : WriteReportData(log, settings, session, verdict, progress, sink));
    page.remove_prefix(start + slot.size());
  }
  return sink(page);
}

}  // namespace paddock
