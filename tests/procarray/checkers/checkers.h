#pragma once

// Each checker's file lists its steps and its rules.

#include <memory>

#include "procarray/cluster.h"
#include "tests/procarray/checkers/script.h"

namespace tests {

using MakeChecker = std::unique_ptr<Checker>(const procarray::Cluster&, const Script&);

MakeChecker snapshot_checker, pool_checker, queue_checker, lock_checker, lwlock_checker;
MakeChecker standby_checker;  // for a cluster that has one

}  // namespace tests
