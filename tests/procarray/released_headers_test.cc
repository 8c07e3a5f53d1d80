// A program that was written against the public headers of commit 1ac1415. It must build and pass
// for good: add to it, but never adapt it.

#include <gtest/gtest.h>

#include "procarray/backend.h"
#include "procarray/releases.h"

namespace {

using namespace procarray;

void expect_snapshots_work(const Cluster& cluster) {
  Backend writer(cluster);
  Backend reader(cluster);
  writer.attach();
  reader.attach();
  const TransactionId xid = writer.xid();
  reader.take_snapshot();
  writer.commit();
  EXPECT_FALSE(reader.sees(xid));
  reader.take_snapshot();
  EXPECT_TRUE(reader.sees(xid));
}

TEST(Released, ConfigHasItsFieldsInTheirOrder) {
  const Config config{"pgxact",
                      "per_fork",
                      "polled",
                      "table",
                      "none",
                      "spinlock",
                      "auto",
                      false,
                      false,
                      false,
                      744,
                      16,
                      false,
                      false,
                      true,
                      false,
                      false,
                      true,
                      {1, 2, 3, 4, 5, 6},
                      7,
                      64,
                      8,
                      9,
                      10,
                      false,
                      11,
                      12,
                      1000};
  EXPECT_EQ(config.pgproc_size, 744);
  EXPECT_EQ(config.scans.truncate, 6);
  EXPECT_EQ(config.max_connections, 7);
  EXPECT_EQ(config.max_xid_age, 1000);
  expect_snapshots_work(Cluster(config));
}

TEST(Released, EveryDesignCanBeCalledAsAProcArray) {
  for (const Design<ProcArray>& design : procarray_designs().first(5)) {
    const Cluster cluster({.procarray = std::string(design.name)});
    ProcArray& array = *cluster->proc_array;
    Process me;
    cluster->procs.claim(me);
    array.add(me);
    EXPECT_EQ(array.size(), 1);
    const TransactionId xid = array.assign_xid(me, kInvalidXid);
    EXPECT_EQ(array.oldest_xmin(me), xid);
    array.end_transaction(me, xid);
    Snapshot snapshot(cluster.config(), SnapshotKind::kStatement);
    array.take_snapshot(me, snapshot);
    EXPECT_FALSE(array.in_snapshot(me, snapshot, xid));
    EXPECT_EQ(snapshot.csn, design.name == "csn" ? xid + 1 : 0);
    array.release_snapshots(me);
    EXPECT_TRUE(array.lock().try_acquire(me, LockMode::kExclusive));
    array.lock().release(me, LockMode::kExclusive);
    EXPECT_EQ(array.group_head(), 0);
    array.remove(me);
    EXPECT_EQ(array.size(), 0);
  }
}

// Scans every slot, and hands out only even xids.
struct OwnDesign : ProcArray {
  using ProcArray::ProcArray;

  void insert(int /*procno*/) override {}
  void erase(int /*procno*/) override {}
  void scan(const Process& me, Snapshot& snapshot) override {
    SnapshotBuilder builder(me, snapshot);
    for (int procno = 0; procno < procs_.capacity(); ++procno) {
      if (procs_[procno].xid != kInvalidXid) builder.add(procs_[procno].xid);
    }
    builder.finish();
  }
  TransactionId choose_xid(TransactionId next, TransactionId /*latest*/) override {
    return next + next % 2;
  }
  void record_completion(TransactionId xid, TransactionId /*latest*/) override {
    EXPECT_EQ(from_the_constructor->latest_completed_xid, xid);
    EXPECT_FALSE(shared_->xid_gen_lock.has_waiters());
    completed = xid;
  }

  Shared* const from_the_constructor = shared_;
  TransactionId completed = kInvalidXid;
};

TEST(Released, AProgramMayPutInADesignOfItsOwn) {
  const Config config{.first_xid = 1001};
  Designs designs(config);
  designs.procarray = {"own", "scans every slot",
                       [](const Parts& parts) -> std::unique_ptr<ProcArray> {
                         return std::make_unique<OwnDesign>(parts);
                       }};
  const Cluster cluster(config, designs);
  expect_snapshots_work(cluster);
  EXPECT_EQ(static_cast<OwnDesign&>(*cluster->proc_array).completed, 1002);
}

TEST(Released, ABackendDropsAndCounts) {
  const Cluster cluster(release_preset("next"));
  Backend backend(cluster);
  backend.attach();
  backend.read({locator_of(1), 0, 0}, true);
  backend.drop(cluster.operations().drop_table, {locator_of(1), {1}}, kFrozenXid);
  backend.commit();
  backend.begin();
  EXPECT_EQ(backend.counters().*kCounterFields[4].member, 1) << kCounterFields[4].name;
  EXPECT_EQ(backend.process().queue_cursor, 25);
}

}  // namespace
