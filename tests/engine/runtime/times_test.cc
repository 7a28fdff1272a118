#include <limits>

#include <paddock/audit.h>

#include "tests/support/testing.h"

namespace paddock {
namespace {

constexpr std::int64_t kNoon = 1'793'534'400'000;  // 2026-11-01T12:00:00Z

std::string Understood(std::string_view text) { return FormatTime(Must(ParseTime(text, kNoon))); }

TEST(Times, DatesAndMomentsAreUtcUnlessTheyNameAZone) {
  EXPECT_EQ(Understood("2026-11-01"), "2026-11-01T00:00:00Z");
  EXPECT_EQ(Understood(" 2024/2/29 "), "2024-02-29T00:00:00Z");
  EXPECT_EQ(Understood("2026-11-01 9:30"), "2026-11-01T09:30:00Z");
  EXPECT_EQ(Understood("2026-11-01t09:30:15z"), "2026-11-01T09:30:15Z");
  EXPECT_EQ(Understood("2026-11-01T01:00:00+02:00"), "2026-10-31T23:00:00Z");
  EXPECT_EQ(Understood("2026-11-01 01:00:00 -0530"), "2026-11-01T06:30:00Z");
  EXPECT_EQ(Understood("2026-11-01T01:00+02"), "2026-10-31T23:00:00Z");
  EXPECT_EQ(Must(ParseTime("2026-11-01T12:00:00.25Z", 0)), kNoon + 250);
  EXPECT_EQ(Must(ParseTime("2026-11-01T12:00:00,123456789 UTC", 0)), kNoon + 123);
  EXPECT_EQ(Must(ParseTime("1793534400001", 0)), kNoon + 1);
}

TEST(Times, AnAgeCountsBackFromNow) {
  EXPECT_EQ(Understood("30d"), "2026-10-02T12:00:00Z");
  EXPECT_EQ(Understood("1h30m"), "2026-11-01T10:30:00Z");
  EXPECT_EQ(Understood("2 weeks ago"), "2026-10-18T12:00:00Z");
  EXPECT_EQ(Understood("1 sec"), "2026-11-01T11:59:59Z");
  EXPECT_EQ(Understood("now"), "2026-11-01T12:00:00Z");
  EXPECT_EQ(Understood("Yesterday"), "2026-10-31T00:00:00Z");
}

TEST(Times, WhatIsAmbiguousOrImpossibleIsRefused) {
  for (const char* text :
       {"", "30", "6M", "1 month", "-3d", "1.5h", "01/02/2026", "20261101", "1793534400",
        "2026-02-29", "2026-13-01", "2026-11/01", "2026-11-01T24:00", "2026-11-01T09:30+2",
        "2026-11-01 09:30 CET", "99999999999999999999d"}) {
    EXPECT_THAT(ParseTime(text, kNoon), FailsWith(Code::kInvalidArguments, "30d")) << text;
  }
}

TEST(Times, AnyTimeCanBeShown) {
  EXPECT_EQ(FormatTime(-1), "1969-12-31T23:59:59Z");
  EXPECT_EQ(FormatTime(std::numeric_limits<std::int64_t>::min()), "0000-01-01T00:00:00Z");
  EXPECT_EQ(FormatTime(std::numeric_limits<std::int64_t>::max()), "9999-12-31T23:59:59Z");
}

}  // namespace
}  // namespace paddock
