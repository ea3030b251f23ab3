/*
 * editor.h
 *	  Updating and deleting rows by their TIDs, in a table, its partitions and its children.
 */
#ifndef CSVPARSE_WRITE_EDITOR_H
#define CSVPARSE_WRITE_EDITOR_H

#include "write/step.h"

typedef struct Editor Editor;

extern Editor *editor_begin(WriteStep *step);

/* Whether no trigger or unique key of the row's own table could tell when the edit is made. */
extern bool editor_ignores_order(Editor *editor, const RowWrite *write);
extern void editor_put(Editor *editor, const RowWrite *write);
extern void editor_end(Editor *editor);

#endif
