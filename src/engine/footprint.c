/* Each use of a file is a claim on its place. Models are scanned for their external data only if a file that exists is
 * at stake, and each folder at most twice, so the cost is linear in the files of a batch. */
#include "engine/footprint.h"

#include "base/place.h"
#include "observe/dump.h"

enum { MAX_LINKS = 40 }; /* in a row, as on Linux */

typedef enum FileUse {
    USE_RULES,
    USE_PLUGIN,
    USE_INPUT,
    USE_INPUT_DATA,
    USE_NEIGHBOUR_DATA, /* of a model in a folder that is written to, or above it */
    USE_OUTPUT_DATA,    /* a name that the writer takes only if nothing above has a claim on it */
    /* From here on, they replace whatever is there. */
    USE_OUTPUT,
    USE_REPORT,
    USE_TRACE
} FileUse;

typedef struct Claim {
    FileUse use;
    const char *path;  /* as it was spelt */
    const char *owner; /* the model that data belongs to; the input of an output */
    size_t job;
    Str bytes; /* of an input that is in memory */
    const char *place;
    bool exists, is_link;
    bool is_behind_link; /* `path` is a link that leads here */
    struct Claim *next;  /* on the same place */
} Claim;

typedef Vec(Claim *) Claims;

struct Footprint {
    Arena arena;
    Places places;
    Replacing replacing;
    Claims all, inputs, writes;
    StrMap latest;       /* a place's key, to its latest claim in `all`, counted from 1 */
    StrMap dump_folders; /* a set */
    StrMap scanned;      /* a folder, to whether it could be listed */
    StrMap parents;      /* a set of the folders that were scanned for the sake of one below them */
    bool knows_input_data;
};

/* Claims */

/* A file with one name goes by its inode, which also tells that two spellings differ only in case, or in the mount. */
static Str examine(Footprint *footprint, Claim *claim)
{
    FileInfo info = os_entry_info(claim->place);
    claim->exists = info.kind != FILE_MISSING;
    claim->is_link = info.kind == FILE_LINK;
    if (info.name_count != 1 || !info.id.inode)
        return place_key(&footprint->places, str_of(claim->place));
    return str_of(arena_printf(&footprint->arena, "%jx:%jx", (uintmax_t)info.id.device, (uintmax_t)info.id.inode));
}

static Claim *add_claim(Footprint *footprint, Claim claim)
{
    Heap *heap = footprint->arena.heap;
    uint32_t *latest = strmap_at(heap, &footprint->latest, examine(footprint, &claim));
    if (*latest)
        claim.next = footprint->all.items[*latest - 1];
    vec_push(heap, &footprint->all, arena_copy(&footprint->arena, &claim, 1, sizeof claim));
    *latest = (uint32_t)footprint->all.count;
    return vec_last(&footprint->all);
}

static const Claim *claims_on(Footprint *footprint, const char *place)
{
    uint32_t latest = strmap_get(&footprint->latest, examine(footprint, &(Claim){.place = place}));
    return latest ? footprint->all.items[latest - 1] : NULL;
}

static const Claim *find_claim(Footprint *footprint, const char *place, FileUse use)
{
    const Claim *claim = claims_on(footprint, place);
    while (claim && claim->use != use)
        claim = claim->next;
    return claim;
}

/* Reading through a link needs the link, and all that it leads to. Returns the claim on the path itself. */
static Claim *add_read(Footprint *footprint, Claim claim)
{
    claim.place = place_of(&footprint->places, claim.path);
    Claim *first = add_claim(footprint, claim), *last = first;
    claim.is_behind_link = true;
    for (unsigned links = 0; last->is_link && links < MAX_LINKS; links++) {
        claim.place = place_follow(&footprint->places, last->place);
        if (!claim.place)
            break;
        last = add_claim(footprint, claim);
    }
    return first;
}

/* A device or a pipe is written through, not replaced. */
static bool add_write(Footprint *footprint, Claim claim)
{
    FileKind kind = os_file_info(claim.path).kind;
    if (kind != FILE_MISSING && kind != FILE_REGULAR)
        return false;
    claim.place = place_of(&footprint->places, claim.path);
    Claim *added = add_claim(footprint, claim);
    vec_push(footprint->arena.heap, &footprint->writes, added);
    return true;
}

