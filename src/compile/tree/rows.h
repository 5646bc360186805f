/* What a pattern asks of the tree. A rule gives one row for each way round that its alternatives and commutative
 * operators can stand, up to MAX_ROWS; what would need more is left to the bytecode. */
#ifndef COMPILE_TREE_ROWS_H
#define COMPILE_TREE_ROWS_H

#include "compile/tree/tree.h"

enum { MAX_ROWS = 8, MAX_TESTS = 24 };

typedef struct Test {
    uint32_t position;
    int64_t key;
} Test;

typedef struct Row {
    uint32_t count;
    Test tests[MAX_TESTS]; /* a position comes after its parent */
} Row;

typedef struct Rows {
    Row items[MAX_ROWS];
    uint32_t count;
} Rows;

typedef struct RowMaker {
    Program *program;
    Tree *tree; /* receives the positions */
    IntMap positions;
} RowMaker;

void rows_of_rule(RowMaker *maker, Rows *rows, const Rule *rule);

#endif
