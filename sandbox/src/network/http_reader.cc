#include "sandbox/src/network/http_reader.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

// Boost 1.74 asserts, wrongly, that a last chunk which comes in pieces has 5 bytes already.
#define BOOST_DISABLE_ASSERTS
#include <boost/beast/http/basic_parser.hpp>

#include "events/src/base/fail.h"

namespace paddock {
namespace {

namespace http = boost::beast::http;
using BeastError = boost::beast::error_code;
using BeastText = boost::beast::string_view;

// The size of the head that `bytes` begins with. 0 if its end has not come.
size_t HeadSize(std::string_view bytes) {
  bytes = bytes.substr(0, kMaxHttpHead);
  const size_t end = std::min(bytes.find("\n\r\n"), bytes.find("\n\n"));
  return end == std::string_view::npos ? 0 : bytes.find('\n', end + 1) + 1;
}

// Beast takes neither a bare line feed, nor a status with no space after it.
std::string Tidied(std::string_view head) {
  constexpr size_t kBareStatusLine = std::string_view("HTTP/1.1 200").size();
  std::string text;
  for (std::string_view line : Split(head.substr(0, head.size() - 1), '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    const bool bare = text.empty() && line.size() == kBareStatusLine && line.starts_with("HTTP/");
    text.append(line).append(bare ? " \r\n" : "\r\n");
  }
  return text;
}

bool MayBeginMessage(std::string_view bytes, bool request) {
  constexpr std::string_view kVersion = "HTTP/1.";
  if (!request) return bytes.starts_with(kVersion) || kVersion.starts_with(bytes);
  return bytes.empty() || (bytes.front() > ' ' && bytes.front() <= '~');
}

}  // namespace

bool HttpField::Is(std::string_view wanted) const {
  return name.size() == wanted.size() && AsciiLower(name) == wanted;
}

std::vector<std::string_view> HttpHead::Values(std::string_view name) const {
  std::vector<std::string_view> values;
  for (const HttpField& field : fields) {
    if (field.Is(name)) values.emplace_back(field.value);
  }
  return values;
}

void HttpHead::Erase(std::string_view name) {
  std::erase_if(fields, [&](const HttpField& field) { return field.Is(name); });
}

void HttpHead::EraseHopFields() {
  for (const char* name : {"connection", "keep-alive", "proxy-authorization", "proxy-connection"})
    Erase(name);
}

std::string HttpHead::Text() const {
  const std::string_view version = http10 ? "HTTP/1.0" : "HTTP/1.1";
  std::string text = method.empty() ? Cat(version, ' ', status, ' ', reason, "\r\n")
                                    : Cat(method, ' ', target, ' ', version, "\r\n");
  for (const HttpField& field : fields) text += Cat(field.name, ": ", field.value, "\r\n");
  return text + "\r\n";
}

// Beast has one type for requests and another for responses.
class HttpReader::Parser {
 public:
  virtual ~Parser() = default;

  virtual size_t Put(std::string_view input, BeastError& error) = 0;
  virtual bool done() const = 0;
  virtual bool runs_to_the_end() const = 0;

  HttpHead head;
  std::string* body = nullptr;
};

template <bool is_request>
class HttpReader::BeastParser final : public Parser, private http::basic_parser<is_request> {
 public:
  explicit BeastParser(bool skip_body) {
    this->header_limit(3 * kMaxHttpHead);  // HeadSize has applied ours, before Tidied.
    this->body_limit(std::numeric_limits<std::uint64_t>::max());
    this->skip(skip_body);
  }

  size_t Put(std::string_view input, BeastError& error) override {
    return this->put(boost::asio::const_buffer(input.data(), input.size()), error);
  }
  bool done() const override { return this->is_done(); }
  bool runs_to_the_end() const override { return this->need_eof(); }

 private:
  void on_request_impl(http::verb /*verb*/, BeastText method, BeastText target, int version,
                       BeastError& /*error*/) override {
    head = {.method = std::string(method), .target = std::string(target), .http10 = version == 10};
  }
  void on_response_impl(int status, BeastText reason, int version, BeastError& /*error*/) override {
    head = {.status = status, .reason = std::string(reason), .http10 = version == 10};
  }
  void on_field_impl(http::field /*field*/, BeastText name, BeastText value,
                     BeastError& /*error*/) override {
    if (body == nullptr) head.fields.push_back({std::string(name), std::string(value)});
  }
  void on_header_impl(BeastError& /*error*/) override {
    head.has_body = !this->is_done();
    head.chunked = this->chunked();
    head.keep_alive = this->keep_alive();
  }
  size_t on_body_impl(BeastText piece, BeastError& /*error*/) override {
    body->append(piece.data(), piece.size());
    return piece.size();
  }
  size_t on_chunk_body_impl(std::uint64_t /*left*/, BeastText piece, BeastError& error) override {
    return on_body_impl(piece, error);
  }
  void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/,
                         BeastError& /*error*/) override {}
  void on_chunk_header_impl(std::uint64_t /*size*/, BeastText /*extensions*/,
                            BeastError& /*error*/) override {}
  void on_finish_impl(BeastError& /*error*/) override {}
};

HttpReader::HttpReader(Kind kind)
    : kind_(kind),
      parser_(kind == Kind::kRequest
                  ? std::unique_ptr<Parser>(std::make_unique<BeastParser<true>>(false))
                  : std::make_unique<BeastParser<false>>(kind == Kind::kResponseToHead)) {}

HttpReader::~HttpReader() = default;

Result<std::optional<HttpHead>> HttpReader::ReadHead(std::string_view& input) {
  const bool request = kind_ == Kind::kRequest;
  const auto no_http = [&] {
    return Fail(Code::kInvalidArguments,
                request ? "this is not an HTTP/1 request" : "the reply is not HTTP/1");
  };
  // A TLS or SOCKS client would otherwise wait for its timeout.
  if (!MayBeginMessage(input, request)) return no_http();
  const size_t size = HeadSize(input);
  if (size == 0 && input.size() < kMaxHttpHead) return std::nullopt;
  if (size == 0)
    return Fail(Code::kLimitReached, "the headers are longer than ", kMaxHttpHead, " bytes");

  const std::string text = Tidied(input.substr(0, size));
  BeastError error;
  const size_t used = parser_->Put(text, error);
  if (error == http::error::bad_content_length || error == http::error::bad_transfer_encoding)
    return Fail(Code::kInvalidArguments, "Content-Length or Transfer-Encoding is ambiguous");
  if (parser_->head.method.empty() && parser_->head.status == 0) return no_http();
  const bool folded = text.find("\n ") != text.npos || text.find("\n\t") != text.npos;
  if (error || used != text.size() || (request && folded))
    return Fail(Code::kInvalidArguments, "a header is malformed");
  input.remove_prefix(size);
  return std::move(parser_->head);
}

Status HttpReader::ReadBody(std::string_view& input, std::string& body) {
  parser_->body = &body;
  BeastError error;
  while (!input.empty() && !done() && !error) input.remove_prefix(parser_->Put(input, error));
  if (error && error != http::error::need_more)
    return Fail(Code::kInvalidArguments, "a chunk of the body is malformed");
  if (error && input.size() >= kMaxHttpHead)
    return Fail(Code::kLimitReached, "a chunk's header is longer than ", kMaxHttpHead, " bytes");
  return {};
}

bool HttpReader::done() const { return parser_->done(); }

bool HttpReader::runs_to_the_end() const { return parser_->runs_to_the_end(); }

}  // namespace paddock
