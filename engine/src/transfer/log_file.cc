#include "engine/src/transfer/log_file.h"

#include <charconv>

#include <paddock/json.h>

#include "engine/src/transfer/dsh.h"
#include "engine/src/transfer/rows.h"
#include "engine/src/transfer/signed_head.h"
#include "events/src/base/fields.h"
#include "events/src/log/hash.h"

namespace paddock {
namespace {

Result<Json> ParseRow(std::string_view line) {
  constexpr std::string_view kShape = "each line must be one JSON object";
  if (line.starts_with('[')) {
    return Fail(Code::kCorruptLog, kShape, ", not a list; convert the file: jq -c '.[]'");
  }
  if (line == "{")
    return Fail(Code::kCorruptLog, kShape, "; join an indented file's lines: jq -c .");
  if (!line.starts_with('{')) return Fail(Code::kCorruptLog, kShape);
  Result<Json> row = ParseJson(line, kMaxLineBytes, kMaxEventDepth + 1);
  if (row) return row;
  if (line.find("}\r{") != std::string_view::npos) {
    return Fail(Code::kCorruptLog, "the lines end in a bare CR; convert the file: tr '\\r' '\\n'");
  }
  // The parser has seen only this line, and would call it the first.
  constexpr std::string_view kOwnCount = "line 1, ";
  std::string message = row.error().message;
  if (const size_t at = message.find(kOwnCount); at != std::string::npos) {
    message.erase(at, kOwnCount.size());
  }
  return Fail(Code::kCorruptLog, message);
}

// From the first `opening` in `text` up to the position `end`. Empty if there is no such part.
std::string_view Between(std::string_view text, std::string_view opening, size_t end) {
  const std::string_view before_end = text.substr(0, end);
  const size_t at = before_end.find(opening);
  return at == std::string_view::npos ? std::string_view() : before_end.substr(at + opening.size());
}

class LogFileReader {
 public:
  LogFileReader(LineReader& lines, std::string id, LogContent content,
                const std::function<Status(Event)>& take)
      : lines_(lines), id_(std::move(id)), content_(content), take_(take) {}
  LogFileReader(LineReader& lines, const std::function<Status(Event)>& take)
      : lines_(lines), as_stated_(true), take_(take) {}

  Result<LogFile> Read() {
    if (const Status read = ReadLines(); !read) {
      const Error& error = read.error();
      if (take_failed_) return tl::unexpected(error);
      return Fail(error.code, "line ", lines_.line(), ": ", error.message);
    }
    if (next_seq_ == 0) return Fail(Code::kCorruptLog, "the file holds no events");
    if (harness_ && harness_->missing() > 0) {
      file_.warnings.push_back(
          Cat("the log's own numbering shows that it lacks ", harness_->missing(), " events"));
    }
    return std::move(file_);
  }

 private:
  Status ReadLines() {
    bool torn = false;
    while (true) {
      const std::optional<std::string_view> line = TRY(lines_.Next());
      if (!line) break;
      if (file_.signature) return Fail(Code::kCorruptLog, "the file goes on after its signature");
      if (next_seq_ == 0 && !as_stated_) Recognise(*line);
      if (std::optional<Event> event = harness_ ? std::nullopt : AsExported(*line)) {
        TRY(Give(*std::move(event)));
        continue;
      }
      const Result<Json> row = harness_ ? ParseRow(RepairJavaScriptJson(*line)) : ParseRow(*line);
      torn = !row && harness_ && lines_.unterminated();
      if (!row && !torn) return tl::unexpected(row.error());
      if (row) TRY(harness_ ? harness_->Add(*row) : AddExported(*row));
    }
    if (!torn && !lines_.torn_frame()) return {};
    if (!harness_) return Fail(Code::kCorruptLog, "the file ends inside a zstd frame");
    file_.warnings.push_back(Cat("the log has a torn tail at line ", lines_.line(),
                                 "; what came before it was imported"));
    return harness_->Tear();
  }

  void Recognise(std::string_view first_line) {
    if (!IsDshHeader(ParseRow(RepairJavaScriptJson(first_line)).value_or(Json()))) return;
    file_.format = kDshFormat;
    harness_.emplace(id_, content_,
                     [this](std::int64_t time, std::string_view type, std::string data) {
                       return AddTranslated(Chained(time, type, std::move(data)));
                     });
  }

