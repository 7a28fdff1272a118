// What the log costs beside SQLite itself.
#include <algorithm>
#include <array>
#include <future>
#include <memory>
#include <thread>

#include <SQLiteCpp/SQLiteCpp.h>
#include <openssl/evp.h>

#include "tools/bench/bench.h"

namespace paddock::bench {
namespace {

// Reads every row of a session and hashes it as the chain does, and no more.
void ScanAndHash(const fs::path& log, const std::string& session) {
  const SQLite::Database database(log.native(), SQLite::OPEN_READONLY);
  SQLite::Statement rows(
      database,
      "SELECT hash, seq, time, type, data FROM audit_events WHERE session = ? ORDER BY seq");
  rows.bind(1, session);
  const std::unique_ptr<EVP_MD, decltype(&EVP_MD_free)> sha256(
      EVP_MD_fetch(nullptr, "SHA256", nullptr), EVP_MD_free);
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  for (std::string text; rows.executeStep(); text.clear()) {
    for (int column = 0; column < 5; ++column)
      text.append(rows.getColumn(column).getText()) += '\n';
    EVP_Digest(text.data(), text.size(), digest.data(), nullptr, sha256.get(), nullptr);
  }
}

struct Cost {
  double milliseconds = 0;
  double megabytes = 0;
};

Cost RunProgram(const std::vector<std::string>& argv, const fs::path& output = "/dev/null") {
  Cost cost;
  cost.milliseconds = Milliseconds([&] {
    const pid_t child = Spawn(argv, output);
    // The peak that wait4 reports would include this process's own.
    for (double peak = 0; (peak = StatusOf(child, "VmHWM")) > 0;) {
      cost.megabytes = peak / 1024;
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    Await(child);
  });
  return cost;
}

// Of verify, export and import.
std::array<Cost, 3> AuditCosts(const Bench& bench, const std::string& session) {
  const fs::path file = bench.root() / (session + ".jsonl");
  return {RunProgram(bench.Program({"verify", session})),
          RunProgram(bench.Program({"export", session}), file),
          RunProgram(bench.Program({"import", file}, "imports"))};
}

}  // namespace

void Appends(Bench& bench) {
  SQLite::Database raw((bench.root() / "raw.db").native(),
                       SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
  raw.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE log (data TEXT)");
  const HostEvent event{"chat/message", R"({"text": ")" + std::string(100, 'x') + "\"}"};
  SQLite::Statement insert(raw, "INSERT INTO log VALUES (?)");
  insert.bind(1, event.data);
  const Engine engine = bench.Open();
  const Session session = bench.NewSession(engine);

  const auto insert_raw = [&] {
    insert.exec();
    insert.reset();
  };
  const auto append = [&] { Must(session.Append({event})); };
  const auto from_threads = [&] {
    std::array<std::future<void>, 16> threads;
    for (std::future<void>& thread : threads) {
      thread = std::async(std::launch::async, [&] {
        for (int i = 0; i < 100; ++i) append();
      });
    }
    for (std::future<void>& thread : threads) thread.get();
  };
  const std::vector<double> times = Medians(2000, {insert_raw, append});
  bench.Report("a durable insert in raw SQLite", times[0], "ms");
  bench.Report("an append, against that", times[1] / times[0], "x");
  bench.Report("an append among 16 threads, against that",
               Medians(5, {from_threads})[0] / 1600 / times[0], "x");
}

void DeleteStall(Bench& bench) {
  const Engine engine = bench.Open();
  const Session busy = bench.NewSession(engine);
  const Session large = bench.NewSession(engine);
  const std::vector batch(
      1000, HostEvent{"chat/message", R"({"text": ")" + std::string(10'000, '.') + "\"}"});
  for (int i = 0; i < 20; ++i) Must(large.Append(batch));
  const double copy = Milliseconds([&] {
    SQLite::Database log((bench.root() / "state/log.db").native(), SQLite::OPEN_READONLY);
    SQLite::Statement vacuum(log, "VACUUM INTO ?");
    vacuum.bind(1, (bench.root() / "copy.db").native());
    vacuum.exec();
  });
  const auto longest_write_while_deleting = [&](const Session& session) {
    auto deletion = std::async(std::launch::async, [&] {
      Await(Spawn(bench.Program({"session", "delete", session.id()})));
    });
    double longest = 0;
    while (deletion.wait_for(std::chrono::seconds(0)) == std::future_status::timeout) {
      longest = std::max(longest, Milliseconds([&] { Must(busy.StartTurn()); }));
    }
    deletion.get();
    return longest;
  };
  bench.Report("copying a log of 200 MB", copy, "ms");
  bench.Report("the longest write while an empty session is deleted, against that",
               longest_write_while_deleting(bench.NewSession(engine)) / copy, "x", 0.25);
  bench.Report("the same while the 200 MB are deleted", longest_write_while_deleting(large) / copy,
               "x", 0.25);
}

void MillionEvents(Bench& bench) {
  const Engine engine = bench.Open();
  // Three tenths of the events are those of calls, and the rest are messages.
  const auto session_of = [&](int thousands) {
    const Session session = bench.NewSession(engine);
    for (int done = 0; done < thousands; done += 10) {
      CallInEach(std::vector(16, session), {.tool = "job_list"}, 1000);
      AppendMessages(session, 7);
    }
    return session.id();
  };
  const std::array<Cost, 3> quarter = AuditCosts(bench, session_of(250));
  const std::string session = session_of(1000);
  const std::array<Cost, 3> whole = AuditCosts(bench, session);
  const auto names = std::to_array<std::string>({"verify", "export", "import"});
  for (size_t i = 0; i < names.size(); ++i) {
    const Cost& cost = whole.at(i);
    bench.Report(names.at(i) + " of a million events", cost.milliseconds / 1000, "s");
    bench.Report("  peak memory", cost.megabytes, "MB", 100);
    bench.Report("  time for each event, against a quarter as many",
                 cost.milliseconds / 4 / quarter.at(i).milliseconds, "x", 1.5);
  }
  const std::vector<double> times =
      Medians(3, {[&] { ScanAndHash(bench.root() / "state/log.db", session); },
                  [&] { Await(Spawn(bench.Program({"verify", session}))); }});
  bench.Report("verify, against a bare scan and SHA-256", times[1] / times[0], "x", 3);
}

}  // namespace paddock::bench
