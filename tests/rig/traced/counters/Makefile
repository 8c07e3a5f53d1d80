MODULES = counters
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
