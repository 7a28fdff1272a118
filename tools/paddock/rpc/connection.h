#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include <paddock/result.h>

#include "tools/paddock/base/waiting.h"
#include "tools/paddock/rpc/batches.h"
#include "tools/paddock/rpc/message.h"

namespace paddock::cli {

// JSON-RPC 2.0 on stdin and stdout, one message a line. Thread-safe. Messages go out in the order
// in which they were sent, and all arguments named `json`, `result` or `params` are JSON text.
// U+0085, U+2028 and U+2029 go out escaped, since some readers take them for the end of a line.
//
// Memory is bounded whatever the peer does. While 4 MiB of output is unread, senders wait. The
// reading thread and short replies never wait, so that a peer may write many requests before it
// reads; what they queue counts, with every Hold, towards 16 MiB at which reading pauses. Once a
// write has failed, or has stalled for a second after a stop signal, all output is dropped.
class RpcConnection {
 public:
  // Counts a message that is still being worked on, until the last copy is gone.
  using Hold = std::shared_ptr<void>;

  // The calling thread is the reading thread.
  RpcConnection();
  RpcConnection(const RpcConnection&) = delete;
  RpcConnection& operator=(const RpcConnection&) = delete;
  // Writes what is still queued. Close the engine first, since its callbacks send.
  ~RpcConnection();

  // Hands each message to `on_message`, which should not block, and answers every other line with
  // an error. Returns at the end of input, on a stop signal, or when stdout has failed.
  // `on_fault`, if any, sees each such line first, and returns whether it has dealt with it.
  void Read(const std::function<void(const Message&)>& on_message,
            const std::function<bool(const Fault&)>& on_fault = {});

  // For the reading thread. From now on a batch is served, and its responses go out together.
  void AcceptBatches() { accepts_batches_ = true; }
  // A request is to get no response, so its batch need not wait for one.
  void Forgo(const std::string& id);

  // Whether a stop signal or a failed write has ended the conversation.
  bool broken() const;
  // After Read: blocks until it is broken.
  void AwaitBreak();

  [[nodiscard]] Hold Keep(const Message& message);

  // These do nothing for a notification, which has no id.
  void Reply(const MessageId& id, std::string_view result);
  // With `data.code`, as kInvalidParams if that is kInvalidArguments and else as kServerError.
  void ReplyError(const MessageId& id, const Error& error);
  void ReplyError(const MessageId& id, int number, std::string_view message, Code code);
  void ReplyError(const MessageId& id, int number, std::string_view message,
                  std::string_view data_json = {});

  void Notify(std::string_view method, std::string_view params);
  // For a short one that must not wait, and is sent at most once for something that did.
  void NotifyAtOnce(std::string_view method, std::string_view params);
  // A request to the peer, whose response comes through Read.
  void SendRequest(std::string_view id_json, std::string_view method, std::string_view params);

 private:
  struct Outgoing {
    std::string line;
    bool held = false;  // Whether it counts towards held_bytes_, rather than queued_bytes_.
  };

  void ReadBatch(const nlohmann::json& batch, std::size_t bytes,
                 const std::function<void(const Message&)>& on_message);
  void Refuse(const Fault& fault);
  Hold Keep(std::size_t size);
  void Settle(const std::string& id, std::string response);
  void Respond(const std::string& id, std::string_view key, std::string_view json);
  void Send(std::string line, bool at_once);
  void Release(std::size_t bytes);
  bool AwaitInput();
  void WriteLoop();

  const std::thread::id reader_ = std::this_thread::get_id();
  const int stop_fd_ = StopDescriptor();
  Wakeup wake_reader_;

  mutable std::mutex mutex_;
  std::condition_variable has_output_;
  std::condition_variable has_room_;
  std::deque<Outgoing> queue_;
  std::size_t queued_bytes_ = 0;
  std::size_t held_bytes_ = 0;
  bool write_failed_ = false;
  bool closing_ = false;

  bool accepts_batches_ = false;
  Batches batches_;

  std::thread writer_;
};

}  // namespace paddock::cli
