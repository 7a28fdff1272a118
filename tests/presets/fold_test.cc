#include <map>
#include <random>

#include "events/src/base/json.h"
#include "events/src/sqlite/sqlite_store.h"
#include "presets/src/knobs.h"
#include "presets/src/table.h"
#include "tests/support/testing.h"

namespace paddock {
namespace {

class Fold : public testing::Test {
 protected:
  void Write(const std::string& session, const std::function<Status(Transaction&)>& body) {
    Must(store_->Write([&](Writer& writer) {
      std::ignore = writer.Create(session);  // Unless it exists.
      Transaction transaction(writer, session);
      return body(transaction);
    }));
  }
  void Read(const std::function<void(const Snapshot&)>& body) {
    Must(store_->Read([&](const Snapshot& snapshot) {
      body(snapshot);
      return Status();
    }));
  }

 private:
  TempDir directory_;
  std::unique_ptr<Store> store_ = Must(OpenSqliteStore(directory_.path()));
};

// Reads every event in order, and shares no code with the real fold.
void ApplyNaively(const Event& event, Policy& policy) {
  const Json data = Json::parse(event.data);
  if (event.type == "sandbox/mode") policy.mode = data["mode"];
  if (event.type == "sandbox/network") policy.network = data["network"];
  if (event.type == "approval/policy") policy.approval = data["policy"];
  if (event.type == "approval/gate") policy.gate = data["gate"];
}

TEST_F(Fold, TheIndexedFoldEqualsANaiveOneAtEveryPointOfAnyHistory) {
  const PresetTable presets = BuiltInPresets();
  for (unsigned seed = 1; seed <= 10; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto any_policy = [&] { return presets[random() % presets.size()].policy; };
    const Policy defaults = any_policy();
    std::map<std::string, Policy> intended = {{Cat(seed, "a"), defaults},
                                              {Cat(seed, "b"), defaults}};
    for (int step = 0; step < 40; ++step) {
      auto& session = *std::next(intended.begin(), static_cast<int>(random() % 2));
      const Policy from = session.second;
      Policy& to = session.second = any_policy();
      if (random() % 2 == 0) to = Changed(from, {.network = to.network, .gate = to.gate});
      Write(session.first, [&](Transaction& log) {
        Must(log.Append("chat/mode", {{"mode", "danger-full-access"}}));
        return TurnKnobs(log, from, to, {"operator"});
      });
    }

    Read([&](const Snapshot& snapshot) {
      for (const auto& [id, policy] : intended) {
        Policy naive = defaults;
        for (const Event& event : Must(StoredSession(snapshot, id).All({}))) {
          ApplyNaively(event, naive);
          const StoredSession then(snapshot, id, event.seq);
          ASSERT_EQ(Must(FoldKnobs(then, defaults)).policy(), naive) << event.seq;
        }
        EXPECT_EQ(naive, policy);
      }
    });
  }
}

TEST_F(Fold, AnUnknownValueIsDamageAndNotTheDefault) {
  Write("s", [](Transaction& log) {
    return log.Append("sandbox/mode", {{"mode", "wide-open"}}).map([](auto) {});
  });

  Read([](const Snapshot& snapshot) {
    EXPECT_THAT(FoldKnobs(StoredSession(snapshot, "s"), {}),
                FailsWith(Code::kCorruptLog, "wide-open"));
  });
}

}  // namespace
}  // namespace paddock
