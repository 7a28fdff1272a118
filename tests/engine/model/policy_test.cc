#include <random>

#include "engine/src/model/session_policy.h"
#include "engine/src/runtime/settings.h"
#include "events/src/sqlite/sqlite_store.h"
#include "presets/src/knobs.h"
#include "presets/src/table.h"
#include "tests/support/testing.h"

namespace paddock {
namespace {

class PolicyOfASession : public testing::Test {
 protected:
  void Write(const std::string& session, const std::function<void(Transaction&)>& body) {
    Must(store_->Write({{session}}, [&](Writer& writer) {
      Must(writer.Create(session));
      Transaction transaction(writer, session);
      Must(transaction.Append(record::SessionCreated{{.id = session}}));
      body(transaction);
      return Status();
    }));
  }

 private:
  TempDir directory_;
  std::unique_ptr<Store> store_ = Must(OpenSqliteStore(directory_.path()));
};

Record AnyRecord(std::mt19937& random, int step) {
  const PresetTable presets = BuiltInPresets();
  const Preset& preset = presets[random() % presets.size()];
  std::vector<Record> choices = {
      record::PresetChosen{preset.name},
      record::PolicyConfig{.default_preset = preset.name, .defaults = preset.policy},
      record::GrantAdded{{Cat("g", step), "/granted"}},
      record::GrantRevoked{Cat("g", step - 1 - static_cast<int>(random() % 8))},
      record::SessionLocked{},
      record::SessionUnlocked{},
      record::TurnStart{},
      random() % 3 == 0 ? Record(record::SessionForked{{.id = Cat("fork", step)}})
                        : record::SandboxUnconfirmed{}};
  ForEachKnob([&](const auto& knob) {
    record::KnobTurned turn{.actor = {Cat("operator", step)}};
    turn.change.*knob.change = preset.policy.*knob.value;
    choices.emplace_back(turn);
  });
  return choices[random() % choices.size()];
}

// A call finds a few events by their types, and an auditor reads them all.
TEST_F(PolicyOfASession, IsTheSameFromTheIndexAsFromEveryEvent) {
  for (unsigned seed = 1; seed <= 10; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Write(Cat("s", seed), [&](Transaction& log) {
      for (int step = 0; step < 80; ++step) {
        Must(log.Append(AnyRecord(random, step)));
        if (random() % 10 == 0) Must(log.Append(Must(LoadPolicy(log)).checkpoint()));
      }

      SessionPolicy streamed;
      for (const Event& event : Must(log.All({}))) {
        streamed.Apply(event, Must(ReadRecord(event)));
        ASSERT_EQ(Must(LoadPolicy(SessionView(log.snapshot(), log.id(), event.seq))), streamed)
            << event.seq;
      }
    });
  }
}

TEST_F(PolicyOfASession, IsReadWithoutTheRevokedGrantsOnceACallHasBegun) {
  Write("s", [](Transaction& log) {
    Must(log.Append(record::GrantAdded{{"kept", "/kept"}}));
    for (int i = 0; i < 100; ++i) {  // As release 1.0 leaves them.
      Must(log.Append(record::GrantAdded{{Cat(i), "/granted"}}));
      Must(log.Append(record::GrantRevoked{Cat(i)}));
    }
    const SessionPolicy before = Must(LoadPolicy(log));
    ASSERT_EQ(before.revocations, 100);

    Must(LogSettings(log, Must(LogSettings(log, before))));

    EXPECT_EQ(Must(log.All({.type = record::GrantCheckpoint::kType})).size(), 1);
    EXPECT_EQ(Must(LoadPolicy(log)).revocations, 0);
    EXPECT_EQ(Must(LoadPolicy(log)).grants, before.grants);
  });
}

TEST_F(PolicyOfASession, FollowsTheDefaultsInEachKnobThatWasNeverTurned) {
  Write("s", [](Transaction& log) {
    Must(log.Append(record::KnobTurned{{.network = Network::kOutbound}}));
    Must(log.writer().Append("s", "chat/mode", R"({"mode":"danger-full-access"})"));
    Must(log.Append(record::PolicyConfig{
        .defaults = {Mode::kWorkspaceWrite, Network::kOff, Approval::kAsk, Gate::kAuto}}));

    EXPECT_EQ(Must(LoadPolicy(log)).knobs(),
              (Policy{Mode::kWorkspaceWrite, Network::kOutbound, Approval::kAsk, Gate::kAuto}));
  });
}

TEST_F(PolicyOfASession, AnUnknownValueIsDamageAndNotTheDefault) {
  Write("s", [](Transaction& log) {
    Must(log.writer().Append("s", "sandbox/mode", R"({"mode":"wide-open"})"));

    EXPECT_THAT(LoadPolicy(log), FailsWith(Code::kCorruptLog, "wide-open"));
  });
}

}  // namespace
}  // namespace paddock
