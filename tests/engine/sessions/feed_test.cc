#include <atomic>

#include "tests/engine/world.h"

namespace paddock {
namespace {

using Feed = EngineWorld;

TEST_F(Feed, HostEventsAreAppendedAllOrNone) {
  const Session session = NewSession();
  const std::int64_t next = NextSeq(session);

  for (const HostEvent& bad : std::vector<HostEvent>{{"sandbox/mode", R"({"mode":"read-only"})"},
                                                     {"Approval/decided"},
                                                     {"chat/a\nb"},
                                                     {"chat/message", "[]"},
                                                     {"chat/message", R"({"a":1,"a":2})"}}) {
    EXPECT_THAT(session.Append({{"chat/message"}, bad}), FailsWith(Code::kInvalidArguments, ""));
  }

  EXPECT_EQ(Must(session.Append({{"chat/message", R"({"b": "é", "a": 1})"}})), next);
  EXPECT_EQ(Must(session.Events(next)).at(0).data, R"({"a":1,"b":"é"})");
}

TEST_F(Feed, ASubscriberGetsOldAndNewEventsInOrderFromAnyWorker) {
  const Session session = NewSession();
  Must(session.Append(std::vector<HostEvent>(600, {"chat/old"})));
  std::atomic<std::int64_t> next = 0;
  const Subscription subscription =
      Must(session.Subscribe([&](const Event& event) { EXPECT_EQ(event.seq, next++); }, 0));

  const Engine other = OpenEngine();
  for (int i = 0; i < 20; ++i) Must(Must(other.GetSession(session.id())).Append({{"chat/new"}}));

  EXPECT_TRUE(Eventually([&] { return next == NextSeq(session); }));
  Restart();
}

TEST_F(Feed, ASubscriptionEndsWithItsHandle) {
  const Session session = NewSession();
  std::atomic<int> dropped = 0;
  std::atomic<int> kept = 0;
  Must(session.Subscribe([&](const Event&) { ++dropped; }));
  const Subscription subscription = Must(session.Subscribe([&](const Event&) { ++kept; }));

  Must(session.Append({{"chat/message"}}));

  EXPECT_TRUE(Eventually([&] { return kept == 1; }));
  Restart();
  EXPECT_EQ(dropped, 0);
}

}  // namespace
}  // namespace paddock
