#pragma once

// pgbench's tables, and whatever its groups' `setup` makes.

#include <map>
#include <memory>

#include "rig/engines/postgres/admin.h"
#include "rig/engines/postgres/pgbench.h"

namespace rig {

inline constexpr double kPagesPerScale = 1920;  // of pgbench_accounts and its index

// Points with the same answer have the same tables. It is empty for none.
Strings tables_of(const Point& point);
std::int64_t scale_of(const Point& point);

void make_tables(const Pgbench& pgbench, Admin& admin, const Point& point);
// Reads a copied cluster's tables into its pool, as far as they fit.
void warm_tables(Admin& admin, const Point& point);

// Clusters that have their tables and have been shut down, for repetitions to copy.
class Templates {
 public:
  explicit Templates(EventLoop& loop) : loop_(loop) {}

  // It is made if need be, and stays until the next call at least.
  Path data_for(Installation& installation, const Pgbench& pgbench, const Point& point);

 private:
  struct Template {
    std::unique_ptr<Server> server;
    Path data;
    double bytes = 0;
  };

  void make_room();

  EventLoop& loop_;
  std::map<std::pair<Path, Strings>, Template> templates_;
};

}  // namespace rig
