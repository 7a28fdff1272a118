// Reads HTTP/1 messages from bytes. The only user of Boost.Beast. Does no input or output.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/result.h>

namespace paddock {

// The most that a request or response line and its headers may take together.
inline constexpr std::size_t kMaxHttpHead = 65536;

struct HttpField {
  std::string name;
  std::string value;

  // Names that are given to this and to HttpHead are in lower case.
  bool Is(std::string_view wanted) const;
};

struct HttpHead {
  std::string method;  // Empty in a response.
  std::string target;
  int status = 0;
  std::string reason;
  bool http10 = false;
  std::vector<HttpField> fields;

  // What the fields say of the message and its connection.
  bool has_body = false;
  bool chunked = false;
  bool keep_alive = false;

  std::vector<std::string_view> Values(std::string_view name) const;
  bool Has(std::string_view name) const { return !Values(name).empty(); }
  void Erase(std::string_view name);
  // Those that concern one connection only.
  void EraseHopFields();
  // With the blank line.
  std::string Text() const;
};

// One message. Each method takes what it has used off the front of `input`. What is too long is
// kLimitReached, and what is malformed kInvalidArguments.
class HttpReader {
 public:
  enum class Kind { kRequest, kResponse, kResponseToHead };

  explicit HttpReader(Kind kind);
  ~HttpReader();

  // Nothing, and nothing taken, if more must be read. Its lines may end in a bare line feed.
  [[nodiscard]] Result<std::optional<HttpHead>> ReadHead(std::string_view& input);
  // After that: appends the content to `body`, without the framing of chunks and their trailers.
  [[nodiscard]] Status ReadBody(std::string_view& input, std::string& body);

  bool done() const;
  // Whether only the end of the connection ends its body.
  bool runs_to_the_end() const;

 private:
  class Parser;
  template <bool is_request>
  class BeastParser;

  const Kind kind_;
  const std::unique_ptr<Parser> parser_;
};

}  // namespace paddock
