/* The settings of rules, passes and tests, and the properties of operators. Every list ends with a zero entry. */
#ifndef LANG_VOCABULARY_H
#define LANG_VOCABULARY_H

#include "base/str.h"

typedef struct SettingWords {
    const char *name;
    const char *const *values; /* the words that it takes, in the order of their enum; may be NULL */
} SettingWords;

typedef enum RuleSetting { RULE_FLOATS, RULE_APPROXIMATE, NO_RULE_SETTING } RuleSetting;

typedef enum PassSetting {
    PASS_ORDER,
    PASS_WALK,
    PASS_ONCE,
    PASS_REQUIRES,
    PASS_APPROXIMATE,
    PASS_WHERE,
    PASS_ERRORS,
    PASS_COST,
    PASS_MAX_NODES,
    PASS_MAX_ROUNDS,
    NO_PASS_SETTING
} PassSetting;

/* Any other name is that of an option. */
typedef enum TestSetting {
    TEST_PASS,
    TEST_PIPELINE,
    TEST_OPSET,
    TEST_VERIFY,
    TEST_TRUST_SHAPES,
    NO_TEST_SETTING
} TestSetting;

extern const SettingWords RULE_SETTINGS[], PASS_SETTINGS[], TEST_SETTINGS[];

/* Its index, or that of the zero entry. */
unsigned vocabulary_find(const SettingWords *settings, Str name);

typedef struct PropertyWord {
    const char *name;
    uint32_t flags;
} PropertyWord;

extern const PropertyWord PROPERTY_WORDS[];

#endif
