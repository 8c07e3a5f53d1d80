#pragma once

// What a traced backend's private doings take. One client of the plain server gives the whole time
// of a transaction, and one of the traced server what it consists of. Neither has any company.

#include "rig/engines/traced/control.h"

namespace rig::traced {

// CPU time per operation, on this host.
struct HostTime {
  double whole() const { return user + system + client; }

  double user = 0;  // of the backend, like the next
  double system = 0;
  double client = 0;
};

// `tally` is of so many operations in a session whose prices were all zero. With the result, that
// client takes `work` for each, and its parts keep their shares of the host's time.
Prices prices_for(const HostTime& host, double work, const Tally& tally, double operations,
                  const sim::Hardware& hardware);

}  // namespace rig::traced
