#include "tools/paddock/rpc/connection.h"

#include <unistd.h>

#include <array>
#include <cerrno>

#include <nlohmann/json.hpp>

#include "events/src/base/codec.h"
#include "events/src/base/fail.h"
#include "tools/paddock/rpc/line_splitter.h"

namespace paddock::cli {
namespace {

constexpr size_t kMaxQueuedBytes = size_t{4} << 20U;
constexpr size_t kMaxHeldBytes = size_t{16} << 20U;
constexpr size_t kLongestBatch = 100;
constexpr size_t kShortReplyBytes = 1024;
constexpr size_t kBytesPerMessage = 512;  // Roughly what keeping one costs, beyond its text.

constexpr std::string_view kOpening = R"({"jsonrpc":"2.0",)";

std::string NotificationLine(std::string_view method, std::string_view params) {
  return Cat(kOpening, R"("method":)", Quoted(method), R"(,"params":)", params, "}\n");
}

// In JSON they can only stand within a string.
void EscapeLineBreaks(std::string& json) {
  using Escape = std::pair<std::string_view, std::string_view>;
  for (const auto& [raw, escaped] :
       {Escape("\xC2\x85", "\\u0085"), Escape("\u2028", "\\u2028"), Escape("\u2029", "\\u2029")}) {
    std::string done;
    size_t from = 0;
    for (size_t at = 0; (at = json.find(raw, from)) != std::string::npos; from = at + raw.size()) {
      done.append(json, from, at - from).append(escaped);
    }
    if (from > 0) json = std::move(done.append(json, from));
  }
}

}  // namespace

RpcConnection::RpcConnection() : writer_([this] { WriteLoop(); }) {}

RpcConnection::~RpcConnection() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  has_output_.notify_one();
  writer_.join();
}

void RpcConnection::Read(const std::function<void(const Message&)>& on_message,
                         const std::function<bool(const Fault&)>& on_fault) {
  const auto refuse = [&](const Fault& fault) {
    if (!on_fault || !on_fault(fault)) Refuse(fault);
  };
  LineSplitter lines(kMaxLineBytes, [&](std::string_view line, bool oversized) {
    if (oversized) return refuse(OversizedLine(line));
    nlohmann::json whole;
    const auto message = ParseMessage(line, whole);
    if (accepts_batches_ && whole.is_array()) return ReadBatch(whole, line.size(), on_message);
    message ? on_message(*message) : refuse(message.error());
  });
  std::array<char, 65536> chunk = {};
  while (AwaitInput()) {
    const ssize_t size = read(STDIN_FILENO, chunk.data(), chunk.size());
    if (size > 0) {
      lines.Feed({chunk.data(), static_cast<size_t>(size)});
    } else if (size == 0 || (errno != EINTR && errno != EAGAIN)) {
      lines.EndLine();
      return;
    }
  }
}

void RpcConnection::ReadBatch(const nlohmann::json& batch, size_t bytes,
                              const std::function<void(const Message&)>& on_message) {
  if (batch.empty() || batch.size() > kLongestBatch) {
    return Refuse({.message = Cat("a batch has 1 to ", kLongestBatch, " messages")});
  }
  std::vector<tl::expected<Message, Fault>> messages;
  std::vector<std::string> ids;
  for (const nlohmann::json& member : batch) {
    const auto& message = messages.emplace_back(MessageFrom(member, bytes / batch.size()));
    const MessageId& id = message ? message->id : message.error().id;
    if (id && (!message || message->method)) ids.push_back(*id);
  }
  batches_.Expect(ids);
  for (const auto& message : messages) message ? on_message(*message) : Refuse(message.error());
}

void RpcConnection::Refuse(const Fault& fault) {
  ReplyError(fault.id, fault.number, fault.message, Code::kInvalidArguments);
}

bool RpcConnection::AwaitInput() {
  while (!broken()) {
    std::unique_lock lock(mutex_);
    const int input = held_bytes_ < kMaxHeldBytes ? STDIN_FILENO : -1;
    lock.unlock();
    if (AwaitReadable({stop_fd_, wake_reader_.fd(), input}) == STDIN_FILENO) return true;
    wake_reader_.Clear();
  }
  return false;
}

bool RpcConnection::broken() const {
  const std::scoped_lock lock(mutex_);
  return write_failed_ || StopSignal() != 0;
}

