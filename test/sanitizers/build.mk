# The library under ASan and UBSan, with the fuzz targets in it. The Makefile includes this.
OBJS += $(patsubst %.c,%.o,$(wildcard test/sanitizers/*.c test/fuzz/*.c)) test/scanner/model.o

# So small a window moves under almost every record.
PG_CPPFLAGS += -DINITIAL_CAPACITY=128

# The server's flags and headers were configured for gcc, and clang would warn about them.
override CC = clang
COPT += -w -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all -shared-libasan

WRAPPED = palloc palloc0 repalloc MemoryContextAlloc MemoryContextAllocZero MemoryContextAllocHuge
SHLIB_LINK += $(addprefix -Xlinker --wrap=,$(WRAPPED)) \
	$(shell clang -print-file-name=libclang_rt.fuzzer_no_main-$$(uname -m).a) -lstdc++ -lm
