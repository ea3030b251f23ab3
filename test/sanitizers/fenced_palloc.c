/*
 * fenced_palloc.c
 *	  Lets ASan see the bounds and the lifetime of what the extension pallocs.
 *
 * ASan knows only malloc, and a memory context carves small chunks out of shared blocks. So each
 * request is made large enough to get a block of its own, and the surplus is poisoned. The linker's
 * --wrap sends the extension's calls here.
 */
#include "postgres.h"

#include <sanitizer/asan_interface.h>

#include "utils/memutils.h"

#define SURPLUS (ALLOCSET_SEPARATE_THRESHOLD + 1)

extern void *__real_MemoryContextAllocHuge(MemoryContext context, Size size);
extern void *__real_repalloc(void *pointer, Size size);

extern __typeof__(palloc) __wrap_palloc, __wrap_palloc0;
extern __typeof__(repalloc) __wrap_repalloc;
extern __typeof__(MemoryContextAlloc) __wrap_MemoryContextAlloc, __wrap_MemoryContextAllocZero,
	__wrap_MemoryContextAllocHuge;

static void *
fence(char *chunk, Size size)
{
	ASAN_POISON_MEMORY_REGION(chunk + size, SURPLUS);
	return chunk;
}

void *
__wrap_MemoryContextAllocHuge(MemoryContext context, Size size)
{
	return fence(__real_MemoryContextAllocHuge(context, size + SURPLUS), size);
}

void *
__wrap_MemoryContextAlloc(MemoryContext context, Size size)
{
	if (!AllocSizeIsValid(size))
		elog(ERROR, "palloc would refuse %zu bytes", size);
	return __wrap_MemoryContextAllocHuge(context, size);
}

void *
__wrap_MemoryContextAllocZero(MemoryContext context, Size size)
{
	return memset(__wrap_MemoryContextAlloc(context, size), 0, size);
}

void *
__wrap_palloc(Size size)
{
	return __wrap_MemoryContextAlloc(CurrentMemoryContext, size);
}

void *
__wrap_palloc0(Size size)
{
	return __wrap_MemoryContextAllocZero(CurrentMemoryContext, size);
}

void *
__wrap_repalloc(void *pointer, Size size)
{
	return fence(__real_repalloc(pointer, size + SURPLUS), size);
}
