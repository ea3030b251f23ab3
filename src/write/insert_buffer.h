/*
 * insert_buffer.h
 *	  The rows that wait to go into a table or its partitions, many to a WAL record.
 */
#ifndef CSVPARSE_WRITE_INSERT_BUFFER_H
#define CSVPARSE_WRITE_INSERT_BUFFER_H

#include "executor/tuptable.h"
#include "utils/relcache.h"

typedef struct InsertBuffer InsertBuffer;

/* The waiting rows of one table or partition. */
typedef struct WaitingRows WaitingRows;

/* Gets rows that have just gone into the table of "owner", with their TIDs. */
typedef void InsertedHandler(void *argument, void *owner, TupleTableSlot **rows,
							 const int64 *positions, int count);

extern InsertBuffer *insert_buffer_create(CommandId command, InsertedHandler *handler,
										  void *argument);

/* Tables that are given one and the same descriptor share their memory. */
extern WaitingRows *insert_buffer_add_table(InsertBuffer *buffer, Relation table,
											TupleDesc descriptor, void *owner);

/* Returns whether a flush is due. */
extern bool insert_buffer_add_row(InsertBuffer *buffer, WaitingRows *waiting, TupleTableSlot *row,
								  int64 position);
extern void insert_buffer_flush(InsertBuffer *buffer);
extern void insert_buffer_end(InsertBuffer *buffer);

#endif
