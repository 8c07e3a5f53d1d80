#include "rig/results/shards.h"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <set>
#include <utility>

#include "rig/results/builds.h"

namespace rig {

std::vector<int> families_of(const Scenario& scenario) {
  const int count = scenario.points.size();
  boost::disjoint_sets_with_storage<> sets(count);
  std::map<Strings, int> first_with;
  for (int index = 0; index < count; ++index) {
    const Point& point = scenario.points[index];
    if (point.is_host_independent()) continue;
    const auto join_all_with = [&](Strings trait) {
      sets.union_set(index, first_with.try_emplace(std::move(trait), index).first->second);
    };
    join_all_with({"case", point.case_name});
    if (scenario.baselines.contains(point.case_name))
      join_all_with({"case", scenario.baselines.at(point.case_name)});
    for (const Contrast& contrast : scenario.published.contrasts) {
      if (contrast.key == "case" && contrast.to == point.case_name)
        join_all_with({"case", contrast.from});
    }
    if (scenario.axes.empty() || scenario.axes.front().key != "case") continue;
    join_all_with(work_of(point));
  }
  std::map<int, int> firsts;
  std::vector<int> families(count);
  for (int index = 0; index < count; ++index)
    families[index] = firsts.try_emplace(sets.find_set(index), index).first->second;
  return families;
}

Deal::Deal(const Scenario& scenario, int shards) : shards_(shards) {
  if (shards == 0) return;
  const std::vector<int> families = families_of(scenario);
  std::map<int, int> cards;
  for (std::size_t point = 0; point < families.size(); ++point)
    cards[families[point]] =
        std::max(cards[families[point]], scenario.points[point].measure.repeats);
  int dealt = 0;
  for (auto& family : cards) dealt += std::exchange(family.second, dealt);
  for (const int family : families) first_card_.push_back(cards.at(family));
}

ShardGaps::ShardGaps(const Run& run) {
  const Header& header = run.header;
  const std::vector<Point>& points = header.scenario.points;
  std::set<std::pair<int, int>> done;
  std::set<std::pair<int, int>> given_up;  // a point, by a shard
  for (const Repetition& repetition : run.repetitions) {
    repetition.status == kOk ? done.emplace(repetition.point, repetition.round)
                             : given_up.emplace(repetition.point, repetition.shard);
  }
  const Deal deal(header.scenario, header.shard_count);
  std::set<int> behind;
  for (int point = 0; point < std::ssize(points) && header.shard_count > 0; ++point) {
    for (int round = 0; round < points[point].measure.repeats; ++round) {
      const int shard = deal.shard_of(point, round);
      if (!done.contains({point, round}) && !given_up.contains({point, shard}))
        behind.insert(shard);
    }
  }
  for (const int shard : behind)
    (std::ranges::binary_search(header.shards, shard) ? unfinished : missing).push_back(shard);
}

}  // namespace rig