Footprint *footprint_new(Heap *heap, const rg_rules *rules, Replacing replacing)
{
    Footprint *footprint = heap_new(heap, Footprint, 1);
    footprint->arena.heap = heap;
    footprint->places.arena = &footprint->arena;
    footprint->replacing = replacing;
    vec_each (file, &rules->program->files)
        add_read(footprint, (Claim){USE_RULES, .path = file->absolute_path});
    vec_each (plugin, &rules->plugins)
        add_read(footprint, (Claim){USE_PLUGIN, .path = plugin->absolute_path});
    return footprint;
}

void footprint_add_input(Footprint *footprint, size_t job, const char *path, Str bytes)
{
    Claim *input = add_read(footprint, (Claim){USE_INPUT, path, .job = job, .bytes = bytes});
    vec_push(footprint->arena.heap, &footprint->inputs, input);
}

static void reserve_data_name(Footprint *footprint, const char *output, const char *path)
{
    add_claim(footprint, (Claim){USE_OUTPUT_DATA, path, output, .place = place_of(&footprint->places, path)});
}

void footprint_add_output(Footprint *footprint, size_t job, const char *path, const char *input, rg_format id)
{
    if (!add_write(footprint, (Claim){USE_OUTPUT, path, input, .job = job}))
        return;
    for (const Format *format = NULL; (format = format_next_with_data(id, format));) {
        reserve_data_name(footprint, path, format->usual_data_path(&footprint->arena, path));
        reserve_data_name(footprint, path, format->spare_data_path(&footprint->arena, path));
    }
}

void footprint_add_report(Footprint *footprint, const char *path)
{
    add_write(footprint, (Claim){USE_REPORT, .path = path});
}

void footprint_add_trace(Footprint *footprint, const char *path)
{
    add_write(footprint, (Claim){USE_TRACE, .path = path});
}

void footprint_add_dumps(Footprint *footprint, const char *folder)
{
    const char *place = place_of_folder(&footprint->places, str_of(folder));
    *strmap_at(footprint->arena.heap, &footprint->dump_folders, place_key(&footprint->places, str_of(place))) = 1;
}

/* External data */

static void add_data_of(Footprint *footprint, FileUse use, const char *model, Str bytes)
{
    Paths paths = format_data_paths(&footprint->arena, model, bytes);
    vec_each (path, &paths)
        add_read(footprint, (Claim){use, *path, .owner = model});
    vec_free(footprint->arena.heap, &paths);
}

static void find_input_data(Footprint *footprint)
{
    if (footprint->knows_input_data)
        return;
    footprint->knows_input_data = true;
    vec_each (input, &footprint->inputs)
        add_data_of(footprint, USE_INPUT_DATA, (*input)->path, (*input)->bytes);
}

/* A model may keep its data in a subfolder. These folders are not the run's, so only what is named as a model is read.
 */
static void find_data_from_above(Footprint *footprint, Str folder)
{
    while (!path_is_root(folder)) {
        folder = arena_str(&footprint->arena, path_folder((Str){folder.data, folder.length - 1}));
        if ((*strmap_at(footprint->arena.heap, &footprint->parents, folder))++)
            return;
        Paths entries = {0};
        folder_list(&footprint->arena, folder.data, &entries);
        vec_each (entry, &entries)
            if (format_by_extension(*entry)->data_paths)
                add_data_of(footprint, USE_NEIGHBOUR_DATA, *entry, (Str){0});
        vec_free(footprint->arena.heap, &entries);
    }
}

/* Every file beside the path may be a model, since a copy may be called `model.onnx.bak`. False if that is unknown. */
static bool find_neighbour_data(Footprint *footprint, const char *path)
{
    enum { LISTED = 1, UNLISTED };
    const char *folder = place_of_folder(&footprint->places, path_folder(str_of(path)));
    uint32_t *state = strmap_at(footprint->arena.heap, &footprint->scanned, str_of(folder));
    if (*state)
        return *state == LISTED;
    Paths entries = {0};
    *state = folder_list(&footprint->arena, folder, &entries) == 0 ? LISTED : UNLISTED;
    vec_each (entry, &entries)
        if (!file_is_companion(*entry))
            add_data_of(footprint, USE_NEIGHBOUR_DATA, *entry, (Str){0});
    vec_free(footprint->arena.heap, &entries);
    find_data_from_above(footprint, str_of(folder));
    return *state == LISTED;
}

