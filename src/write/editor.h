/*
 * editor.h
 *	  Updating and deleting rows by their TIDs, in a table, its partitions and its children.
 */
#ifndef CSVPARSE_WRITE_EDITOR_H
#define CSVPARSE_WRITE_EDITOR_H

#include "write/step.h"

typedef struct Editor Editor;

extern Editor *editor_begin(WriteStep *step);

/* Whether the order of edits can't matter to the triggers and unique keys of the row's table. */
extern bool editor_ignores_order(Editor *editor, const RowWrite *write);
extern void editor_put(Editor *editor, const RowWrite *write);
extern void editor_end(Editor *editor);

#endif
