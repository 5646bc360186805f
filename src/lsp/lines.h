/* Between offsets in a text and the lines and columns of the protocol. */
#ifndef LSP_LINES_H
#define LSP_LINES_H

#include "base/str.h"
#include "base/vec.h"

/* What a column counts. */
typedef enum PositionEncoding { POSITIONS_UTF16, POSITIONS_UTF8, POSITIONS_UTF32 } PositionEncoding;

/* Both count from 0. */
typedef struct Position {
    uint32_t line, character;
} Position;

/* A line ends in LF, CRLF or CR. */
typedef struct Lines {
    Str text;
    IdVec starts;
} Lines;

Lines lines_of(Heap *heap, Str text);
/* A place beyond its line is the end of the line, and one beyond the text is the end of the text. */
uint32_t lines_offset(const Lines *lines, PositionEncoding encoding, Position position);
Position lines_position(const Lines *lines, PositionEncoding encoding, uint32_t offset);

#endif