bool footprint_is_input_data(Footprint *footprint, const char *path)
{
    find_input_data(footprint);
    return find_claim(footprint, place_of(&footprint->places, path), USE_INPUT_DATA);
}

/* Checking */

static const char *describe(Footprint *footprint, const Claim *claim)
{
    Arena *arena = &footprint->arena;
    switch (claim->use) {
    case USE_RULES: return "a rule file of this run";
    case USE_PLUGIN: return "a plug-in of this run";
    case USE_INPUT: return "an input too";
    case USE_INPUT_DATA:
    case USE_NEIGHBOUR_DATA:
    case USE_OUTPUT_DATA: return arena_printf(arena, "the external data of `%s`", claim->owner);
    case USE_OUTPUT: return arena_printf(arena, "the result of `%s`", claim->owner);
    case USE_REPORT: return "the report";
    default: return "the trace";
    }
}

static bool refuse(Footprint *footprint, const Claim *write, const Claim *victim, Diags *diags)
{
    if (write->use == USE_OUTPUT && victim->use == USE_OUTPUT) {
        diag_error(diags, (Span){0}, "`%s` and `%s` would both be written to `%s`", victim->owner, write->owner,
                   write->path);
        diag_help(diags, "name one folder that holds both, so that its layout is mirrored, or run them apart");
        return false;
    }
    diag_error(diags, (Span){0}, "%s would replace `%s`, which is %s", describe(footprint, write), write->path,
               describe(footprint, victim));
    diag_help(diags, "write it somewhere else");
    return false;
}

static bool may_replace(const Footprint *footprint, const Claim *write, const Claim *victim)
{
    if (write->use != USE_OUTPUT || victim->use != USE_INPUT || footprint->replacing == REPLACE_NO_INPUT)
        return false;
    return write->job == victim->job || (footprint->replacing == REPLACE_IN_PLACE && victim->is_behind_link);
}

/* New data appears beside the model that is written, but a runtime looks for it beside the link. */
static bool link_keeps_its_data(Footprint *footprint, const Claim *write, const Claim *input, Diags *diags)
{
    const char *folder = place_of_folder(&footprint->places, path_folder(str_of(input->path)));
    if (!input->is_behind_link || str_is(path_folder(str_of(write->place)), folder) ||
        !format_data_paths(&footprint->arena, input->path, input->bytes).count)
        return true;
    diag_error(diags, (Span){0}, "`%s` is a link to `%s`, and would not find the new external data in that folder",
               input->path, write->path);
    diag_help(diags, "write the result to another folder with -o");
    return false;
}

/* Writes are checked in order, so another write on the place is a later one, and is blamed. */
static bool check_write(Footprint *footprint, const Claim *write, Diags *diags)
{
    for (const Claim *other = claims_on(footprint, write->place); other; other = other->next) {
        if (other == write)
            continue;
        if (other->use >= USE_OUTPUT)
            return refuse(footprint, other, write, diags);
        if (!may_replace(footprint, write, other))
            return refuse(footprint, write, other, diags);
        if (!link_keeps_its_data(footprint, write, other, diags))
            return false;
    }
    return true;
}

/* A report whose value was forgotten takes the next word, and a model or its weights may have any name. */
static bool check_report(Footprint *footprint, const Claim *write, Diags *diags)
{
    enum { MAX_SEEN_BYTES = 1 << 16 };
    Str old;
    if (write->use != USE_REPORT || path_has_extension(write->path, ".json") ||
        file_map_regular(footprint->arena.heap, write->path, &old) != 0 || !old.length)
        return true;
    if (!format_sniff(write->path, old)->is_binary && !memchr(old.data, 0, MIN(old.length, MAX_SEEN_BYTES)))
        return true;
    diag_error(diags, (Span){0}, "the report would replace `%s`, which is a binary file", write->path);
    diag_help(diags, "name the report, as in `--report report.json`");
    return false;
}

