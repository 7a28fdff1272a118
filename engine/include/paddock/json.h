// Paddock's values as one line of JSON each, in the shapes of docs/protocol.md. The text is always
// valid UTF-8: a byte that is not becomes U+FFFD.
#pragma once

#include <string>
#include <vector>

#include <paddock/engine.h>

namespace paddock {

std::string ToJson(const Ask& ask);
std::string ToJson(const CallResult& result);
std::string ToJson(const CredentialBinding& binding);
std::string ToJson(const Diagnosis& diagnosis);
std::string ToJson(const Error& error);
std::string ToJson(const Event& event);
std::string ToJson(const Explanation& explanation);
std::string ToJson(const FileEntry& entry);
std::string ToJson(const FilePiece& piece);
std::string ToJson(const ForkedSession& fork);
std::string ToJson(const Grant& grant);
std::string ToJson(const Preparation& preparation);
std::string ToJson(const Preset& preset);
std::string ToJson(const Restoration& restoration);
std::string ToJson(const SessionInfo& session);
std::string ToJson(const WorkspaceChanges& changes);

// The JSON Schemas of the values that `paddock serve` sends, and of their parts: one object, by
// their names. They refer to each other as "#/components/schemas/NAME".
std::string JsonSchemas();

template <typename T>
std::string ToJson(const std::vector<T>& values) {
  std::string json = "[";
  for (const T& value : values) json.append(json.size() > 1 ? "," : "").append(ToJson(value));
  return json + "]";
}

}  // namespace paddock
