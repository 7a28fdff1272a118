#include "engine/src/calls/submission.h"

#include "approval/src/gate/spelling.h"
#include "engine/src/model/redact.h"
#include "engine/src/tools/schema.h"
#include "events/src/base/crypto.h"
#include "events/src/base/utf8.h"
#include "sandbox/src/network/hosts.h"

namespace paddock {
namespace {

// Absent unless the tool declares an argument for that purpose, and the call gives it.
std::optional<std::string> Declared(const ToolArguments& arguments, std::string_view name) {
  return !name.empty() && arguments.Has(name) ? std::optional(arguments.Text(name)) : std::nullopt;
}

std::vector<std::string> DeclaredPaths(const ToolArguments& arguments, const ToolTraits& traits) {
  return traits.PathsIn(Declared(arguments, traits.path).value_or(""));
}

Status ReadEscalation(Submission& call) {
  const ToolArguments& arguments = call.arguments;
  Widening& request = call.request;
  if (arguments.Has(kWantedMode))
    request.mode = TRY(Parse<Mode>(FirstChars(arguments.Text(kWantedMode), 80)));
  if (arguments.Has(kWantedNetwork)) {
    request.network = TRY(Parse<Network>(FirstChars(arguments.Text(kWantedNetwork), 80)));
  }
  for (const std::string& path : arguments.Texts(kWantedPaths))
    request.write_paths.emplace_back(path);
  request.hosts = arguments.Texts(kWantedHosts);
  for (std::string& host : request.hosts) host = TRY(ParseHostPattern(host));
  call.justification = std::string(Trim(arguments.Text(kJustification)));

  if (request == Widening() && !call.justification.empty()) {
    return Fail(Code::kInvalidArguments,
                "a justification goes with a request for more access; for a plain call leave it "
                "out, or set ",
                kWantedMode, " to \"", kUnchanged, "\"");
  }
  if (request != Widening() && call.justification.empty()) {
    return Fail(
        Code::kInvalidArguments,
        "a request for more access needs a justification; add one, or leave the request out");
  }
  return {};
}

Status CheckPaths(const ToolArguments& arguments, const ToolTraits& traits) {
  constexpr size_t kLongestPath = 4095;
  std::vector<std::string> paths = DeclaredPaths(arguments, traits);
  paths.push_back(Declared(arguments, traits.workdir).value_or(""));
  if (traits.can_escalate())
    std::ranges::move(arguments.Texts(kWantedPaths), std::back_inserter(paths));
  for (const std::string_view path : paths) {
    if (path.size() > kLongestPath)
      return Fail(Code::kInvalidArguments, "a path is at most ", kLongestPath, " bytes long");
    // A model is told of these two. Taken as names, they would make a directory in the workspace.
    const std::string_view first = path.substr(0, path.find('/'));
    if (first == "$TMPDIR" || first == "${TMPDIR}" || first == "$HOME" || first == "${HOME}") {
      return Fail(Code::kInvalidArguments, "only bash expands variables; give the path that `echo ",
                  first, "` prints there, or write ./", first, " for a file of that name");
    }
  }
  return {};
}

// "version-trace-parent-flags". A version after 00 may add fields.
Status CheckTraceparent(std::string_view text) {
  constexpr size_t kLongest = 512;
  const std::vector<std::string_view> fields = Split(text.substr(0, kLongest), '-');
  const auto is_hex = [&](size_t field, size_t digits) {
    return fields[field].size() == digits &&
           fields[field].find_first_not_of("0123456789abcdef") == std::string_view::npos;
  };
  const auto is_id = [&](size_t field, size_t digits) {
    return is_hex(field, digits) && fields[field] != std::string(digits, '0');
  };
  const bool printable = std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; });
  if (text.size() <= kLongest && printable && fields.size() >= 4 && is_hex(0, 2) &&
      fields[0] != "ff" && (fields[0] != "00" || fields.size() == 4) && is_id(1, 32) &&
      is_id(2, 16) && is_hex(3, 2)) {
    return {};
  }
  return Fail(Code::kInvalidArguments, "the traceparent \"", FirstChars(text, 80),
              "\" is not in W3C's format; give 00-TRACE-PARENT-FLAGS, with 32, 16 and 2 lower-case "
              "hex digits and ids that are not all zeros, or leave it out");
}

