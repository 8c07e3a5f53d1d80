// What advise reads from a script, and how much of a server it plans to start.

#include "rig/studies/advise/ask.h"

#include <gmock/gmock.h>

namespace rig {
namespace {

ClientLoad load_of(const std::string& script, const std::string& protocol,
                   const std::string& isolation = "read committed") {
  Strings warnings;
  return read_load({.script = script, .protocol = protocol}, isolation, warnings);
}

TEST(ClientLoad, SnapshotsFollowTheProtocolAndTheIsolationLevel) {
  const std::string three = "SELECT 1; SELECT 2; SELECT 3; END;";
  EXPECT_EQ(load_of("BEGIN; " + three, "simple").snapshots, 6);
  EXPECT_EQ(load_of("BEGIN; " + three, "extended").snapshots, 9);
  EXPECT_EQ(load_of("BEGIN ISOLATION LEVEL REPEATABLE READ; " + three, "extended").snapshots, 1);
  EXPECT_EQ(load_of("BEGIN; " + three, "simple", "serializable").snapshots, 1);
  EXPECT_EQ(load_of("SELECT 1; SELECT 2;", "simple", "serializable").snapshots, 2);
}

TEST(RealSizes, ALockTableThatWouldFillTheHostGetsFewerSlots) {
  const rig::Setup huge{.shared_buffers = 16384,
                        .max_connections = 200'000,
                        .max_locks_per_transaction = 1'000'000,
                        .active = 1};
  const RealSizes real = sizes_that_fit(huge, false);
  EXPECT_LT(real.slots, 20'000);
  EXPECT_LT(real.crowd, real.slots);
  EXPECT_GT(real.crowd, 0);
}

}  // namespace
}  // namespace rig
