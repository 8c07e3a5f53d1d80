#include "rig/workloads/workloads.h"

#include "rig/base/errors.h"
#include "rig/base/text.h"

// A row for the workload whose file defines NAME_workload.
#define WORKLOAD(name)                 \
  [] {                                 \
    extern Workload name##_workload(); \
    return name##_workload();          \
  }()

namespace rig {

const std::vector<Workload>& workloads() {
  static const std::vector<Workload> table = {
      WORKLOAD(idle),        //
      WORKLOAD(snapshot),    //
      WORKLOAD(visibility),  //
      WORKLOAD(commit),      //
      WORKLOAD(read),        //
      WORKLOAD(drop),        //
      WORKLOAD(ddl),         //
      WORKLOAD(connect),     //
      WORKLOAD(attach),      //
      WORKLOAD(sql),
  };
  return table;
}

const Workload& find_workload(const std::string& name) {
  for (const Workload& workload : workloads()) {
    if (workload.name == name) return workload;
  }
  throw Refusal("there is no workload " + in_quotes(name) + "; `connrig list` shows them all");
}

}  // namespace rig
