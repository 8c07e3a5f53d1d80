/* Found before the server's own, whose assembly no hook would see. Without that, the server uses
 * the compiler's atomic operations. */
extern void connrig_pause(void);
#define PG_HAVE_SPIN_DELAY
#define pg_spin_delay_impl() connrig_pause()
#define PG_HAVE_8BYTE_SINGLE_COPY_ATOMICITY
