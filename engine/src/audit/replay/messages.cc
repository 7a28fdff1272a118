#include "engine/src/audit/replay/messages.h"

#include <array>

#include "events/src/base/fields.h"
#include "events/src/base/strings.h"

namespace paddock {
namespace {

// The text of a message or of one of its parts. Reasoning, images and calls have other types.
std::string TextOfParts(std::string_view json) {
  if (json.starts_with('"')) return Unescaped(json.substr(1, json.size() - 2));
  constexpr auto kTextTypes =
      std::to_array<std::string_view>({"", "text", "input_text", "output_text"});
  std::vector<std::string> texts;
  for (const std::string_view item : ListItems(json).value_or(std::vector<std::string_view>())) {
    Fields part;
    if (!part.Read(item) || !Contains(kTextTypes, part.Text("type"))) continue;
    if (std::string text = part.Text("text"); !text.empty()) texts.push_back(std::move(text));
  }
  return Join(texts, "\n");
}

}  // namespace

std::optional<ChatMessage> MessageIn(const Event& event) {
  if (!event.type.ends_with("/message")) return std::nullopt;
  Fields outer;
  Fields inner;
  outer.Read(event.data);
  const Fields& data = inner.Read(outer.Raw("message")) ? inner : outer;
  ChatMessage message{
      .seq = event.seq, .time = event.time, .role = data.Text("role"), .by = outer.Text("by")};
  if (message.role.empty()) {
    const std::vector<std::string_view> names = Split(event.type, '/');
    message.role = names[names.size() - 2];
  }
  if (message.role == "tool") return std::nullopt;
  // No other word is passed on, since a host could choose one of those for Paddock's own events.
  constexpr auto kRoles =
      std::to_array<std::string_view>({"user", "assistant", "system", "developer"});
  if (!Contains(kRoles, message.role)) message.role.clear();
  for (const std::string_view key : {"text", "content", "parts", "message"}) {
    message.text = TextOfParts(data.Raw(key));
    if (!message.text.empty()) return message;
  }
  return std::nullopt;
}

}  // namespace paddock