Status CheckSubmission(const Toolbox& tools, const Result<ToolArguments>& parsed,
                       const std::string& traceparent, Submission& call) {
  if (!traceparent.empty()) TRY(CheckTraceparent(traceparent));
  call.traceparent = traceparent;
  call.tool = TRY(tools.Find(call.tool_name));
  TRY(parsed);
  const ToolSpec& spec = call.tool->spec();
  call.always_asks = spec.always_asks;
  TRY(CheckArguments(spec, call.arguments));
  TRY(call.tool->Validate(call.arguments));
  TRY(CheckPaths(call.arguments, spec.traits));
  return spec.traits.can_escalate() ? ReadEscalation(call) : Status();
}

}  // namespace

Submission Submit(const Log& log, const Toolbox& tools, const std::string& session,
                  const CallRequest& request) {
  const Result<ToolArguments> parsed = ToolArguments::Parse(request.arguments);
  Submission call{.session = session,
                  .call_id = request.call_id,
                  .tool_name = ToUtf8(FirstChars(request.tool, 80)),
                  .by = log.ActorFor(request.by),
                  .on_ask = request.on_ask,
                  .input_fd = request.input_fd,
                  .arguments = parsed.value_or(ToolArguments())};
  if (const Status checked = CheckSubmission(tools, parsed, request.traceparent, call); !checked)
    call.fault = checked.error();
  // A resend may spell the same arguments in another way.
  call.digest = log.Digest({call.tool_name + (call.has_input() ? " <stdin" : ""),
                            parsed ? call.arguments.Encoded() : request.arguments});
  return call;
}

Operands Submission::OperandsIn(const Site& site) const {
  const auto anchored = [&](const fs::path& path) {
    return Anchored(path, site.workspace, site.own_home());
  };
  const std::optional<std::string> workdir = Declared(arguments, traits().workdir);
  Operands operands{Declared(arguments, traits().command),
                    workdir ? anchored(*workdir) : site.workspace};
  for (const std::string& path : DeclaredPaths(arguments, traits())) {
    operands.paths.push_back(anchored(path));
  }
  return operands;
}

Subject Submission::SubjectIn(const Site& site, const Log& log) const {
  Operands operands = OperandsIn(site);
  if (operands.command) {
    return {log.Digest({tool_name, Trim(*operands.command)}),
            log.Digest({tool_name, CanonicalSpelling(*operands.command)})};
  }
  if (operands.paths.empty()) return {digest, digest};
  std::vector<std::string_view> beside(kEscalationArguments.begin(), kEscalationArguments.end());
  if (traits().find_paths == nullptr) beside.push_back(traits().path);
  std::ranges::transform(operands.paths, operands.paths.begin(), Normal);
  const std::string paths = Join(operands.paths, "\n");
  return {log.Digest({tool_name, paths, arguments.Encoded(beside)}),
          log.Digest({tool_name, paths})};
}

record::ToolCall CallRecordOf(const Submission& call, LogContent content) {
  LoggedArguments logged =
      ArgumentsToLog(call.arguments.value(), TraitsOfTool(call.tool_name), content);
  return {call.call_id,
          call.tool_name,
          std::move(logged.json),
          std::move(logged.summary),
          call.digest,
          call.has_input(),
          call.by,
          call.always_asks,
          call.traceparent};
}

Ask MaskedAsk(const Submission& call, Ask ask) {
  AskMasker masker;
  ask.id = "a" + RandomHex(8);
  ask.call_id = call.call_id;
  ask.arguments = ArgumentsToApprove(call.arguments.value(), TraitsOfTool(call.tool_name), masker);
  if (ask.diff) ask.diff = DiffToApprove(*ask.diff, masker);
  ask.summary = masker.Mask(MaskAs::kSource, ask.summary);
  ask.summary += masker.Notice();
  ask.masked = masker.count();
  ask.justification = MaskText(ask.justification);
  return ask;
}

}  // namespace paddock
