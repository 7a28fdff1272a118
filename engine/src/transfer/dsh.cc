#include "engine/src/transfer/dsh.h"

#include <array>
#include <charconv>

#include "engine/src/model/call_state.h"
#include "engine/src/model/redact.h"
#include "engine/src/transfer/foreign.h"
#include "engine/src/transfer/rows.h"
#include "events/src/base/utf8.h"

namespace paddock {
namespace {

constexpr std::int64_t kNewestDshVersion = 4;

// The code unit of the \u escape that `text` starts with, or 0.
unsigned EscapedUnit(std::string_view text) {
  unsigned unit = 0;
  if (text.size() < 6 || !text.starts_with("\\u")) return 0;
  return std::from_chars(text.data() + 2, text.data() + 6, unit, 16).ptr == text.data() + 6 ? unit
                                                                                            : 0;
}

bool IsHighSurrogate(unsigned unit) { return unit >= 0xd800 && unit < 0xdc00; }
bool IsLowSurrogate(unsigned unit) { return unit >= 0xdc00 && unit < 0xe000; }

// The text of a result, whose `content` is a list of blocks.
std::string ResultText(const Json& content) {
  if (content.is_string()) return content;
  std::vector<std::string> texts;
  for (const Json& block : content) {
    if (Member(block, "text").is_string()) texts.push_back(block["text"]);
  }
  return Join(texts, "\n");
}

// Reads the harness's own lines in a result. Other tools' results may merely quote them.
void ReadMarkers(std::string_view text, CallResult& result) {
  constexpr auto kMarked = std::to_array<std::string_view>({"job_output", "write", "edit"});
  constexpr std::string_view kExit = "[exit code: ";
  const bool shell = result.tool == "bash" || result.tool == "pwsh";
  if (!shell && !Contains(kMarked, result.tool)) return;
  bool killed = false;
  for (std::string_view line : Split(text, '\n')) {
    line = Trim(line.starts_with("Error: ") ? line.substr(line.find(' ')) : line);
    if (line.starts_with("[sandbox: file access denied under ") && line.ends_with(" mode]")) {
      result.sandbox = SandboxFacts{.denied = true};
    } else if (!shell) {
      continue;
    } else if (line.starts_with("[timed out after ")) {
      result.status = CallStatus::kTimeout;
    } else if (line.starts_with(kExit)) {
      std::from_chars(line.data() + kExit.size(), line.data() + line.size(),
                      result.exit_code.emplace());
    } else if (line.starts_with("[killed by signal")) {
      killed = true;
    }
  }
  if (result.status == CallStatus::kOk && (killed || result.exit_code.value_or(0) != 0)) {
    result.status = CallStatus::kFailed;
  }
}

Code RefusalFor(Outcome outcome) {
  if (outcome == Outcome::kRejected) return Code::kApprovalRejected;
  return outcome == Outcome::kCancelled ? Code::kApprovalCancelled : Code::kApprovalUnavailable;
}

}  // namespace

ToolTraits TraitsOfForeignTool(std::string_view tool) {
  const bool reads = Contains(std::to_array<std::string_view>({"read", "grep", "glob"}), tool);
  const Effect effect = tool.starts_with("job_") ? Effect::kTendsJob
                        : reads                  ? Effect::kReads
                                                 : Effect::kChangesElsewhere;
  return {.effect = effect, .command = "command", .path = "file_path", .title = "pattern"};
}

Confinement ForeignConfinement(std::optional<Mode> mode, const fs::path& workspace) {
  Confinement confinement{.mode = mode.value_or(Mode::kDangerFullAccess), .workspace = workspace};
  if (mode == Mode::kWorkspaceWrite) confinement.writable = {workspace, "/tmp"};
  return confinement;
}

std::string RepairJavaScriptJson(std::string_view text) {
  std::string json = ToUtf8(text);
  for (size_t at = json.find('\\'); at != std::string::npos; at = json.find('\\', at + 2)) {
    const std::string_view rest = std::string_view(json).substr(at);
    const unsigned unit = EscapedUnit(rest);
    if (IsHighSurrogate(unit) && IsLowSurrogate(EscapedUnit(rest.substr(6)))) {
      at += 6;
    } else if (IsHighSurrogate(unit) || IsLowSurrogate(unit)) {
      json.replace(at + 2, 4, "fffd");
    }
  }
  return json;
}

bool IsDshHeader(const Json& row) { return Member(row, "type") == "session"; }

DshTranslator::DshTranslator(std::string id, LogContent content, Emit emit)
    : id_(std::move(id)), content_(content), emit_(std::move(emit)) {}

Status DshTranslator::Add(const Json& row) {
  if (!std::exchange(begun_, true)) return Begin(row);
  if (IsDshHeader(row)) return Fail(Code::kCorruptLog, "a second header; import one log at a time");
  const std::string type = TRY(RequireText(row, "type"));
  const Json& data = Member(row, "data");
  if (type == "text-chunks" || type == "reasoning-chunks" || type == "tool-call-chunks") {
    const size_t tokens = Member(data, "texts").size() + Member(data, "args").size();
    return CountRow(row, static_cast<std::int64_t>(tokens));
  }
  if (row.contains("time")) time_ = TRY(RequireInteger(row, "time"));
  TRY(CountRow(row, 1));
  // A streamed token can hold a part of a secret that no mask would know, and its message follows.
  if (type == "assistant/chunk") return {};
  // Compaction repeats a result in a shorter form.
  const Json& operation = Member(row, "surfaceOp");
  const bool replaces = operation == "replace" || Member(operation, "op") == "replace";
  if (type == "tool/result" && replaces) return {};
  return Translate(type, data);
}

Status DshTranslator::Tear() { return Put(record::SessionTorn{}); }

Status DshTranslator::Put(const Record& record) const {
  return emit_(time_, TypeOf(record), DataOf(record));
}

Status DshTranslator::Begin(const Json& header) {
  const std::int64_t version = TRY(RequireInteger(header, "version"));
  if (version < 0 || version > kNewestDshVersion) {
    return Fail(Code::kUnsupportedVersion, "this DeepSeek Harness log has format version ", version,
                ", and Paddock reads versions 0 to ", kNewestDshVersion);
  }
  if (header.contains("createdAt")) time_ = TRY(RequireInteger(header, "createdAt"));
  const std::string source_id = TextOf(header, "id");
  Json data = {{"id", id_.empty() ? source_id : id_},
               {"source_id", source_id},
               {"workspace", TextOf(header, "cwd")},
               {"format", kDshFormat}};
  if (Member(header, "parentSession").is_string()) data["parent"] = header["parentSession"];
  return emit_(time_, record::SessionCreated::kType, Dump(data));
}

Status DshTranslator::CountRow(const Json& row, std::int64_t members) {
  constexpr std::int64_t kLargestSeq = std::int64_t{1} << 53U;
  const char* const key = row.contains("seq0") ? "seq0" : "seq";
  if (row.contains(key)) {
    const std::int64_t seq = TRY(RequireInteger(row, key));
    if (seq <= last_seq_ || seq > kLargestSeq) {
      return Fail(Code::kCorruptLog, "seq ", seq, " is out of order; expected ", next_seq_);
    }
    if (seq > next_seq_) {
      missing_ += seq - next_seq_;
      TRY(Put(record::SessionSkipped{seq - next_seq_}));
    }
    last_seq_ = next_seq_ = seq;
  }
  next_seq_ += members;
  return {};
}

Status DshTranslator::Translate(const std::string& type, const Json& data) {
  if (type == "tool/call") return Call(TRY(RequireText(data, "callId")), data);
  // The model's own program can call tools too. Version 3 renamed the two rows of such a call.
  if (type == "tool/ptc-dispatch-start" || type == "tool/code-dispatch-start") {
    return Call(TRY(RequireText(data, "subCallId")), data);
  }
  if (type == "tool/ptc-dispatch" || type == "tool/code-dispatch") return Dispatched(data);
  if (type == "approval/asked") return Asked(data);
  if (type == "approval/decided") return Decided(data);
  if (type == "tool/result") return Returned(data);
  if (type == "turn/start") return Put(record::TurnStart{});
  if (type == "permission/preset") {
    std::string preset = TRY(RequireText(data, "preset"));
    return Put(record::PresetChosen{std::move(preset)});
  }
  // A value that Paddock does not know is kept as it is, and `verify` reports it.
  if (type == "sandbox/mode" || type == "approval/policy") {
    const char* const field = type == "sandbox/mode" ? "mode" : "policy";
    const std::string value = TRY(RequireText(data, field));
    return emit_(time_, type, Dump({{field, value}}));
  }
  return Keep(type, data);
}

Status DshTranslator::Keep(const std::string& type, const Json& data) const {
  Json kept = Json::object();
  if (content_ == LogContent::kFull) kept = data.is_object() ? data : Json{{"value", data}};
  if (type.starts_with("assistant/")) kept.erase("stream");  // Tokens, as of version 2.
  // The harness sends context of its own as the user's, and replay must not say that a person did.
  const std::string author = TextOf(Member(kept, "source"), "kind");
  if (type == "user/message" && !author.empty() && author != "user") kept["role"] = "system";
  MaskSecrets(kept);
  return emit_(time_, "dsh/" + type, Dump(kept));
}

Status DshTranslator::Call(const std::string& id, const Json& data) {
  const std::string tool = TRY(RequireText(data, "name"));
  const Json& given = Member(data, "arguments");
  const std::string text = given.is_object() ? Dump(given) : TextOf(data, "arguments");
  const Json arguments = ParseJson(RepairJavaScriptJson(text), kMaxLineBytes).value_or(Json());
  LoggedArguments logged = ArgumentsToLog(arguments, TraitsOfForeignTool(tool), content_);
  if (logged.summary.empty()) {
    std::string other = arguments.is_object() ? TextOf(arguments, "path") : text;
    if (other.empty()) other = TextOf(arguments, "description");
    logged.summary = ArgumentsToLog({{"title", other}}, {.title = "title"}, content_).summary;
  }
  calls_[id] = {tool, logged.json};
  return Put(record::ToolCall{id, tool, std::move(logged.json), std::move(logged.summary)});
}

Status DshTranslator::Asked(const Json& data) {
  constexpr std::string_view kOpening = "escalate sandbox to ";
  Ask ask{.call_id = TextOf(data, "callId"), .tool = TextOf(data, "toolName"), .arguments = "{}"};
  ask.id = TRY(RequireText(data, "id"));
  if (const auto call = calls_.find(ask.call_id); call != calls_.end()) {
    ask.tool = call->second.tool;
    if (!call->second.arguments.empty()) ask.arguments = call->second.arguments;
  }
  const std::string reason = ask.summary = MaskText(TextOf(data, "reason"));
  if (const size_t colon = reason.find(':'); reason.starts_with(kOpening)) {
    ask.summary = reason.substr(0, colon);
    if (colon != std::string::npos) ask.justification = Trim(reason.substr(colon + 1));
    if (const auto mode = Parse<Mode>(ask.summary.substr(kOpening.size())))
      ask.request.mode = *mode;
  }
  call_of_ask_[ask.id] = ask.call_id;
  return Put(record::ApprovalAsked{std::move(ask)});
}

Status DshTranslator::Decided(const Json& data) {
  const std::string id = TRY(RequireText(data, "id"));
  const std::string outcome = TRY(RequireText(data, "outcome"));
  const auto asked = call_of_ask_.extract(id);
  const std::string call_id = asked ? asked.mapped() : "";
  const auto call = calls_.find(call_id);
  if (const auto known = Parse<Outcome>(outcome); known && call != calls_.end()) {
    call->second.answer = *known;
  }
  return emit_(time_, record::ApprovalDecided::kType,
               Dump({{"id", id}, {"call_id", call_id}, {"outcome", outcome}}));
}

Status DshTranslator::Dispatched(const Json& data) {
  const std::string id = TRY(RequireText(data, "subCallId"));
  if (!calls_.contains(id)) TRY(Call(id, data));  // The earliest logs have no row for the start.
  return Finished(id, data, Member(data, "error"));
}

// A result's fields are in its message as of version 4. Before that they are in the message's first
// block, and in the earliest logs straight in `data`.
Status DshTranslator::Returned(const Json& data) {
  const Json& message = Member(data, "message");
  const Json& error = Member(data, "error");
  if (message.is_null()) return Finished(TRY(RequireText(data, "callId")), data, error);
  const Json& blocks = Member(message, "content");
  const bool wrapped = !message.contains("toolCallId") && blocks.is_array() && !blocks.empty();
  const Json& body = wrapped ? blocks[0] : message;
  return Finished(TRY(RequireText(body, "toolCallId")), body, error);
}

Status DshTranslator::Finished(const std::string& id, const Json& body, const Json& error) {
  Report report{.content = ResultText(Member(body, "content"))};
  CallResult& result = report.result;
  result.call_id = id;
  const auto call = calls_.extract(result.call_id);
  if (call) result.tool = call.mapped().tool;

  const bool failed = Member(body, "isError") == true;
  result.status = failed ? CallStatus::kFailed : CallStatus::kOk;
  ReadMarkers(report.content, result);
  const std::string cause = TextOf(error, "code");
  if (const auto code = Parse<Code>(cause)) result.code = *code;
  if (cause.starts_with("ABORTED")) result.status = CallStatus::kCancelled;
  if (result.code == Code::kFsSandboxDenied) result.sandbox = SandboxFacts{.denied = true};
  if (result.code == Code::kSandboxUnavailable) result.status = CallStatus::kError;
  const std::optional<Outcome> answer = call ? call.mapped().answer : std::nullopt;
  if (failed && answer && !Allows(*answer)) {
    result.status = CallStatus::kRefused;
    result.code = RefusalFor(*answer);
  }

  const bool denied = result.sandbox.has_value();
  Json logged = Json::parse(DataOf(record::ToolResult{Redacted(std::move(report), content_)}));
  logged["sandbox"] = {{"denied", denied}};
  for (const char* unstated : {"stdout_bytes", "stderr_bytes", "duration_ms"})
    logged.erase(unstated);
  return emit_(time_, record::ToolResult::kType, Dump(logged));
}

}  // namespace paddock
