#include "batch/config.h"

#include "base/hash.h"
#include "base/source_digest.h"
#include "observe/trace/trace.h"
#include <assert.h>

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
    uint64_t digest = mix_text(mix_text(0, str_of(REGRAFT_VERSION)), str_of(source_digest));
    vec_each (module, &program->modules) {
        if ((*module)->is_spare)
            continue;
        digest = mix_text(digest, (*module)->source.text);
        vec_each (visible, &(*module)->visible)
            digest = mix_text(digest, (*visible)->name);
    }
    vec_each (root, &program->roots)
        digest = mix_text(digest, (*root)->source.text);
    return digest;
}

/* Order counts only among settings of one key. */
static uint64_t digest_settings(const JobConfig *config)
{
    uint64_t sum = 0;
    vec_each (setting, &config->settings->given) {
        uint64_t rank = 0;
        for (const SettingText *earlier = config->settings->given.items; earlier < setting; earlier++)
            rank += strcmp(earlier->key, setting->key) == 0;
        sum += mix_text(mix_text(rank, str_of(setting->key)), str_of(setting->value));
    }
    vec_each (rule, &config->required)
        sum += mix_text(0, str_of(*rule));
    return hash_mix(sum, config->format);
}

uint64_t config_digest(const JobConfig *config)
{
    uint64_t digest = hash_mix(digest_rules(config->rules->program), digest_settings(config));
    vec_each (plugin, &config->rules->plugins)
        digest = hash_mix(digest, plugin->digest);
    return digest + config->rules->has_callbacks;
}

bool config_prepare(JobConfig *config, bool in_place, Diags *diags)
{
    bool ok = true;
    vec_each (name, &config->required)
        ok &= is_rule(config->rules->program, *name, diags);
    config->keeps_records = config->is_batch || config->resumes || in_place;
    if (config->keeps_records)
        config->digest = config_digest(config);
    return ok;
}

/* In a batch, `run.html` stands for `run/NAME.html`. */
const char *config_trace_path(const JobConfig *config, Arena *arena, const char *name)
{
    const char *path = config->trace_path, *extension = trace_extension(path);
    assert(extension);
    if (!config->is_batch)
        return path;
    return arena_printf(arena, "%s%.*s/%s%s", path_is_rooted(path) ? "" : "./", (int)(strlen(path) - strlen(extension)),
                        path, name, extension);
}

const char *config_dump_folder(const JobConfig *config, Arena *arena, const char *name)
{
    return config->is_batch ? folder_join(arena, config->dump_folder, name) : config->dump_folder;
}
