#include "events/src/base/thread_pool.h"

#include <atomic>
#include <latch>
#include <numeric>

#include "tests/support/testing.h"

namespace paddock {
namespace {

TEST(ThreadPool, RunsAsManyTasksAtOnceAsItMay) {
  ThreadPool pool(3);
  std::latch together(3);
  std::atomic<int> met = 0;
  for (int task = 0; task < 3; ++task) {
    pool.Post([&] {
      together.arrive_and_wait();
      ++met;
    });
  }
  pool.Stop();

  EXPECT_EQ(met, 3);
}

TEST(ThreadPool, AStrandKeepsItsOrderPastATaskThatThrows) {
  std::vector<std::string> complaints;
  ThreadPool pool(4, [&](Severity, std::string_view message) { complaints.emplace_back(message); });
  const Executor strand = pool.MakeStrand();
  std::vector<int> ran;
  for (int task = 0; task < 500; ++task) {
    strand([&ran, task] {
      ran.push_back(task);
      if (task == 7) throw std::runtime_error("seven");
    });
  }
  pool.Stop();

  std::vector<int> sent(500);
  std::iota(sent.begin(), sent.end(), 0);
  EXPECT_EQ(ran, sent);
  EXPECT_THAT(complaints, testing::ElementsAre(testing::HasSubstr("seven")));
}

TEST(ThreadPool, AnExecutorThatOutlivesItDropsItsTasks) {
  const auto held = std::make_shared<int>(0);
  Executor late;
  {
    const ThreadPool pool(1);
    late = pool.MakeStrand();
    late([held] { ++*held; });
  }
  late([held] { ++*held; });

  EXPECT_EQ(*held, 1);
  EXPECT_EQ(held.use_count(), 1);
}

}  // namespace
}  // namespace paddock