/* A model's configuration, a report and a graph may all be called `.json`, so the name does not show what is lost. */
static bool check_json(Footprint *footprint, const Claim *write, Diags *diags)
{
    Heap *heap = footprint->arena.heap;
    if (!write->exists)
        return true;
    if (write->use == USE_OUTPUT && !file_would_replace(write->path, write->owner) &&
        format_is_other_json(heap, write->path))
        diag_error(diags, (Span){0}, "the graph would replace `%s`, which is JSON but no graph", write->path);
    else if (write->use > USE_OUTPUT && format_is_json_graph(heap, write->path))
        diag_error(diags, (Span){0}, "the %s would replace `%s`, which is a graph",
                   write->use == USE_REPORT ? "report" : "trace", write->path);
    else
        return true;
    diag_help(diags, "choose another name, or remove that file first");
    return false;
}

/* No file may be written where a folder is to be made. What does not exist yet has its place as its key. */
static bool check_folders_of(Footprint *footprint, Str place, Diags *diags)
{
    for (Str folder = path_folder(place); !path_is_root(folder); folder = path_folder(folder)) {
        folder.length--;
        uint32_t latest = strmap_get(&footprint->latest, place_key(&footprint->places, folder));
        for (const Claim *claim = latest ? footprint->all.items[latest - 1] : NULL; claim; claim = claim->next) {
            if (claim->use < USE_OUTPUT)
                continue;
            diag_error(diags, (Span){0}, "`%s` would be both a folder and %s", claim->path, describe(footprint, claim));
            return false;
        }
    }
    return true;
}

/* Which passes will run is not known yet, so dumps claim every name of their form. */
static bool check_dumps(Footprint *footprint, Diags *diags)
{
    if (!footprint->dump_folders.entries.count)
        return true;
    vec_each (folder, &footprint->dump_folders.entries)
        if (!check_folders_of(footprint, (Str){folder->key, folder->length}, diags))
            return false;
    vec_each (claim, &footprint->all) {
        Str place = place_key(&footprint->places, str_of((*claim)->place));
        if (!dump_may_write(path_base(place)) || !strmap_get(&footprint->dump_folders, path_folder(place)))
            continue;
        diag_error(diags, (Span){0}, "a dump could replace `%s`, which is %s", (*claim)->path,
                   describe(footprint, *claim));
        diag_help(diags, "give the dumps a folder of their own");
        return false;
    }
    return true;
}

/* To replace a file that is named as what is written is what the user asked for, and needs no look around. */
static bool is_named_as_ours(const char *path)
{
    static const char *const EXTENSIONS[] = {".json", ".jsonl", ".html", NULL};
    return format_by_extension(path)->id != RG_FORMAT_AUTO || path_has_any_extension(path, EXTENSIONS);
}

bool footprint_check(Footprint *footprint, Diags *diags)
{
    if (footprint->dump_folders.entries.count)
        find_input_data(footprint);
    vec_each (write, &footprint->writes) {
        if ((*write)->exists)
            find_input_data(footprint);
        if ((*write)->exists && !is_named_as_ours((*write)->path))
            find_neighbour_data(footprint, (*write)->path);
    }
    vec_each (write, &footprint->writes)
        if (!check_write(footprint, *write, diags) || !check_report(footprint, *write, diags) ||
            !check_json(footprint, *write, diags) || !check_folders_of(footprint, str_of((*write)->place), diags))
            return false;
    return check_dumps(footprint, diags);
}

/* What the writer of a model may do */

static bool leads_to(Footprint *footprint, const char *path, const char *goal)
{
    const char *place = place_of(&footprint->places, path);
    for (unsigned links = 0; place && links <= MAX_LINKS; links++) {
        if (str_equal(place_key(&footprint->places, str_of(place)), place_key(&footprint->places, str_of(goal))))
            return true;
        place = place_follow(&footprint->places, place);
    }
    return false;
}

