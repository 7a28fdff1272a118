#include "events/src/base/fair_queue.h"

#include <atomic>
#include <deque>
#include <future>

#include "tests/support/testing.h"

namespace paddock {
namespace {

class FairQueueTest : public testing::Test {
 protected:
  // Makes `count` claims, and returns how many of them are held at once.
  int Ask(FairQueue& queue, const std::string& tenant, int count,
          const std::vector<Quota>& quotas = {}) {
    int held = 0;
    while (count-- > 0) {
      FairQueue::Claim& claim = claims.emplace_back(queue, tenant, quotas);
      if (claim.Request([this, tenant] { granted += tenant; })) ++held;
    }
    return held;
  }

  FairQueue seven{7};
  FairQueue eight{8};
  FairQueue large{256};
  std::string granted;
  std::deque<FairQueue::Claim> claims;
};

TEST_F(FairQueueTest, OfEightOrMoreSomeAreHeldBack) {
  EXPECT_EQ(Ask(seven, "a", 20), 7);
  EXPECT_EQ(Ask(eight, "a", 20), 6);
  EXPECT_EQ(Ask(eight, "b", 20), 1);
  EXPECT_EQ(Ask(eight, "c", 20), 1);
  EXPECT_EQ(Ask(eight, "d", 20), 0);
  EXPECT_EQ(Ask(large, "a", 300), 224);
  EXPECT_EQ(Ask(large, "b", 300), 16);
  EXPECT_EQ(Ask(large, "c", 300), 8);
}

TEST_F(FairQueueTest, WhatComesFreeGoesToTheTenantThatHoldsLeast) {
  Ask(seven, "a", 20);
  Ask(seven, "b", 20);
  Ask(seven, "c", 1);

  for (size_t i = 0; i < 6; ++i) claims[i].Release();

  EXPECT_EQ(granted, "bcbbaa");
}

TEST_F(FairQueueTest, EqualTenantsTakeTurnsAndAWithdrawnClaimGetsNothing) {
  FairQueue one(1);
  Ask(one, "a", 3);
  Ask(one, "b", 2);
  Ask(one, "c", 1);
  claims.back().Release();

  for (const size_t holder : {0, 1, 3, 2, 4}) {
    EXPECT_TRUE(claims[holder].held()) << holder;
    claims[holder].Release();
  }

  EXPECT_EQ(granted, "abab");
  claims.clear();
}

TEST_F(FairQueueTest, NestedQuotasBothHoldAndAFullOneHoldsUpNoSibling) {
  EXPECT_EQ(Ask(large, "a", 5, {{"root", 3}, {"chat", 1}}), 1);
  EXPECT_EQ(Ask(large, "a", 5, {{"root", 3}}), 2);

  claims[5].Release();

  EXPECT_FALSE(claims[1].held());
  EXPECT_TRUE(claims[7].held());
}

TEST(CallRoom, ATenantThatHasFilledItsRoomLeavesSomeForOthers) {
  CallRoom room(8, 1000);
  std::vector<std::shared_ptr<void>> open;
  while (auto taken = room.Take("a", 1)) open.push_back(std::move(taken));

  EXPECT_EQ(open.size(), 8U);
  EXPECT_NE(room.Take("b", 1000), nullptr);
  open = {room.Take("c", 1000)};
  EXPECT_EQ(room.Take("c", 1), nullptr);
  EXPECT_NE(room.Take("a", 250), nullptr);
  EXPECT_EQ(room.Take("a", 251), nullptr);
}

TEST(FairPool, OneTenantsSlowTasksLeaveAThreadAndThoseWithdrawnNeverRun) {
  FairPool pool(8, {});
  std::promise<void> go;
  std::atomic<int> begun = 0;
  std::atomic<bool> served = false;
  const Task slow = [&begun, gate = go.get_future().share()] {
    ++begun;
    gate.wait();
  };
  std::vector<FairPool::Turn> turns;
  while (turns.size() < 24) turns.push_back(pool.Post("a", slow));

  const FairPool::Turn other = pool.Post("b", [&] { served = true; });

  EXPECT_TRUE(Eventually([&] { return served && begun == 6; }));
  turns.resize(10);
  go.set_value();
  EXPECT_TRUE(Eventually([&] { return begun == 10; }));
  pool.Stop();
  EXPECT_EQ(begun, 10);
}

}  // namespace
}  // namespace paddock
