/*
 * window.h
 *	  The part of a source that is in memory, scanned by offsets from the source's start.
 */
#ifndef CSVPARSE_WINDOW_H
#define CSVPARSE_WINDOW_H

#include "read/source.h"
#include "scan/scanner.h"

#define MAX_RECORD_MEGABYTES 256
#define MAX_RECORD_SIZE ((size_t) MAX_RECORD_MEGABYTES * 1024 * 1024)
#define MAX_RECORD_FIELDS 100000

/*
 * A scan may move the buffer, so a record lasts until the next one. A record that is past either
 * limit is reported as SCAN_NEEDS_DATA or SCAN_NEEDS_FIELDS.
 */
typedef struct Window
{
	Scanner scanner;
	Source *source;
	MemoryContext context;
	char *buffer;
	size_t capacity;
	size_t max_record_size;
	int64 start;	 /* the offset of buffer[0] */
	int64 keep_from; /* set by the caller: nothing before it will be scanned again */
} Window;

extern MaskFunction *window_kernel;

extern void window_open(Window *window, Source *source, const Syntax *syntax);
extern void window_set_syntax(Window *window, const Syntax *syntax);
extern void window_seek(Window *window, int64 offset, size_t size);
extern void window_init_record(Window *window, Record *record);
extern void window_widen_record(Record *record, int capacity);
extern bool window_grow(Window *window, ScanResult result, int64 offset, Record *record);
extern ScanResult window_record_without(Window *window, int64 offset, int64 quote, Record *record);
extern ScanResult window_line(Window *window, int64 offset, Record *line);

static inline ScanResult
window_record(Window *window, int64 offset, Record *record)
{
	ScanResult result;

	do
		result = scanner_record(&window->scanner, offset - window->start, record);
	while (unlikely(result != SCAN_OK) && window_grow(window, result, offset, record));
	return result;
}

static inline int64
window_offset(const Window *window, const char *pointer)
{
	return window->start + (pointer - window->buffer);
}

static inline int64
window_end(const Window *window)
{
	return window->start + window->scanner.length;
}

/* The bytes at an offset that has been reached. Where the buffer ends for now, a line feed. */
static inline const char *
window_peek(const Window *window, int64 offset)
{
	return window->buffer + (offset - window->start);
}

#endif