  // The next event, if `line` is byte for byte what Export writes for it. Most lines are, and
  // cutting them up takes a fraction of the time that parsing does.
  std::optional<Event> AsExported(std::string_view line) {
    const std::string_view time = Between(line, R"(,"time":)", line.find(R"(,"type":")"));
    const std::string_view type = Between(line, R"(,"type":")", line.find(R"(","data":)"));
    const std::string_view data = Between(line, R"(","data":)", line.rfind(R"(,"hash":")"));
    if (!fields_.Read(data)) return std::nullopt;
    Event event{next_seq_, 0, std::string(type), std::string(data)};
    std::from_chars(time.data(), time.data() + time.size(), event.time);
    event.hash = ChainHash(head_, event.seq, event.time, type, data);
    if (ToJson(event) != line) return std::nullopt;
    return event;
  }

  Status AddSignature(const Json& row) {
    file_.signature = TRY(ParseSignedHead(Dump(row)));
    if (as_stated_ || file_.signature->head == head_) return {};
    return Fail(Code::kCorruptLog,
                "the signature is not of the event before it; the file was cut or changed");
  }

  Status AddExported(const Json& row) {
    if (row.contains("signature") && !row.contains("seq")) return AddSignature(row);
    if (next_seq_ == 0 && IsDshHeader(row)) {
      return Fail(Code::kCorruptLog,
                  "a DeepSeek Harness log has no chain to check; `paddock import` reads it");
    }
    const std::int64_t seq = TRY(RequireInteger(row, "seq"));
    const std::int64_t time = TRY(RequireInteger(row, "time"));
    const std::string type = TRY(RequireText(row, "type"));
    const std::string hash = TRY(RequireText(row, "hash"));
    const Json& data = Member(row, "data");
    if (!data.is_object()) return Fail(Code::kCorruptLog, "\"data\" is missing or not an object");
    if (as_stated_) {
      if (row.size() == 5) return Give({seq, time, type, Dump(data), hash});
      return Fail(Code::kCorruptLog, "an event has only seq, time, type, data and hash");
    }
    if (seq != next_seq_) {
      return Fail(Code::kCorruptLog, "expected seq ", next_seq_, " and found ", seq,
                  "; events are missing, repeated or out of order");
    }
    Event event = Chained(time, type, Dump(data));
    if (event.hash != hash) {
      return Fail(Code::kCorruptLog, "the hash of event ", seq,
                  " does not match; the file was changed after it was exported");
    }
    return Give(std::move(event));
  }

  Status AddTranslated(Event event) {
    // Translation can add a level to a row that was just within the limit.
    if (fields_.Read(event.data)) return Give(std::move(event));
    return Fail(Code::kCorruptLog, "its data is nested deeper than ", kMaxEventDepth);
  }

  Event Chained(std::int64_t time, std::string_view type, std::string data) const {
    Event event{next_seq_, time, std::string(type), std::move(data)};
    event.hash = ChainHash(head_, event.seq, time, type, event.data);
    return event;
  }

  Status Give(Event event) {
    const bool header =
        event.type == record::SessionCreated::kType || event.type == record::SessionForked::kType;
    if (header && fields_.Read(event.data)) file_.id = fields_.Text("id");
    head_ = event.hash;
    ++next_seq_;
    Status taken = take_(std::move(event));
    take_failed_ = !taken;
    return taken;
  }

  LineReader& lines_;
  const std::string id_;
  const LogContent content_ = LogContent::kFull;
  const bool as_stated_ = false;
  const std::function<Status(Event)>& take_;
  bool take_failed_ = false;
  std::optional<DshTranslator> harness_;
  std::int64_t next_seq_ = 0;
  std::string head_;
  Fields fields_;
  LogFile file_;
};

}  // namespace

Result<LogFile> ReadLogFile(LineReader& lines, const std::string& id, LogContent content,
                            const std::function<Status(Event)>& take) {
  return LogFileReader(lines, id, content, take).Read();
}

Result<LogFile> ReadExportAsStated(LineReader& lines, const std::function<Status(Event)>& take) {
  return LogFileReader(lines, take).Read();
}

}  // namespace paddock