bool footprint_leads_to_output(Footprint *footprint, const char *input)
{
    const char *place = place_of(&footprint->places, input);
    for (unsigned links = 0; links < MAX_LINKS && (place = place_follow(&footprint->places, place)); links++)
        if (find_claim(footprint, place, USE_OUTPUT))
            return true;
    return false;
}

/* Who needs a file beside an output. */
typedef enum Holder { HELD_BY_NOBODY, HELD_BY_OLD_OUTPUT, HELD_BY_OTHERS } Holder;

static Holder holder_of(Footprint *footprint, const char *path, const char *output_place)
{
    Holder holder = HELD_BY_NOBODY;
    for (const Claim *claim = claims_on(footprint, place_of(&footprint->places, path)); claim; claim = claim->next) {
        if (claim->use == USE_NEIGHBOUR_DATA && leads_to(footprint, claim->owner, output_place))
            holder = HELD_BY_OLD_OUTPUT;
        else if (claim->use != USE_OUTPUT_DATA)
            return HELD_BY_OTHERS;
    }
    return holder;
}

/* Only the old output can show that a file is regraft's. If it names one of the two files, the other may be what an
 * interrupted run has left. */
static unsigned rights_from_old_output(Footprint *footprint, const char *output, const char *usual, const char *spare)
{
    const char *place = place_of(&footprint->places, output);
    Holder of_usual = holder_of(footprint, usual, place), of_spare = holder_of(footprint, spare, place);
    unsigned rights = DATA_MAY_DROP_OLD;
    if (of_usual == HELD_BY_OLD_OUTPUT || (of_usual == HELD_BY_NOBODY && of_spare == HELD_BY_OLD_OUTPUT))
        rights |= DATA_MAY_WRITE_USUAL;
    if ((of_usual == HELD_BY_OLD_OUTPUT && of_spare == HELD_BY_NOBODY) ||
        (of_usual != HELD_BY_OLD_OUTPUT && of_spare == HELD_BY_OLD_OUTPUT))
        rights |= DATA_MAY_WRITE_SPARE;
    Paths old = format_data_paths(&footprint->arena, output, (Str){0});
    vec_each (path, &old)
        if (holder_of(footprint, *path, place) != HELD_BY_OLD_OUTPUT)
            rights &= ~(unsigned)DATA_MAY_DROP_OLD;
    vec_free(footprint->arena.heap, &old);
    return rights;
}

/* The spare name of `m.onnx` is the usual one of `m.onnx.next`, which comes first. */
static bool is_reserved_twice(Footprint *footprint, const char *path)
{
    unsigned count = 0;
    for (const Claim *claim = claims_on(footprint, place_of(&footprint->places, path)); claim; claim = claim->next)
        count += claim->use == USE_OUTPUT_DATA;
    return count > 1;
}

static unsigned rights_in_format(Footprint *footprint, const char *output, const Format *format)
{
    const char *place = place_of(&footprint->places, output);
    const char *usual = format->usual_data_path(&footprint->arena, place);
    const char *spare = format->spare_data_path(&footprint->arena, place);
    unsigned rights = 0;
    if (!file_exists(usual))
        rights |= DATA_MAY_WRITE_USUAL;
    if (!file_exists(spare))
        rights |= DATA_MAY_WRITE_SPARE;
    bool are_both_free = rights == (DATA_MAY_WRITE_USUAL | DATA_MAY_WRITE_SPARE);
    if (!are_both_free && file_exists(place) && !find_claim(footprint, place, USE_INPUT) &&
        find_neighbour_data(footprint, place))
        rights |= rights_from_old_output(footprint, place, usual, spare);
    if (is_reserved_twice(footprint, spare))
        rights &= ~(unsigned)DATA_MAY_WRITE_SPARE;
    return rights;
}

unsigned footprint_data_rights(Footprint *footprint, const char *output, rg_format id)
{
    unsigned rights = DATA_MAY_WRITE_USUAL | DATA_MAY_WRITE_SPARE | DATA_MAY_DROP_OLD;
    for (const Format *format = NULL; (format = format_next_with_data(id, format));)
        rights &= rights_in_format(footprint, output, format);
    return format_next_with_data(id, NULL) ? rights : 0;
}
