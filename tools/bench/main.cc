// Usage: paddock_bench [NAME...]. Exits with 1 if a figure is over its limit.
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <iostream>

#include "tools/bench/bench.h"

namespace paddock::bench {
namespace {

struct Benchmark {
  std::string_view name;
  void (*run)(Bench&);
};

constexpr auto kBenchmarks = std::to_array<Benchmark>({{"latency", CallLatency},
                                                       {"throughput", CallThroughput},
                                                       {"long-session", LongSession},
                                                       {"revoked-grants", RevokedGrants},
                                                       {"many-files", ManyFiles},
                                                       {"compile", Compile},
                                                       {"isolated", Isolated},
                                                       {"many-paths", ManyPaths},
                                                       {"history", HistoryCall},
                                                       {"undo", UndoOneFile},
                                                       {"history-memory", HistoryMemory},
                                                       {"download", Download},
                                                       {"bound-download", BoundDownload},
                                                       {"appends", Appends},
                                                       {"delete-stall", DeleteStall},
                                                       {"reaction", Reaction},
                                                       {"idle", IdleServer},
                                                       {"soak", Soak},
                                                       {"crowd", Crowd},
                                                       {"flood", Flood},
                                                       {"idle-tenants", IdleTenants},
                                                       {"ps", PsAmongSessions},
                                                       {"feed", FeedAmongSessions},
                                                       {"audit", MillionEvents}});

int Main(const std::vector<std::string_view>& names) {
  std::vector<Benchmark> chosen;
  for (const Benchmark& benchmark : kBenchmarks) {
    if (names.empty() || std::ranges::count(names, benchmark.name) > 0) chosen.push_back(benchmark);
  }
  if (chosen.size() < names.size()) {
    std::cerr << "paddock_bench: choose from:";
    for (const Benchmark& benchmark : kBenchmarks) std::cerr << ' ' << benchmark.name;
    std::cerr << '\n';
    return 2;
  }
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
  bool missed = false;
  for (const Benchmark& benchmark : chosen) {
    std::cout << benchmark.name << '\n';
    Bench bench;
    benchmark.run(bench);
    missed = missed || bench.missed();
  }
  return missed ? 1 : 0;
}

}  // namespace
}  // namespace paddock::bench

int main(int argc, char** argv) try {
  return paddock::bench::Main({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::cerr << "paddock_bench: " << error.what() << '\n';
  return 1;
}
