#include "cli/habits.h"

#include "base/file.h"
#include "engine/format.h"

/* docs/migrating.md has the whole tables. */
const ForeignFlag OPTIMISER_FLAGS[] = {
    {"overwrite-input-shape", "write `--input-shape NAME=1,3,224,224`"},
    {"test-input-shape", "`--verify` chooses its own sizes, and `--input-shape` fixes them in the model"},
    {"dynamic-input-shape", "leave it out: symbolic dimensions stay"},
    {"no-shape-infer", "write `--no-inference`"},
    {"skip-shape-inference", "write `--no-inference`"},
    {"skip-constant-folding", "write `--disable fold`"},
    {"skip-optimization", "write `--only fold`, or `--disable NAME`; `regraft list -r onnx` has the names"},
    {"skip-optimizations", "write `--disable NAME`; `regraft list -r onnx` has the names"},
    {"skip-fusion-patterns", "write `--disable NAME`; `regraft list -r onnx` has the names"},
    {"skip-fuse-bn", "write `--disable norm_after_conv --disable norm_before_conv`"},
    {"list-default-optimizers", "run `regraft list -r onnx`"},
    {"no-large-tensor", "that is the default; `--set fold_limit=BYTES` says how much a fold may add"},
    {"size-threshold", "`--set fold_limit=BYTES` says how much a fold may add"},
    {"mutable-initializer", "that is the default; `--freeze` is its opposite"},
    {"include-subgraph", "leave it out: nested graphs are rewritten too"},
    {"save-as-external-data", "write `--external-data yes`"},
    {"unused-output", "list the outputs that stay: `--outputs a,b`"},
    {"target-opset", "write `--opset N`"},
    {"model-check", "afterwards run `regraft compare IN OUT`; `--verify` checks each rewrite"},
    {"model-check-inputs", "afterwards run `regraft compare IN OUT` with `--input-shape` or `--inputs-from FILE.npz`"},
    {"inspect", "run `regraft show MODEL --stats`"},
    {"verbose", "`--status` shows what each rule did"},
    {0},
};

static bool is_number(const char *word)
{
    return *word && !word[strspn(word, "0123456789")];
}

/* Some flags of other tools take several words. */
static bool help_with_misplaced(Cli *cli, const char *operand)
{
    if (cli_names_rules(operand))
        diag_help(cli->diags, "rules are named with a flag: `-r %s`", operand);
    else if (cli_value(cli, "input-shape") && strpbrk(operand, ":=") && !file_exists(operand))
        diag_help(cli->diags, "a flag takes one value, so repeat it: `--input-shape %s`", operand);
    else if ((cli_value(cli, "inputs") || cli_value(cli, "outputs")) && !file_exists(operand) &&
             !format_names_input(operand))
        diag_help(cli->diags, "if `%s` is a value, join it to the others with a comma: `--outputs a,b`", operand);
    else
        return false;
    return true;
}

bool habits_help_with_operands(Cli *cli)
{
    const char *const *operands = cli->operands.items;
    size_t count = cli->operands.count;
    if (count < 2)
        return false;
    vec_each (operand, &cli->operands)
        if (help_with_misplaced(cli, *operand))
            return true;
    bool has_check_count = count == 3 && is_number(operands[2]);
    if ((count != 2 && !has_check_count) || cli_value(cli, "output") || cli_value(cli, "in-place"))
        return false;
    diag_help(cli->diags, "if the second is the output, write `regraft %s %s -o %s%s`", cli->command->name, operands[0],
              operands[1], has_check_count ? " --verify" : "");
    return true;
}

bool habits_help_with_command(Cli *cli, char **words)
{
    static const char *const VERBS[] = {"optimize", "optimise", "simplify", "slim"};
    bool is_verb = false;
    for (size_t i = 0; i < COUNT_OF(VERBS); i++)
        is_verb |= strcmp(words[0], VERBS[i]) == 0;
    if (!is_verb && format_of_path(words[0])->id == RG_FORMAT_AUTO)
        return false;
    const char *input = "in.onnx", *output = "out.onnx";
    char **files = words + is_verb;
    if (files[0] && files[0][0] != '-') {
        input = files[0];
        if (files[1] && files[1][0] != '-')
            output = files[1];
    }
    diag_help(cli->diags, "to optimise a model, write `regraft run %s -o %s`", input, output);
    return true;
}
