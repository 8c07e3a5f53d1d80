/* An extension with a counter for each backend, packed and padded; and with two bugs to call. */
#include "postgres.h"

#include "fmgr.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"

PG_MODULE_MAGIC;

#define SLOTS 1024

typedef struct { uint64 calls; } PackedCounter;
typedef struct { uint64 calls; char padding[56]; } PaddedCounter;

static PackedCounter *packed_counters;
static PaddedCounter *padded_counters;

static void request_memory(void) { RequestAddinShmemSpace(SLOTS * (sizeof(PackedCounter) + sizeof(PaddedCounter))); }

static void attach(void) {
  bool found;
  packed_counters = ShmemInitStruct("packed counters", SLOTS * sizeof(PackedCounter), &found);
  padded_counters = ShmemInitStruct("padded counters", SLOTS * sizeof(PaddedCounter), &found);
}

void _PG_init(void);
void _PG_init(void) {
#if PG_VERSION_NUM >= 150000
  shmem_request_hook = request_memory;
#else
  request_memory();
#endif
  shmem_startup_hook = attach;
}

PG_FUNCTION_INFO_V1(count_call);
Datum count_call(PG_FUNCTION_ARGS) {
  const int slot = PG_GETARG_INT32(0) % SLOTS;
  PG_RETURN_INT64(PG_GETARG_BOOL(1) ? ++padded_counters[slot].calls : ++packed_counters[slot].calls);
}

/* At its 3000th call in a backend, which is past the warm-up of eight clients. */
PG_FUNCTION_INFO_V1(go_wrong);
Datum go_wrong(PG_FUNCTION_ARGS) {
  static int calls;
  if (++calls < 3000) PG_RETURN_VOID();
  if (PG_GETARG_BOOL(0)) abort();
  LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
  LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
  PG_RETURN_VOID();
}
