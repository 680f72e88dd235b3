# Written by `featlog tune`. Include it at the end of your Makefile, or run
#     make -f Makefile -f {this file}
# It adds to CFLAGS, CXXFLAGS, FFLAGS and LDFLAGS, so your rules must use those.
FEATLOG_DIR := $(patsubst %/,%,$(dir $(abspath $(lastword $(MAKEFILE_LIST)))))
FEATLOG_FLAGS = -O3 -flto -fprofile-use --param=profile-func-internal-id=1 -Wno-missing-profile -Wno-error=coverage-mismatch
FEATLOG_LINK_FLAGS = -O3 -flto -fprofile-use
FEATLOG_FILE_FLAGS = $(or $(if $(filter %/fir.c,$(abspath $<)),$(FEATLOG_0)))
FEATLOG_0 = -dumpdir '$(FEATLOG_DIR)'/profiles/ -dumpbase fir.c
%: override CFLAGS += $(FEATLOG_FLAGS) $(FEATLOG_FILE_FLAGS)
%: override CXXFLAGS += $(FEATLOG_FLAGS) $(FEATLOG_FILE_FLAGS)
%: override FFLAGS += $(FEATLOG_FLAGS) $(FEATLOG_FILE_FLAGS)
override LDFLAGS += $(FEATLOG_LINK_FLAGS)
