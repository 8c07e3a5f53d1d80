/* The server's own spinlocks, with the two steps that are assembly there made visible. */
#include_next "storage/s_lock.h"

extern void connrig_pause(void);
#undef TAS
#undef SPIN_DELAY
#define TAS(lock) __atomic_exchange_n((lock), 1, __ATOMIC_ACQUIRE)
#define SPIN_DELAY() connrig_pause()
