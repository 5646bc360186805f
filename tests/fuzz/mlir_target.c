/* The reader and the writer of MLIR, with rules that change arithmetic, regions and branches. */
#include "fuzz.h"

static const char RULES[] = "op cf.br(xs..., successors=[]) branch "
                            "op cf.cond_br(c, xs..., successors=[]) branch "
                            "op scf.if(c, regions=[])  op scf.yield(xs...) returns  op arith.addi(a, b) commutative "
                            "rule zero: arith.addi(x, 0) => x "
                            "rule twice: arith.addi(x, x) => arith.muli(x, 2) "
                            "rule taken: scf.if(const _, regions=[yes, _]) => inline(yes) "
                            "rule renamed: test.run(xs..., ..attrs) => test.copy(xs..., ..attrs) "
                            "rule first: cf.cond_br(const _, xs..., successors=[yes, _]) "
                            "    => cf.br(xs[:len(arguments(yes))]..., successors=[yes]) "
                            "pipeline default { zero twice taken renamed first fold cse dce simplify_blocks }";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static Session session;
    if (!session.log)
        session = fuzz_open("llvm", RULES, sizeof RULES - 1);
    fuzz_graph(&session, "fuzz.mlir", data, size);
    return 0;
}
