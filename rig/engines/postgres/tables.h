#pragma once

// pgbench's tables, and whatever its groups' `setup` makes.

#include <map>
#include <memory>

#include "rig/engines/postgres/admin.h"
#include "rig/engines/postgres/pgbench.h"
#include "rig/engines/postgres/psql.h"

namespace rig {

inline constexpr double kPagesPerScale = 1920;  // of pgbench_accounts and its index

// Points with the same answer have the same tables. It is empty for none.
Strings tables_of(const Point& point);
std::int64_t scale_of(const Point& point);

bool has_setup(const Point& point);

// Each is null if the point has no use for it.
struct TableMakers {
  const Pgbench* pgbench;
  const Psql* psql;
};

// Returns the database that its set-ups ended in, or nothing if it has none.
std::string make_tables(const TableMakers& makers, Admin& admin, const Point& point);
// Reads a copied cluster's tables into its pool, as far as they fit.
void warm_tables(Admin& admin, const Point& point);

// Clusters that have their tables and have been shut down, for repetitions to copy.
class Templates {
 public:
  explicit Templates(EventLoop& loop) : loop_(loop) {}

  struct Template {
    std::unique_ptr<Server> server;
    Path data;
    std::string database;  // as make_tables() returns it
    double bytes = 0;
  };

  // It is made if need be, and stays until the next call at least.
  const Template& get(Installation& installation, const TableMakers& makers, const Point& point,
                      int skipped_oids);

 private:
  void make_room();

  EventLoop& loop_;
  std::map<std::tuple<Path, Strings, int>, Template> templates_;
};

}  // namespace rig
