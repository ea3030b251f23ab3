/*
 * guard.h
 *	  Surviving the errors that bad data raises.
 */
#ifndef CSVPARSE_GUARD_H
#define CSVPARSE_GUARD_H

extern ErrorData *guard_call(void (*function)(void *), void *argument);
extern void guard_call_and_undo(void (*function)(void *), void *argument);
extern ErrorData *take_error(MemoryContext context);
extern bool error_blames_data(int sqlerrcode);

#endif
