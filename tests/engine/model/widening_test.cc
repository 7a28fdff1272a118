#include "engine/src/model/widening.h"

#include <functional>

#include "tests/support/testing.h"

namespace paddock {
namespace {

TEST(IsWider, SeesEachWayOfHavingMore) {
  const Confinement base{.mode = Mode::kWorkspaceWrite,
                         .network = Network::kAllowlist,
                         .writable = {"/ws"},
                         .protect = {"/ws/.git/hooks"},
                         .hide = {"/home/.ssh"},
                         .hosts = {"*.a.example"}};
  const std::vector<std::function<void(Confinement&)>> widenings = {
      [](Confinement& c) { c.mode = Mode::kDangerFullAccess; },
      [](Confinement& c) { c.network = Network::kOutbound; },
      [](Confinement& c) { c.hosts.emplace_back("b.example"); },
      [](Confinement& c) { c.writable.emplace_back("/other"); },
      [](Confinement& c) { c.readable.emplace_back("/home/.ssh/config"); },
      [](Confinement& c) { c.protect.clear(); },
      [](Confinement& c) { c.hide.clear(); }};
  for (const auto& widen : widenings) {
    Confinement wider = base;
    widen(wider);

    EXPECT_TRUE(IsWider(wider, base)) << &widen - widenings.data();
    EXPECT_FALSE(IsWider(base, wider)) << &widen - widenings.data();
  }
  EXPECT_FALSE(IsWider(base, base));
}

}  // namespace
}  // namespace paddock
