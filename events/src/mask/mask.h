// Keeps secrets out of the log. Each Mask function returns its text with "[masked]" in place of
// secrets, takes linear time, keeps valid UTF-8 valid, and changes nothing when applied again.
// docs/secrets.md lists what they find.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace paddock {

// What a text is, which decides how much of it must stay in sight.
enum class MaskAs {
  kCommand,  // A call's command. Nothing is masked that it runs or expands.
  kSource,   // A diff or an argument that a person is asked to approve. Only literals are masked.
  kCode,     // A command that nobody is asked about. Only plain words are masked.
  kChange,   // The diff of a change that was made. Like text, but its code stays.
  kText,     // Output and prose. Every secret is masked whole.
};

// `key`, if any, is the name under which `text` stands in an object, and may make it a secret.
std::string Mask(MaskAs kind, std::string_view text, std::string_view key = {});

inline std::string MaskText(std::string_view text) { return Mask(MaskAs::kText, text); }
inline std::string MaskCode(std::string_view code) { return Mask(MaskAs::kCode, code); }

// Masks the texts of one ask, and counts what it hides.
class AskMasker {
 public:
  std::string Mask(MaskAs kind, std::string_view text, std::string_view key = {});

  // A value that several of the texts repeat, as a file's content and its diff do, counts once.
  std::int64_t count() const;

  // Sentences for the end of the ask's summary, each after a space. Empty if no text has
  // "[masked]".
  std::string Notice() const;

 private:
  std::map<std::string, std::int64_t> values_;  // The most often that one text had each.
  bool typed_ = false;                          // Some text had "[masked]" to begin with.
};

}  // namespace paddock