void RpcConnection::AwaitBreak() {
  while (!broken()) {
    AwaitReadable({stop_fd_, wake_reader_.fd()});
    wake_reader_.Clear();
  }
}

RpcConnection::Hold RpcConnection::Keep(const Message& message) { return Keep(message.bytes); }

RpcConnection::Hold RpcConnection::Keep(size_t size) {
  const size_t bytes = size + kBytesPerMessage;
  Hold hold(this, [this, bytes](void* /*connection*/) { Release(bytes); });
  const std::scoped_lock lock(mutex_);
  held_bytes_ += bytes;
  return hold;
}

void RpcConnection::Release(size_t bytes) {
  const std::scoped_lock lock(mutex_);
  const bool was_paused = held_bytes_ >= kMaxHeldBytes;
  held_bytes_ -= bytes;
  if (was_paused && held_bytes_ < kMaxHeldBytes) wake_reader_.Set();
}

void RpcConnection::Reply(const MessageId& id, std::string_view result) {
  if (id) Respond(*id, "result", result);
}

void RpcConnection::ReplyError(const MessageId& id, const Error& error) {
  ReplyError(id, error.code == Code::kInvalidArguments ? kInvalidParams : kServerError,
             error.message, error.code);
}

void RpcConnection::ReplyError(const MessageId& id, int number, std::string_view message,
                               Code code) {
  ReplyError(id, number, message, JsonObject({{"code", Quoted(Name(code))}}));
}

void RpcConnection::ReplyError(const MessageId& id, int number, std::string_view message,
                               std::string_view data_json) {
  if (!id) return;
  JsonMembers error = {{"code", Cat(number)}, {"message", Quoted(message)}};
  if (!data_json.empty()) error.emplace_back("data", data_json);
  Respond(*id, "error", JsonObject(error));
}

void RpcConnection::Respond(const std::string& id, std::string_view key, std::string_view json) {
  Settle(id, Cat(kOpening, R"("id":)", id, ",\"", key, "\":", json, "}"));
}

void RpcConnection::Forgo(const std::string& id) { Settle(id, {}); }

void RpcConnection::Settle(const std::string& id, std::string response) {
  if (auto array = batches_.Add(id, response, [&] { return Keep(response.size()); }))
    response = *std::move(array);
  if (response.empty()) return;
  const bool is_short = response.size() < kShortReplyBytes;
  Send(std::move(response) + '\n', /*at_once=*/is_short);
}

void RpcConnection::Notify(std::string_view method, std::string_view params) {
  Send(NotificationLine(method, params), /*at_once=*/false);
}

void RpcConnection::NotifyAtOnce(std::string_view method, std::string_view params) {
  Send(NotificationLine(method, params), /*at_once=*/true);
}

void RpcConnection::SendRequest(std::string_view id_json, std::string_view method,
                                std::string_view params) {
  Send(Cat(kOpening, R"("id":)", id_json, R"(,"method":)", Quoted(method), R"(,"params":)", params,
           "}\n"),
       /*at_once=*/false);
}

void RpcConnection::Send(std::string line, bool at_once) {
  EscapeLineBreaks(line);
  const bool held = at_once || std::this_thread::get_id() == reader_;
  std::unique_lock lock(mutex_);
  has_room_.wait(lock, [&] { return held || queued_bytes_ < kMaxQueuedBytes || write_failed_; });
  if (write_failed_) return;
  (held ? held_bytes_ : queued_bytes_) += line.size() + kBytesPerMessage;
  queue_.push_back({std::move(line), held});
  lock.unlock();
  has_output_.notify_one();
}

void RpcConnection::WriteLoop() {
  std::unique_lock lock(mutex_);
  while (!write_failed_) {
    has_output_.wait(lock, [this] { return !queue_.empty() || closing_; });
    if (queue_.empty()) return;
    const Outgoing next = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    const bool failed = WriteAll(STDOUT_FILENO, next.line, stop_fd_) != 0;
    const size_t bytes = next.line.size() + kBytesPerMessage;
    if (next.held) Release(bytes);
    lock.lock();
    if (!next.held) queued_bytes_ -= bytes;
    write_failed_ = failed;
    has_room_.notify_all();
  }
  wake_reader_.Set();
}

}  // namespace paddock::cli
