/* The choices and assumptions of one path. */
#include "prove/symbolic/symbolic.h"

enum { MAX_CALL_DEPTH = 100, MAX_IMPLIED_DEPTH = 10 };

/* The keys of the variables of vertices come first. */
#define FIRST_FREE_KEY (UINT64_C(1) << 40)

void explore_abandon(Explorer *explorer)
{
    longjmp(explorer->escape, 1);
}

static const char *lasting_text(Explorer *explorer, const char *format, va_list arguments)
{
    Writer text = writer_to_memory(explorer->heap);
    writer_vprintf(&text, format, arguments);
    return writer_contents(&text).data;
}

const char *explore_text(Explorer *explorer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = lasting_text(explorer, format, arguments);
    va_end(arguments);
    return text;
}

void explore_unsupported(Explorer *explorer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    explorer->obstacle = lasting_text(explorer, format, arguments);
    va_end(arguments);
    if (explorer->path.axiom)
        explorer->obstacle =
            explore_text(explorer, "in the axiom `%s`, %s", explorer->path.axiom->name.data, explorer->obstacle);
    explore_abandon(explorer);
}

uint32_t explore_choose(Explorer *explorer, uint32_t count)
{
    if (count == 0)
        explore_abandon(explorer);
    if (count == 1)
        return 0;
    if (explorer->path.next_choice == explorer->choices.count)
        vec_push(explorer->heap, &explorer->choices, (Choice){0, count});
    Choice choice = explorer->choices.items[explorer->path.next_choice++];
    assert(choice.count == count);
    return choice.taken;
}

static void note_implied(Explorer *explorer, Term condition, bool truth, unsigned depth)
{
    SmtTerm term = smt_at(&explorer->smt, condition);
    *intmap_at(explorer->heap, &explorer->implied, condition) = truth + 1U;
    if (depth < MAX_IMPLIED_DEPTH && term.op == SMT_NOT)
        note_implied(explorer, term.parts[0], !truth, depth + 1);
    for (size_t i = 0; depth < MAX_IMPLIED_DEPTH && term.op == (truth ? SMT_AND : SMT_OR) && i < 2; i++)
        note_implied(explorer, term.parts[i], truth, depth + 1);
}

/* Uses what the path has plainly assumed, which spares the solver many paths that cannot be taken. */
static Term simplified(Explorer *explorer, Term condition, unsigned depth)
{
    Smt *smt = &explorer->smt;
    SmtTerm term = smt_at(smt, condition);
    if (intmap_get(&explorer->implied, condition))
        return intmap_get(&explorer->implied, condition) - 1;
    if (depth == MAX_IMPLIED_DEPTH || term.op < SMT_NOT || term.op > SMT_OR)
        return condition;
    Term first = simplified(explorer, term.parts[0], depth + 1);
    if (term.op == SMT_NOT)
        return smt_not(smt, first);
    return (term.op == SMT_AND ? smt_and : smt_or)(smt, first, simplified(explorer, term.parts[1], depth + 1));
}

void explore_assume(Explorer *explorer, Term condition)
{
    condition = simplified(explorer, condition, 0);
    explorer->path.assumed = smt_and(&explorer->smt, explorer->path.assumed, condition);
    if (explorer->path.assumed == NEVER)
        explore_abandon(explorer);
    note_implied(explorer, condition, true, 0);
}

bool explore_decide(Explorer *explorer, Term condition)
{
    condition = simplified(explorer, condition, 0);
    if (condition == ALWAYS || condition == NEVER)
        return condition == ALWAYS;
    bool holds = explore_choose(explorer, 2) == 0;
    explore_assume(explorer, holds ? condition : smt_not(&explorer->smt, condition));
    return holds;
}

uint32_t *explore_answer(Explorer *explorer, Question question, uint32_t a, uint32_t b)
{
    enum { BITS = 30 };
    assert(!(a >> BITS) && !(b >> BITS));
    return intmap_at(explorer->heap, &explorer->answers, ((uint64_t)question << BITS | a) << BITS | b);
}

bool explore_ask(Explorer *explorer, Question question, uint32_t a, uint32_t b, bool must)
{
    enum { NO = 1, YES };
    uint32_t *answer = explore_answer(explorer, question, a, b);
    if (!*answer)
        *answer = must || explore_choose(explorer, 2) ? YES : NO;
    return *answer == YES;
}

Term explore_ask_term(Explorer *explorer, Question question, uint32_t a, uint32_t b, bool must)
{
    uint32_t *answer = explore_answer(explorer, question, a, b);
    if (!*answer)
        *answer = 1 + (must ? ALWAYS : explore_variable(explorer, 0));
    return *answer - 1;
}

void explore_step(Explorer *explorer)
{
    if (++explorer->path.steps > MAX_PATH_STEPS)
        explore_unsupported(explorer, "one try takes more than %d steps", MAX_PATH_STEPS);
}

Term explore_variable(Explorer *explorer, unsigned width)
{
    return smt_variable(&explorer->smt, FIRST_FREE_KEY + explorer->path.next_key++, width);
}

Term explore_guard(Explorer *explorer, Term condition)
{
    Term guard = explorer->path.frame.guard;
    explorer->path.frame.guard = smt_and(&explorer->smt, guard, condition);
    return guard;
}

Sym explore_fault(Explorer *explorer, Term condition)
{
    Smt *smt = &explorer->smt;
    Failures *failures = &explorer->path.failures;
    Term is_reached = smt_and(smt, explorer->path.frame.guard, smt_not(smt, failures->refusal));
    failures->fault = smt_or(smt, failures->fault, smt_and(smt, is_reached, condition));
    return SYM_UNKNOWN;
}

Sym explore_refuse(Explorer *explorer, Term condition)
{
    Smt *smt = &explorer->smt;
    Failures *failures = &explorer->path.failures;
    failures->refusal = smt_or(smt, failures->refusal, smt_and(smt, explorer->path.frame.guard, condition));
    return SYM_UNKNOWN;
}

void explore_approximate(Explorer *explorer, const char *obstacle)
{
    if (!explorer->approximation)
        explorer->approximation = explore_text(explorer, "%s", obstacle);
}

/* A condition that goes either way only adds matches. A meaning must be exact. */
Sym explore_opaque(Explorer *explorer, const char *obstacle)
{
    if (explorer->path.frame.is_meaning)
        explore_unsupported(explorer, "%s", obstacle);
    explore_approximate(explorer, obstacle);
    return (Sym){SYM_OPAQUE, .obstacle = obstacle};
}

Frame explore_enter(Explorer *explorer, const RuleIR *routine)
{
    Frame outer = explorer->path.frame, *frame = &explorer->path.frame;
    if (++frame->depth > MAX_CALL_DEPTH)
        explore_unsupported(explorer, "calls nest more than %d deep, as a recursion on an input does", MAX_CALL_DEPTH);
    frame->variables = arena_new(&explorer->arena, Sym, routine->variable_count);
    frame->wrapping |= (routine->reads & HAS_TYPED_OPERATORS) != 0;
    return outer;
}

Suspended explore_suspend(Explorer *explorer)
{
    Path *path = &explorer->path;
    Suspended outer = {path->frame, path->failures};
    path->frame = (Frame){.guard = ALWAYS, .depth = outer.frame.depth};
    path->failures = (Failures){0};
    return outer;
}

Failures explore_resume(Explorer *explorer, Suspended outer)
{
    Failures failures = explorer->path.failures;
    explorer->path.frame = outer.frame;
    explorer->path.failures = outer.failures;
    return failures;
}
