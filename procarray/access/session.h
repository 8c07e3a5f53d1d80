#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "procarray/access/visibility.h"
#include "procarray/backend.h"
#include "procarray/buffers/page_copies.h"

namespace procarray {

// Whole transactions on pgbench's tables: all that a server's backend does in shared memory for
// one. The cluster needs a Config::pgbench_scale, and the backend must be attached.
//
// A transaction is begin(), statements and commit(). A statement takes a snapshot before it reads
// or writes. To avoid deadlock, a transaction updates at most one teller, and then one branch.
//
// Lock order: a page's content lock comes before every other LWLock. Nobody waits for an xid while
// holding one.
class Session {
 public:
  // It makes room for this many weak locks in one transaction.
  Session(const Cluster& cluster, Backend& backend, std::size_t locks);

  void begin();
  void commit();
  void take_snapshot() { visibility_.use(backend_.take_snapshot()); }
  void end_statement() { backend_.release_snapshots(); }
  // Once for each relation.
  void lock(Oid relation);
  // One that takes an xid, and ends at once.
  void run_subtransaction();

  // Both pin and lock one of Database::page_of(). With Config::root_copies, a read may need not.
  void read(const BufferTag& page);
  void change(const BufferTag& page);
  bool sees(TransactionId xmin) { return visibility_.sees(xmin); }
  // Accounts are many, so their versions are not kept, and nobody waits for one.
  void update_account(std::uint64_t account);
  void insert_history();
  // Finds the row as the planner would, waits for its last writer, and adds a version. Returns how
  // many updates the row has now had.
  std::uint32_t update(const HotTable& table, std::uint32_t row);

 private:
  class Pin;

  TransactionId xid();
  Lsn log(std::size_t bytes) { return database_.wal.insert(me_, wal_lock_, bytes); }
  Pin find(const HotTable& table, std::uint32_t row);
  void prune_if_due(const HotTable& table, const Pin& pin);
  // With the pinned page locked exclusively.
  void add_version(const HotTable& table, const Pin& pin, const RowVersion& version);

  Backend& backend_;
  Process& me_;
  RelationLocks& locks_;
  BufferPool& pool_;
  const Database& database_;
  Visibility visibility_;
  std::optional<PageCopies<IndexPage>> copies_;
  std::vector<Oid> weak_locks_;
  std::vector<TransactionId> xids_;
  int wal_lock_;
};

}  // namespace procarray
