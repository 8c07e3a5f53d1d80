// Random histories in one process, against a model that just keeps sets of xids.

#include <rapidcheck.h>

#include <deque>
#include <optional>
#include <set>

#include "tests/support/design_test.h"

namespace tests {
namespace {

using namespace procarray;

constexpr int kBackends = 5;
constexpr int kMaxSubxids = 80;

struct Actor {
  explicit Actor(const Cluster& cluster) : backend(cluster) {}

  Attached backend;
  std::vector<TransactionId> xids;
  std::optional<std::set<TransactionId>> finished_at_snapshot;
  TransactionId snapshot_xmin = kInvalidXid;
};

class Model {
 public:
  Model(const Config& config, int bystanders) : cluster_(config) {
    // They push the actors across the blocks of a vector scan, and every third holds an xid.
    for (int i = 0; i < bystanders; ++i) {
      if (i % 30 == 0) actors_.emplace_back(cluster_);
      Attached& bystander = bystanders_.emplace_back(cluster_);
      if (i % 3 == 2) assigned_.push_back(bystander.xid());
    }
    while (actors_.size() < kBackends) actors_.emplace_back(cluster_);
  }

  void apply(int step) {
    Actor& actor = actors_[step % kBackends];
    const int action = step / kBackends;
    if (action <= 1 && actor.xids.empty()) note(actor, actor.backend.xid());
    if (action == 2) add_subxids(actor, 1);
    if (action == 3) add_subxids(actor, 33);
    if (action == 4 || action == 5) take_snapshot(actor);
    if (action == 6) {
      actor.backend.release_snapshots();
      actor.finished_at_snapshot.reset();
    }
    if (action >= 7) end(actor, action);
  }

  void check() {
    const TransactionId oldest = actors_.front().backend.oldest_xmin();
    for (Actor& actor : actors_) {
      if (!actor.xids.empty()) RC_ASSERT(!precedes(actor.xids.front(), oldest));
      if (!actor.finished_at_snapshot) continue;
      RC_ASSERT(!precedes(actor.snapshot_xmin, oldest));
      const auto is_wrong = [&](TransactionId xid) {
        const bool is_own = std::ranges::count(actor.xids, xid) != 0;
        return actor.backend.sees(xid) != (is_own || actor.finished_at_snapshot->contains(xid));
      };
      RC_ASSERT(std::ranges::none_of(assigned_, is_wrong));
    }
  }

  // With nothing open but the bystanders' xids, the oldest xmin is exact.
  void check_at_rest() {
    for (Actor& actor : actors_) end(actor, 7);
    const TransactionId last = actors_.front().backend.commit_one();
    RC_ASSERT(actors_.front().backend.oldest_xmin() ==
              (bystanders_.size() >= 3 ? assigned_.front() : xid_after(last)));
  }

 private:
  void note(Actor& actor, TransactionId xid) {
    actor.xids.push_back(xid);
    assigned_.push_back(xid);
  }

  void add_subxids(Actor& actor, int count) {
    if (actor.xids.empty()) note(actor, actor.backend.xid());
    while (count-- > 0 && actor.xids.size() <= kMaxSubxids)
      note(actor, actor.backend.assign_subxid());
  }

  void take_snapshot(Actor& actor) {
    actor.snapshot_xmin = actor.backend.take_snapshot().xmin;
    actor.finished_at_snapshot = finished_;
  }

  void end(Actor& actor, int how) {
    if (how <= 8) actor.backend.commit();
    if (how == 9) actor.backend.abort();
    if (how == 10) {
      actor.backend.detach();
      actor.backend.attach();
    }
    finished_.insert(actor.xids.begin(), actor.xids.end());
    actor.xids.clear();
    actor.finished_at_snapshot.reset();
  }

  Cluster cluster_;
  std::deque<Actor> actors_;
  std::deque<Attached> bystanders_;
  std::vector<TransactionId> assigned_;
  std::set<TransactionId> finished_;
};

SUITE_OVER(ModelTest, every_design("procarray") + every_release());

TEST_P(ModelTest, AnswersAsTheModelDoes) {
  config.max_connections = 150;
  config.max_subxids = kMaxSubxids;
  config.nbuffers = 16;
  const auto any_below = [](int limit) {
    return rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, limit));
  };
  EXPECT_TRUE(rc::check([&] {
    config.first_xid = *rc::gen::element<TransactionId>(1000, UINT32_MAX - 40, INT32_MAX - 40);
    Model model(config, *rc::gen::element(0, 0, 70, 140));
    for (const int step : *rc::gen::container<std::vector<int>>(any_below(11 * kBackends))) {
      model.apply(step);
      model.check();
    }
    model.check_at_rest();
  }));
}

}  // namespace
}  // namespace tests
