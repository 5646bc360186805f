/* The tests that stand inside rule files. */
#ifndef VERIFY_RULE_TEST_H
#define VERIFY_RULE_TEST_H

#include "verify/verify.h"

/* Runs one DECL_TEST of `module` in a heap of its own. A failure is an error at the test's place, which shows what
 * was expected and what came out. Unless `verifier` is NULL, it checks the test's rewrites. */
bool rule_test_run(const Program *program, const Compiled *compiled, const Module *module, const Decl *test,
                   Verifier *verifier, Diags *diags);
/* Only reads its settings, and reports what is wrong with them. */
void rule_test_check(const Program *program, const Module *module, const Decl *test, Heap *heap, Diags *diags);

#endif
