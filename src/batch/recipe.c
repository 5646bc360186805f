#include "batch/recipe.h"

#include "base/build_id.h"
#include "base/hash.h"

static bool is_rule(const Program *program, const char *name, Diags *diags)
{
    Suggestion suggestion = {.wrong = str_of(name)};
    vec_each (rule, &program->rules) {
        if (str_is((*rule)->def.name, name))
            return true;
        suggestion_offer(&suggestion, (*rule)->def.name);
    }
    diag_error(diags, (Span){0}, "there is no rule `%s`", name);
    diag_suggest(diags, &suggestion);
    return false;
}

static uint64_t mix_text(uint64_t digest, Str text)
{
    return hash_mix(digest, hash_bytes(text.data, text.length));
}

/* The modules are every file that was read: imports and built-in ones too. */
static uint64_t digest_rules(const Program *program)
{
    uint64_t digest = mix_text(mix_text(0, str_of(rg_version())), build_id());
    vec_each (module, &program->modules) {
        digest = mix_text(digest, (*module)->source.text);
        vec_each (visible, &(*module)->visible)
            digest = mix_text(digest, (*visible)->name);
    }
    vec_each (root, &program->roots)
        digest = mix_text(digest, (*root)->source.text);
    return digest;
}

/* Order counts only among settings of one key. */
static uint64_t digest_settings(const JobRecipe *recipe)
{
    uint64_t sum = 0;
    vec_each (setting, &recipe->settings->given) {
        uint64_t rank = 0;
        for (const SettingText *earlier = recipe->settings->given.items; earlier < setting; earlier++)
            rank += strcmp(earlier->key, setting->key) == 0;
        sum += mix_text(mix_text(rank, str_of(setting->key)), str_of(setting->value));
    }
    vec_each (rule, &recipe->required)
        sum += mix_text(0, str_of(*rule));
    return hash_mix(sum, recipe->format);
}

bool recipe_prepare(JobRecipe *recipe, Diags *diags)
{
    bool ok = true;
    vec_each (name, &recipe->required)
        ok &= is_rule(recipe->rules->program, *name, diags);
    if (recipe->stamps)
        recipe->digest = hash_mix(digest_rules(recipe->rules->program), digest_settings(recipe));
    return ok;
}
