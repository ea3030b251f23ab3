# shellcheck shell=bash
# The environment that gives ASan's runtime to a server that was built without it.

# This empty library starts ASan first. Started by a malloc inside newlocale, it would deadlock.
clang -shared -fsanitize=address -shared-libasan -Wl,-z,initfirst -x c /dev/null -o "$SCRATCH/first.so"

# The server frees nothing at exit, and measures its stack's depth by the addresses of variables.
sanitizers=(
    "LD_PRELOAD=$(clang -print-file-name="libclang_rt.asan-$(uname -m).so"):$SCRATCH/first.so"
    ASAN_OPTIONS=detect_leaks=0:detect_stack_use_after_return=0:quarantine_size_mb=16:print_legend=0
    UBSAN_OPTIONS=print_stacktrace=1
)

restart_with_sanitizers() {
    server_control main stop
    (export "${sanitizers[@]?}" && server_control main start)
}
