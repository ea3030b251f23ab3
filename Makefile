PG_CONFIG ?= pg_config

# These goals install what they need, so they must run before pg_config exists.
ifneq ($(filter demo test bench,$(MAKECMDGOALS)),)

export PG_CONFIG CSV OPTIONS ONLY

.PHONY: demo test bench
demo:
	@test/install-packages.sh server
	@test/with-server.sh docs/examples/demo.sh
test:
	@test/install-packages.sh server tests
	@test/with-server.sh test/run.sh
bench:
	@test/install-packages.sh server tests
	@test/with-server.sh test/bench/run.py

else

EXTENSION = csvparse
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" csvparse.control)

MODULE_big = csvparse
OBJS = $(patsubst %.c,%.o,$(sort $(wildcard src/*.c src/*/*.c)))
PG_CPPFLAGS = -Isrc -DCSVPARSE_VERSION='"$(EXTVERSION)"'

SQL_TYPES = $(sort $(wildcard sql/*/types.sql))
SQL_ROUTINES = $(filter-out $(SQL_TYPES),$(sort $(wildcard sql/*/*.sql)))
DATA_built = csvparse--$(EXTVERSION).sql

REGRESS = $(basename $(notdir $(sort $(wildcard test/sql/*.sql))))
REGRESS_OPTS = --inputdir=test --outputdir=. --load-extension=csvparse --encoding=UTF8 --no-locale
ISOLATION = $(basename $(notdir $(sort $(wildcard test/specs/*.spec))))
ISOLATION_OPTS = $(REGRESS_OPTS)

EXTRA_CLEAN = .build-settings

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

# Before PostgreSQL 16, every extern function would be visible to other extensions.
ifeq ($(PORTNAME),linux)
SHLIB_LINK += -Wl,--version-script=src/exports.map
endif

$(DATA_built): sql/schema.sql $(SQL_TYPES) $(SQL_ROUTINES)
	awk 'FNR == 1 && NR > 1 { print "" } { print }' $^ > $@

$(OBJS): $(wildcard src/*.h src/*/*.h) .build-settings

# Objects built for one server must never be linked for another.
BUILD_SETTINGS = $(VERSION) $(includedir_server) $(EXTVERSION) $(CC) $(COPT)
.build-settings: FORCE
	@echo '$(BUILD_SETTINGS)' | cmp -s - $@ || echo '$(BUILD_SETTINGS)' > $@

.PHONY: FORCE

endif
