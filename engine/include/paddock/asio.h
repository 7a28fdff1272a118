// Session::Call for Boost.Asio 1.74 and later. Opt-in: no other header needs Boost.
//
//   paddock::CallRequest request{.tool = "bash", .arguments = model_json};
//   auto result = co_await paddock::AsyncCall(session, std::move(request), asio::use_awaitable);
//
// Name the request as above: g++ 12 destroys a braced temporary inside co_await twice.
#pragma once

#include <memory>
#include <utility>

#include <boost/asio/associated_executor.hpp>
#include <boost/asio/async_result.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <paddock/session.h>

namespace paddock {
namespace detail {

// Holds a handler, which may be move-only, and its executor's work until the result comes.
template <typename Handler>
class AsioCompletion {
 public:
  explicit AsioCompletion(Handler handler)
      : work_(boost::asio::get_associated_executor(handler)), handler_(std::move(handler)) {}

  void Post(Result<CallResult> result) {
    boost::asio::post(work_.get_executor(),
                      [handler = std::move(handler_), result = std::move(result)]() mutable {
                        std::move(handler)(std::move(result));
                      });
    work_.reset();
  }

 private:
  boost::asio::executor_work_guard<boost::asio::associated_executor_t<Handler>> work_;
  Handler handler_;
};

struct InitiateCall {
  template <typename Handler>
  void operator()(Handler handler, const Session& session, CallRequest request) const {
    auto completion = std::make_shared<AsioCompletion<Handler>>(std::move(handler));
    session.Call(std::move(request),
                 [completion](Result<CallResult> result) { completion->Post(std::move(result)); });
  }
};

}  // namespace detail

// Completes with the signature void(Result<CallResult>), never from within this function, on the
// handler's associated executor, which does not run out of work meanwhile. Give a plain callback
// an executor with bind_executor, or it runs on Asio's system pool. The request's own callbacks
// run on the engine's threads. Session::Cancel ends the call early. Close the Engine before
// destroying the executor's context.
template <typename Token>
auto AsyncCall(Session session, CallRequest request, Token&& token) {
  return boost::asio::async_initiate<Token, void(Result<CallResult>)>(
      detail::InitiateCall{}, token, std::move(session), std::move(request));
}

}  // namespace paddock
