// Waits that must end, and what a killed run leaves to the next.

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "rig/engines/postgres/installation.h"
#include "rig/engines/postgres/scratch.h"
#include "tests/rig/engines/postgres_fixture.h"

namespace tests {
namespace {

namespace fs = std::filesystem;
using testing::Contains;

class LeftoversTest : public PostgresTest {
 protected:
  static Strings endless() { return run("s.toml --set measure.duration=1h"); }
  static std::ptrdiff_t folders() {
    return std::distance(fs::directory_iterator(rig::scratch_root()), {});
  }
  static pid_t parent_of(pid_t pid) {
    const std::vector<ProcessInfo> all = descendants();
    return std::ranges::find(all, pid, &ProcessInfo::pid)->parent;
  }
  // A server's programs, whose `postgres` is this script.
  static void fake_server(const std::string& script) {
    fs::create_directory("fake");
    for (const char* name : {"fake/postgres", "fake/initdb"}) {
      write(name, "#!/bin/sh\n" + script + "\n");
      fs::permissions(name, fs::perms::owner_all);
    }
  }
};

TEST_F(LeftoversTest, TheNextRunRemovesAKilledRunsClustersAndSegmentButNotALiveRuns) {
  Running killed(endless());
  const pid_t postmaster = parent_of(await_backends());
  const std::ptrdiff_t in_use = folders();
  EXPECT_THAT(finish("s.toml").err, Not(HasSubstr("removed")));
  EXPECT_EQ(folders(), in_use);
  EXPECT_FALSE(killed.has_ended());

  kill_everything();
  eventually([&] { return std::ranges::count(segment_makers(), postmaster) == 1; });
  EXPECT_EQ(folders(), in_use);
  EXPECT_THAT(finish("s.toml").err, HasSubstr("which a killed run had left"));
  EXPECT_EQ(folders(), 0);
  EXPECT_THAT(segment_makers(), Not(Contains(postmaster)));
}

TEST_F(LeftoversTest, AFolderStaysUnlessItIsProvedOursAndDead) {
  const auto abandoned = [] { return rig::Scratch({geteuid(), getegid()}).folder; };
  const Path unmarked = abandoned();
  fs::remove(unmarked / "made-by-connrig");
  write(unmarked / "precious", "");
  const Path elsewhere = abandoned();
  write(elsewhere / "made-by-connrig", "another host\n");
  const Path opened = abandoned();
  chmod(opened.c_str(), 0755);
  const Path target = abandoned();
  const Path link = rig::scratch_root() / "connrig-linked";
  fs::rename(target, rig::scratch_root() / "mine");
  fs::create_directory_symlink("mine", link);
  const rig::Scratch in_use({geteuid(), getegid()});
  const Path dead = abandoned();
  fs::create_directory_symlink(unmarked, dead / "data");

  rig::remove_abandoned_scratch();
  EXPECT_FALSE(fs::exists(dead));
  EXPECT_TRUE(fs::exists(unmarked / "precious"));
  EXPECT_TRUE(fs::exists(link / "made-by-connrig"));
  for (const Path& kept :
       {unmarked, elsewhere, opened, link, rig::scratch_root() / "mine", in_use.folder})
    EXPECT_GT(fs::remove_all(kept), 0) << kept;
}

TEST_F(LeftoversTest, AStoppedGuardianKeepsNoRunFromEnding) {
  for (const int signal : {SIGTERM, SIGKILL}) {
    Running running(endless());
    await_backends();
    for (const ProcessInfo& process : descendants()) {
      if (process.name == "connrig-guard") kill(process.pid, SIGSTOP);
    }
    kill(running.pid(), signal);
    EXPECT_EQ(running.wait().status, 128 + signal);
    expect_nothing_left();
  }
}

TEST_F(LeftoversTest, AProgramThatHangsInThePreflightDoesNotKeepASignalOut) {
  for (const char* script :
       {"exec sleep 1000",
        "[ $1 = --version ] && exec echo 'postgres (Some Fork) 15.1'; exec sleep 1000"}) {
    fake_server(script);
    Running running(
        command("run s.toml --set server.bindir=fake --set server.settings.work_mem=1MB"));
    find_descendant("sleep");
    kill(running.pid(), SIGTERM);
    EXPECT_EQ(running.wait().status, 128 + SIGTERM);
    expect_nothing_left();
  }
}

TEST_F(LeftoversTest, AnUnfitTmpdirIsNamedWithItsCause) {
  const std::string root = rig::scratch_root();
  const std::string tail = " $CONNRIG run s.toml --dry-run --set server.bindir=" + bindir();
  fs::create_directory(root + "/a,b");
  EXPECT_THAT(shell("TMPDIR=" + root + "/a,b" + tail).err, HasSubstr("cannot take a comma"));
  fs::remove(root + "/a,b");
  EXPECT_THAT(shell("TMPDIR=" + root + "/none" + tail).err, HasSubstr("make that folder"));
  EXPECT_THAT(shell("TMPDIR=$PWD" + tail).err, HasSubstr("too long for a socket"));
  EXPECT_EQ(shell(tail).err, "");
}

TEST_F(LeftoversTest, AnotherServersEnvironmentDoesNotReachAThrowawayOne) {
  const Ended ended = shell(
      "PGREQUIREPEER=nonesuch PGSSLMINPROTOCOLVERSION=x $CONNRIG run s.toml --set server.bindir=" +
      bindir());
  EXPECT_EQ(ended.status, 0) << ended.err;
}

TEST(Trouble, IsNotWhatAServerTellsEarlyClients) {
  EXPECT_EQ(rig::trouble_in("FATAL:  the database system is starting up\nPANIC:  oops\n"),
            "PANIC:  oops");
}

}  // namespace
}  // namespace tests
