/* What became of one rule at one node, in words, so that it outlasts the node. */
#ifndef DEBUG_EXPLAIN_FINDING_H
#define DEBUG_EXPLAIN_FINDING_H

#include "debug/explain/nodes.h"
#include "exec/probe.h"

/* From furthest to nearest. */
typedef enum FindingKind {
    FINDING_FAR,    /* not even the root fits */
    FINDING_MISS,   /* the pattern, a condition or an engine check fails */
    FINDING_BARRED, /* it fits, but the driver would not try it there */
    FINDING_SPOILT, /* it matched until another rewrite came first */
    FINDING_MATCHES,
    FINDING_UNWORDED, /* no finding is of this kind, so none is at least of it */
} FindingKind;

typedef struct Finding {
    FindingKind kind;
    const Rule *rule;
    Outcome outcome;
    uint32_t progress;
    Str reason; /* the same for all nodes that fail in this way */
    Span span;  /* of the part of the rule that failed, if any */
    Str node;
    Str details; /* whole lines on what stood there */
} Finding;

/* Among all rules, one that takes any operator as its root, and fails right after, is not worth naming. */
static inline bool finding_stands_out(const Finding *finding)
{
    return finding->kind > FINDING_MISS ||
           (finding->kind == FINDING_MISS &&
            (finding->progress > 1 || finding->rule->native || finding->outcome == OUTCOME_REFUSED));
}

/* Negative if the first is nearer. */
int finding_compare(const Finding *a, const Finding *b);
/* Its place and the quoted line, if it has a span. */
void finding_write_source(Writer *out, const Finding *finding);
/* The node and the details, indented. */
void finding_write_instance(Writer *out, const Finding *finding);
void finding_write_indented(Writer *out, Str lines, int indent);

/* These word a trial that failed, and leave no newline at the end. */
void miss_write_reason(const Scribe *scribe, const Notes *notes, const Miss *miss);
void miss_write_found(const Scribe *scribe, const Miss *miss);
Span miss_span(const Notes *notes, const Miss *miss);
/* A piece of a rule in backticks, on one line. */
void miss_write_source(Writer *out, Span span);

/* parts.c: whole lines with the values that decided the trial's condition, or that led to its fault. */
void parts_write(const Scribe *scribe, const Notes *notes, const Trial *trial);

#endif
