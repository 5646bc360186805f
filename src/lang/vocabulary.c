#include "lang/vocabulary.h"

#include "graph/op.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const char *const BOOLEANS[] = {"true", "false", NULL};

const SettingWords RULE_SETTINGS[] = {
    [RULE_FLOATS] = {"floats", WORDS("exact", "flips_zeros", "regroups", "approximates")},
    [RULE_APPROXIMATE] = {"approximate", BOOLEANS},
    [NO_RULE_SETTING] = {0},
};

const SettingWords PASS_SETTINGS[] = {
    [PASS_ORDER] = {"order", WORDS("node_first", "rule_first", "saturate")},
    [PASS_WALK] = {"walk", WORDS("forward", "backward")},
    [PASS_ONCE] = {"once", BOOLEANS},
    [PASS_REQUIRES] = {"requires", NULL},
    [PASS_APPROXIMATE] = {"approximate", BOOLEANS},
    [PASS_WHERE] = {"where", NULL},
    [PASS_ERRORS] = {"errors", WORDS("first", "all")},
    [PASS_COST] = {"cost", WORDS("nodes", "tree", "flops", "work")},
    [PASS_MAX_NODES] = {"max_nodes", NULL},
    [PASS_MAX_ROUNDS] = {"max_rounds", NULL},
    [NO_PASS_SETTING] = {0},
};

const SettingWords TEST_SETTINGS[] = {
    [TEST_PASS] = {"pass", NULL},
    [TEST_PIPELINE] = {"pipeline", NULL},
    [TEST_OPSET] = {"opset", NULL},
    [TEST_VERIFY] = {"verify", BOOLEANS},
    [TEST_TRUST_SHAPES] = {"trust_shapes", BOOLEANS},
    [NO_TEST_SETTING] = {0},
};

unsigned vocabulary_find(const SettingWords *settings, Str name)
{
    unsigned index = 0;
    while (settings[index].name && !str_is(name, settings[index].name))
        index++;
    return index;
}

const PropertyWord PROPERTY_WORDS[] = {
    {"commutative", OP_COMMUTATIVE},
    {"associative", OP_ASSOCIATIVE},
    {"impure", OP_IMPURE},
    {"effect", OP_EFFECT | OP_IMPURE},
    {"nofold", OP_NOFOLD},
    {"marker", OP_MARKER},
    {"branch", OP_BRANCH | OP_EFFECT | OP_IMPURE},
    {"returns", OP_RETURNS | OP_EFFECT | OP_IMPURE},
    {"isolated", OP_ISOLATED},
    {"addressed", OP_ADDRESSED | OP_EFFECT | OP_IMPURE},
    {0},
};
