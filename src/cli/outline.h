/* What a program offers: its pipelines, its passes with their rules, and its options. */
#ifndef CLI_OUTLINE_H
#define CLI_OUTLINE_H

#include "lang/program.h"

void outline_write(const Program *program, Writer *out);

#endif
