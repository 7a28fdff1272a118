// Reads the session logs of DeepSeek Harness, format versions 0 to 4, as Paddock's own events, so
// that one replay serves both. It adds nothing that the log does not state: there is no
// `tool/start`, and no mode until the log names one.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <paddock/approval.h>

#include "engine/src/model/records.h"
#include "events/src/base/json.h"

namespace paddock {

inline constexpr std::string_view kDshFormat = "deepseek-harness";

// JavaScript's JSON made valid: lone surrogates and invalid bytes become U+FFFD.
std::string RepairJavaScriptJson(std::string_view text);

bool IsDshHeader(const Json& row);

class DshTranslator {
 public:
  using Emit = std::function<Status(std::int64_t time, std::string_view type, std::string data)>;

  // `id` is what the session will be called. Secrets are masked, and `content` is honoured.
  DshTranslator(std::string id, LogContent content, Emit emit);

  // Takes each row in turn, the header first. Fails with kCorruptLog or kUnsupportedVersion.
  [[nodiscard]] Status Add(const Json& row);

  // Records that the file's last line or frame was unfinished.
  [[nodiscard]] Status Tear();

  // How many of the log's own sequence numbers were skipped.
  std::int64_t missing() const { return missing_; }

 private:
  struct OpenCall {
    std::string tool;
    std::string arguments;
    std::optional<Outcome> answer;
  };

  Status Put(const Record& record) const;
  Status Begin(const Json& header);
  Status CountRow(const Json& row, std::int64_t members);
  Status Translate(const std::string& type, const Json& data);
  Status Keep(const std::string& type, const Json& data) const;
  Status Call(const std::string& id, const Json& data);
  Status Asked(const Json& data);
  Status Decided(const Json& data);
  Status Dispatched(const Json& data);
  Status Returned(const Json& data);
  Status Finished(const std::string& id, const Json& body, const Json& error);

  std::string id_;
  LogContent content_;
  Emit emit_;
  bool begun_ = false;
  std::int64_t time_ = 0;  // A row without a time has that of the row before.
  std::int64_t last_seq_ = -1;
  std::int64_t next_seq_ = 0;
  std::int64_t missing_ = 0;
  std::map<std::string, OpenCall> calls_;
  std::map<std::string, std::string> call_of_ask_;
};

}  // namespace paddock
