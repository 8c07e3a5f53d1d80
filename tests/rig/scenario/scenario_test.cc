#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "rig/base/errors.h"
#include "rig/base/text.h"
#include "rig/engines/table/engines.h"
#include "rig/run/measure/control_block.h"
#include "rig/scenario/key.h"
#include "rig/scenario/load.h"

namespace rig {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr char kGroups[] = "groups.crowd.workload = 'idle'\ngroups.probe.workload = 'snapshot'\n";

Scenario parse(const std::string& text, const Overrides& overrides = {}) {
  return parse_scenario(schema(), kGroups + text, "s.toml", overrides);
}

std::string refusal_of(const std::string& text, const Overrides& overrides = {}) {
  try {
    parse(text, overrides);
    return "accepted";
  } catch (const Refusal& refusal) {
    return refusal.what();
  }
}

Strings swept_values(const Scenario& scenario, const std::string& key) {
  Strings values;
  for (const Point& point : scenario.points)
    values.push_back(point.settings.contains(key) ? point.settings.value(key).label() : "-");
  return values;
}

Strings range(const std::string& key, const std::string& text) {
  Strings values;
  for (const Value& value : parse_range(schema().find_key(key), text)) values.push_back(value.text);
  return values;
}

TEST(ACount, WithADotBeforeThreeZerosIsNeitherOneNorAThousand) {
  for (const std::string text : {"groups.crowd.count = 1.000", "groups.crowd.count = '2.000'",
                                 "server.shared_buffers = 128.000"})
    EXPECT_THAT(refusal_of(text), HasSubstr("could be read in two ways")) << text;
  EXPECT_THAT(refusal_of("", {.sets = {"groups.crowd.count=1.000"}}), HasSubstr("two ways"));
  EXPECT_EQ(
      refusal_of("server.fill = 1.000\ngroups.crowd.count = '1.000k'\ngroups.probe.count = 2.0"),
      "accepted");
}

TEST(Unset, TakesAKeyASweepOrATableOutOfTheFileAndItsCases) {
  const std::string text =
      "server.shared_buffers = '1GB'\nsweep.server.release = [13, 18]\ncases = [{ name = 'a', "
      "server.shared_buffers = '2GB' }]";
  const Scenario bare = parse(
      text, {.unsets = {"server.shared_buffers", "server.release", "groups.crowd", "server.fill"}});
  EXPECT_THAT(swept_values(bare, "server.shared_buffers"), ElementsAre("128MB"));
  EXPECT_EQ(bare.points[0].groups.size(), 1);
  EXPECT_THAT(swept_values(parse(text, {.sets = {"server.release=15"}, .unsets = {"server"}}),
                           "server.release"),
              ElementsAre("15"));
  EXPECT_EQ(parse(text, {.unsets = {"sweep", "groups.absent"}}).points.size(), 1);
  EXPECT_THAT(refusal_of(text, {.unsets = {"server.shared_bufers"}}), HasSubstr("did you mean"));
  EXPECT_THAT(refusal_of(text, {.unsets = {"server.fill=1"}}), HasSubstr("give only the key"));
}

TEST(Limits, HoldBeforeRangesAndScriptsAreCopied) {
  std::string ranges;
  for (int i = 0; i < 10'000; ++i)
    ranges += "[[cases]]\nname='" + std::to_string(i) + "'\nsweep.groups.crowd.count='1..10000'\n";
  EXPECT_THAT(refusal_of(ranges),
              testing::AllOf(HasSubstr("s.toml:302:"), HasSubstr("over 1000000 values")));
  EXPECT_THAT(refusal_of("groups.q = { workload = 'sql', script = 'SELECT 1 --" +
                         std::string(500'000, 'x') + "' }\nsweep.groups.crowd.count = '1..10000'"),
              HasSubstr("its own copy of the scripts"));
}

TEST(ADsn, NamesAKeywordThatOnlyALaterLibpqKnowsAndNoOtherWord) {
  const std::string answer =
      refusal_of("engine = 'postgres'\nserver.dsn = 'host=h sslnegotiation=direct'");
  EXPECT_THAT(answer, testing::AnyOf("accepted", HasSubstr("does not know sslnegotiation")));
  EXPECT_THAT(refusal_of("engine = 'postgres'\nserver.dsn = 'host=h password=my secret=word'"),
              testing::Not(HasSubstr("secret")));
}

TEST(Values, AsPeopleTypeThem) {
  const std::tuple<const char*, Strings, const char*, double> table[] = {
      {"server.shared_buffers",
       {"'1GB'", "'1 gb'", "'1GiB'", "'1024MB'", "131072", "'131072'", "' 1Gb '"},
       "1GB",
       131072},
      {"server.shared_buffers", {"'1.5GB'"}, "1536MB", 196608},
      {"groups.crowd.count",
       {"'10k'", "10_000", "'10_000'", "'10 K'", "1e4", "10000.0"},
       "10000",
       10000},
      {"server.release", {"13", "'13'", "13.0"}, "13", 0},
      {"server.release", {"9.6", "'9.6'"}, "9.6", 0},
      {"server.procarray", {"'PGXACT'", "'PgXact'"}, "pgxact", 0},
      {"server.snapshot_reuse", {"true", "'TRUE'", "'on'", "'Yes'"}, "true", 1},
      {"server.fill", {"0.5", "'50%'"}, "0.5", 0.5},
      {"measure.duration", {"'1.5s'", "'1500 MS'", "'1500000us'"}, "1500ms", 1.5e9},
      {"groups.probe.cpus", {"'0-2'", "[0, 1, 2]", "'0, 1,2'"}, "0 1 2", 0},
  };
  for (const auto& [key, spellings, text, number] : table) {
    for (const std::string& spelling : spellings) {
      const Value value = parse(key + (" = " + spelling)).points[0].settings.value(key);
      EXPECT_EQ(value.text, text) << spelling;
      EXPECT_EQ(value.number, number) << spelling;
    }
  }
}

TEST(Values, Ranges) {
  EXPECT_THAT(range("groups.g.count", "250..1000:250"), ElementsAre("250", "500", "750", "1000"));
  EXPECT_THAT(range("groups.g.count", "1..20:x2"), ElementsAre("1", "2", "4", "8", "16"));
  EXPECT_THAT(range("groups.g.count", "1k..1002"), ElementsAre("1000", "1001", "1002"));
  EXPECT_THAT(range("server.shared_buffers", "128MB..2GB:X4"),
              ElementsAre("128MB", "512MB", "2GB"));
  EXPECT_THAT(range("server.fill", "0..0.3:0.1"), ElementsAre("0", "0.1", "0.2", "0.3"));
  EXPECT_EQ(range("groups.g.count", "1..16384:x2").size(), 15);
}

TEST(Files, MayHaveAByteOrderMarkAndCrlf) {
  const Scenario scenario = parse_scenario(
      schema(), "\xEF\xBB\xBFname = 'é'\r\n[groups.g]\r\nworkload = 'commit'\r\n", "s.toml", {});
  EXPECT_EQ(scenario.name, "é");
  EXPECT_EQ(scenario.points[0].groups[0].workload.name, "commit");
}

TEST(Files, MayHaveAnAccentWhereWhiteSpaceCouldStand) {
  EXPECT_EQ(parse("name = \"\"\"a \\\n  é\"\"\"").name, "a é");
  EXPECT_THAT(refusal_of("é = 1"), HasSubstr("s.toml:3: "));
}

TEST(Refusals, NameTheFileTheLineTheKeyAndARemedy) {
  const std::pair<std::string, const char*> table[] = {
      {"[server]\nshared_bufers = 1",
       "s.toml:4: server.shared_bufers: there is no such key; did you mean "
       "'server.shared_buffers'?"},
      {"repeats = 3", "s.toml:3: repeats: there is no such key; did you mean 'measure.repeats'?"},
      {"[sevrer]", "s.toml:3: sevrer: there is no such key"},
      {"groups.probe.chekcs = 1", "did you mean 'groups.probe.checks'?"},
      {"server.procarray = 'dnese'",
       "s.toml:3: server.procarray: 'dnese' is not known; did you mean 'dense'?"},
      {"server.release = 8.4", "choose 9.1, 9.2"},
      {"groups.crowd.count = 'many'",
       "s.toml:3: groups.crowd.count: 'many' is not a whole number; write 250"},
      {"groups.crowd.count = true", "is not a whole number"},
      {"groups.crowd.count = 1.5", "is not a whole number"},
      {"groups.crowd.count = -1", "out of range; use 0 to 262143"},
      {"groups.crowd.count = 262143", "over 262143 backends"},
      {"groups.crowd.count = [1, 2]", "move it to [sweep]"},
      {"groups.crwod.count = 1", "did you mean 'crowd'?"},
      {"groups.probe.holds = 'xid'",
       "the workload snapshot has no such key; remove it, or use idle"},
      {"groups.crowd.rate = 5", "the workload idle has no such key"},
      {"groups.crowd.subtransactions = 5", "set holds = \"xid\""},
      {"groups.r = {workload = 'read', blocks = 0}", "groups.r.blocks: there is nothing to read"},
      {"groups.probe.rate = 5\ngroups.probe.think_time = '1ms'", "keep one"},
      {"groups.crowd.count = 10\nserver.max_connections = 10",
       "s.toml:4: server.max_connections: 10 is too few for a point with 11"},
      {"server.shared_buffers = '8kB'", "use 128kB to 8TB"},
      {"server.shared_buffers = '1PB'", "is not a size"},
      {"server.fill = nan", "is not a share"},
      {"measure.duration = 200", "write it with a unit"},
      {"measure.duration = 200ms", "s.toml:3: "},
      {"name = 5", "put it in quotes"},
      {"server.fill = 1\n'server.fill' = 0", "set twice"},
      {"sweep.name = ['a']", "cannot be swept"},
      {"sweep.server.fill = []", "no values"},
      {"sweep.groups.crowd.count = '5..1'", "does not rise"},
      {"sweep.groups.crowd.count = '0..8:x2'", "does not rise"},
      {"engine = 'emulator'\nsweep.server.bindir = ['a', 'b']",
       "only a real server has a use for it"},
      {"server.dsn = 'host=h'", "server.dsn: it names a real server, but the default engine is"},
      {"sweep.server.label = ['a', 'b']", "not clear which builds these name"},
      {"sweep.server = { label = ['a', 'b', 'c'], release = [13, 18] }",
       "3 labels for the 2 values of server.release"},
      {"cases = [{ name = 'a', baseline = 'b' }, { name = 'b' }]", "no earlier case is called 'b'"},
      {"server.bindir = 'a'", "server.bindir: it names a real server"},
      {"[[cases]]\nserver.fill = 1", "s.toml:3: the case has no name"},
      {"[[case]]\nname = 'a'", "only [[cases]]"},
      {"server.dsn = 'dbname=x'", "names no host"},
      {"'server.settings.a b' = 1", "no name of a PostgreSQL setting"},
  };
  for (const auto& [text, message] : table) EXPECT_THAT(refusal_of(text), HasSubstr(message));
  EXPECT_THAT(refusal_of("", {.sets = {"engine"}}), HasSubstr("--set KEY=VALUE"));
  EXPECT_THAT(refusal_of("", {.sweeps = {"groups.crowd.count=10,000"}}),
              HasSubstr("a comma separates values"));
}

TEST(Limits, AreRefusedBeforeAnythingIsBuilt) {
  EXPECT_THAT(refusal_of("sweep.groups.crowd.count = '0..200000'"),
              HasSubstr("more than 10000 values"));
  EXPECT_THAT(
      refusal_of("[sweep]\ngroups.crowd.count = '1..9000'\ngroups.probe.checks = '1..9000'"),
      HasSubstr("81000000 points"));
  EXPECT_THAT(refusal_of("a = " + std::string(100'000, '[')),
              HasSubstr("s.toml:3: keys and lists nest"));
  EXPECT_THAT(refusal_of(join(Strings(200'000, "'a'"), ".") + " = 1"),
              HasSubstr("nest more than 16"));
  EXPECT_EQ(
      refusal_of("description = '''" + std::string(99, '.') + "'''' # " + std::string(99, '[')),
      "accepted");
}

TEST(Sweeps, AreCrossedInTheFilesOrderWithTheLastKeyFastest) {
  const Scenario scenario =
      parse("[sweep]\n'server.release' = [13, 9.1]\n'groups.crowd.count' = [0, '5..6', 5]");
  EXPECT_THAT(swept_values(scenario, "server.release"),
              ElementsAre("13", "13", "13", "9.1", "9.1", "9.1"));
  EXPECT_THAT(swept_values(scenario, "groups.crowd.count"),
              ElementsAre("0", "5", "6", "0", "5", "6"));
  EXPECT_FALSE(scenario.axes[0].is_numeric);
  EXPECT_TRUE(scenario.axes[1].is_numeric);
}

TEST(Sweeps, SetPinsAKeyAndSweepAddsOne) {
  const Scenario scenario = parse("sweep.server.release = [13, 18]",
                                  {{"server.release=9.6"}, {"server.procarray=dense, Dense"}});
  EXPECT_THAT(swept_values(scenario, "server.release"), ElementsAre("9.6", "9.6"));
  EXPECT_THAT(swept_values(scenario, "server.procarray"), ElementsAre("dense", "dense #2"));
  EXPECT_EQ(scenario.axes.size(), 2);
}

TEST(Cases, EachRunOverTheWholeSweepAndKeepOnlyTheirWorkloadsKeys) {
  const std::string text = R"(
    groups.probe.objects = 7
    sweep.groups.crowd.count = [1, 2]
    [[cases]]
    name = "plain"
    [[cases]]
    name = "ddl"
    groups.probe.workload = "ddl"
    [[cases]]
    name = "pinned"
    groups.crowd.count = 9)";
  const Scenario scenario = parse(text);
  EXPECT_EQ(scenario.axes[0].key, "case");
  EXPECT_THAT(swept_values(scenario, "case"),
              ElementsAre("plain", "plain", "ddl", "ddl", "pinned"));
  EXPECT_THAT(swept_values(scenario, "groups.crowd.count"), ElementsAre("1", "2", "1", "2", "9"));
  EXPECT_THAT(swept_values(scenario, "groups.probe.objects"), ElementsAre("-", "-", "7", "7", "-"));
  EXPECT_THAT(swept_values(parse(text, {.sets = {"groups.crowd.count=4"}, .cases = {"pinned"}}),
                           "groups.crowd.count"),
              ElementsAre("4"));
}

TEST(Dsn, ShowsNoPassword) {
  for (const std::string dsn : {"host=h password='se cret' user=u", "postgresql://u:secret@h",
                                "host=h user=u replication=marked_like_a_scram_key",
                                "postgresql://h?user=u&password=secret"}) {
    const Overrides overrides{.sets = {"engine=postgres", "server.dsn=" + dsn}};
    EXPECT_EQ(parse("", overrides).points[0].settings.text("server.dsn"), "user=u host=h");
    EXPECT_EQ(overrides.words().back(), "server.dsn=user=u host=h");
  }
  for (const std::string dsn :
       {"host=h password=se cret", "postgresql://u:se@cret@h", "postgresql://u:se/cret@h"}) {
    EXPECT_THAT(refusal_of("", {.sets = {"server.dsn=" + dsn}}),
                testing::AllOf(HasSubstr("server.dsn: "), testing::Not(HasSubstr("cret"))));
  }
}

// A key is parsed before its group's workload is known.
TEST(Schema, WorkloadsThatShareAKeyShareItsRange) {
  for (const WorkloadDescription& workload : schema().workloads) {
    EXPECT_LE(workload.facts.operations.size(), kMaxOperations);
    for (const Key& key : workload.keys) {
      const Key& first = schema().find_key("groups.g." + key.name);
      EXPECT_EQ(std::tie(key.kind, key.min, key.max, key.choices),
                std::tie(first.kind, first.min, first.max, first.choices))
          << key.name;
    }
  }
}

TEST(Schema, SaysWhatOneStepOfEveryNumberIs) {
  std::vector<const Key*> keys;
  for (const Key& key : schema().point_keys) keys.push_back(&key);
  for (const WorkloadDescription& workload : schema().workloads)
    std::ranges::copy(schema().keys_of(workload), std::back_inserter(keys));
  for (const Key* key : keys)
    EXPECT_TRUE(!key->is_numeric() || is_run_wide(key->name) || !key->unit.empty()) << key->name;
}

TEST(Schema, TakesAnyWorkloadWithoutOperationsAsIdleAndAnyEngineWithItsLabel) {
  const Schema own(
      {{"abacus", {"reckoned"}}},
      {{.facts = {"dozes"}, .needs = [](const Group&) { return Needs{.holds = {.xid = true}}; }}});
  const Point point =
      parse_scenario(own, "groups.g = { workload = 'dozes', count = 3 }", "s.toml", {})
          .points.at(0);
  EXPECT_EQ(point.backends(), 3);
  EXPECT_EQ(point.active_backends(), 0);
  EXPECT_EQ(point.groups.at(0).workload.backend_noun, "open transaction");
  EXPECT_EQ(point.traits.origin, "reckoned");
}

TEST(Labels, NameTheBuildsOfASweepInOrderAndAddNoPoints) {
  const Scenario scenario = parse(
      "engine = 'postgres'\nsweep.server = { bindir = ['/a', '/b'], label = ['old', 'new'], "
      "huge_pages = [true, false] }");
  EXPECT_THAT(swept_values(scenario, "server.label"), ElementsAre("old", "old", "new", "new"));
}

TEST(Repeats, AreMoreByDefaultInAnEmulatedCaseWithSeveralActiveBackends) {
  const Scenario scenario = parse(R"(
    cases = [{ name = "lone" },
             { name = "line", sweep.groups.probe.count = [1, 2] },
             { name = "set", groups.probe.count = 2, measure.repeats = 5 },
             { name = "real", groups.probe.count = 2, engine = "postgres" }])");
  EXPECT_THAT(swept_values(scenario, "measure.repeats"), ElementsAre("8", "16", "16", "5", "6"));
}

TEST(Work, IsStatedForSeveralBackendsAndMeasuredForACountUnlessItIsGiven) {
  const Scenario scenario = parse(R"(
    cases = [{ name = "lone" },
             { name = "line", sweep.groups.probe.count = [1, 2] },
             { name = "none", groups.probe = { count = 2, work = 0 } },
             { name = "drop", groups.probe.workload = "drop" },
             { name = "ddl", groups.probe.workload = "ddl" },
             { name = "connect", groups.probe.workload = "connect" }])");
  Strings work;
  for (const Point& point : scenario.points)
    work.push_back(point.settings.text("groups.probe.work"));
  EXPECT_THAT(work, ElementsAre("", "700ns", "700ns", "0", "measured", "measured", "measured"));
}

TEST(AScript, MayBeNamedByAnyStartThatOnlyOneBuiltInHas) {
  const Scenario scenario = parse(R"(groups.app.workload = "pgbench"
                                     sweep.groups.app.script = ["select", "t", "se@3,si"])");
  EXPECT_THAT(swept_values(scenario, "groups.app.script"),
              ElementsAre("select-only", "tpcb-like", "select-only@3,simple-update"));
}

TEST(AWrongNumber, GetsTheChoicesAndNoGuess) {
  EXPECT_THAT(refusal_of("server.release = 20"),
              testing::AllOf(HasSubstr("choose 9.1"), testing::Not(HasSubstr("did you mean"))));
}

std::multiset<Strings> all_that_runs(const Scenario& scenario) {
  std::multiset<Strings> points;
  for (const Point& point : scenario.points) {
    Strings keys;
    for (const auto& [key, value] : point.settings)
      keys.push_back(key + "=" + (value.content.empty() ? value.label() : value.content));
    points.insert(keys);
  }
  return points;
}

TEST(AWrittenScenario, GivesTheSamePointsWithNoOtherFile) {
  replace_file(testing::TempDir() + "/odd.sql", "-- \"\"\" ''' \\ é\r\n\tSELECT 1");
  std::vector<Scenario> scenarios = {parse_scenario(schema(), R"(
    engine = "postgres"
    server.settings = { rig = "", "rig.odd" = "a 'b'" }
    groups."a b" = { workload = "sql", script = "odd.sql" }
    sweep.server = { bindir = ["/a", "/b"], label = ["13", "true"] }
    cases = [{ name = "x", sweep.groups."a b".think_time = [0, "1ms"] },
             { name = "y", baseline = "x", sweep.server.release = [13, 13] }])",
                                                    testing::TempDir() + "/s.toml", {})};
  for (const std::string& name : names_in_folder("configs")) {
    const Path file = "configs/" + name + ".toml";
    const std::string text = read_if_there(file);
    if (text.find("published =") == std::string::npos &&
        text.find("\"simulator\"") == std::string::npos)
      scenarios.push_back(parse_scenario(schema(), text, file, {}));
  }
  for (const Scenario& scenario : scenarios) {
    const Scenario again = parse_scenario(schema(), to_toml(scenario), "again.toml", {});
    EXPECT_EQ(all_that_runs(again), all_that_runs(scenario)) << to_toml(scenario);
    EXPECT_EQ(again.baselines, scenario.baselines);
  }
  EXPECT_THAT(to_toml(parse("engine = 'postgres'\nserver.dsn = 'host=h password=secret'")),
              testing::Not(HasSubstr("secret")));
}

}  // namespace
}  // namespace rig
