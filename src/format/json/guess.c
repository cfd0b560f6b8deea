/* format/json/guess.c: a tree of sightings, one for each place in the documents, gathers the traits of the values
 * there. Traits only add up, so neither the order of the pieces nor seeing one twice matters. A document is checked
 * before it is observed, so that a bad one leaves no trace. */
#include "format/json/guess.h"

#include <stdlib.h>

#include "base/limits.h"
#include "format/json/keys.h"
#include "format/json/records.h"
#include "format/json/shape.h"
#include "format/json/traits.h"
#include "format/text/hindsight.h"

#define LINE_BITS 40

typedef struct Sighting Sighting;
struct Sighting {
    Traits traits;
    uint32_t whole_digits, scale;
    bool keys_vary;
    Keys keys;
    LIST_OF(Sighting *) members; /* one for each key */
    Sighting *element;

    /* Of a member, whose first appearance decides its position: */
    Str key;
    uint64_t piece, turn;
};

struct TextGuess {
    const JsonFormat *format;
    Arena *arena;
    Error *error;
    TextFile *const *files;
    uint32_t file_count;
    JsonLexer lexer;
    Sighting columns;   /* objects, as records */
    Sighting documents; /* the other documents; or all, if none is to be a record */
    uint64_t piece;     /* its file's position, and then its first line */
    uint64_t turn;
    bool has_good_document, has_bad_document, has_seen_all;
};

Status json_guess_begin(const TextFormat *format, const OpenContext *context, TextFile *const *files,
                        uint32_t file_count, TextGuess **out) {
    TextGuess guess = {(const JsonFormat *)format,         context->arena, context->error, files, file_count,
                       .lexer = json_lexer(context->arena)};
    for (uint32_t i = 0; i < file_count; i++) ((JsonFile *)files[i])->position = i;
    return ARENA_COPY(context->arena, &guess, 1, out);
}

/* Observing. The text is sound, so only memory and the limit on columns can fail. */

static const char *observe(TextGuess *guess, Sighting *sighting, const char *at, uint32_t depth);

static Status add_member(TextGuess *guess, Sighting *object, Str key) {
    Sighting *member;
    if (object->members.count == LIMIT_COLUMNS) {
        error_hint(guess->error, "Name those that you need with the columns option, or use read_json_objects.");
        return error_set(guess->error, STATUS_LIMIT, "the keys exceed the limit of %u columns", LIMIT_COLUMNS);
    }
    TRY(ARENA_NEW(guess->arena, &member));
    TRY(str_copy(guess->arena, key, &member->key));
    member->piece = UINT64_MAX;
    TRY(json_keys_add(guess->arena, &object->keys, member->key));
    return LIST_PUSH(guess->arena, &object->members, member);
}

static const char *observe_members(TextGuess *guess, Sighting *object, const char *at, uint32_t depth) {
    JsonLexer *lexer = &guess->lexer;
    KeyCursor cursor = json_keys_begin_object(&object->keys);
    bool is_record = object == &guess->columns, is_closed;
    for (at = json_first_item(lexer, at, '}', &is_closed); !is_closed;) {
        Str key = {0};
        JSON_TRY(at, json_keys_read(&object->keys, &cursor, lexer, at, &key));
        if (cursor.key == INDEX_NONE && !is_record)
            object->keys_vary |= object->keys.object_count > 1 || object->members.count == LIMIT_COLUMNS;
        if (object->keys_vary) {
            JSON_TRY(at, json_skip_value(lexer, at, depth));
        } else {
            if (cursor.key == INDEX_NONE) {
                Status status = add_member(guess, object, key);
                if (status != STATUS_OK) return json_fail_with(lexer, at, status);
                json_keys_visit(&object->keys, &cursor, object->members.count - 1);
            }
            Sighting *member = object->members.items[cursor.key];
            if (guess->piece < member->piece) member->piece = guess->piece, member->turn = guess->turn++;
            JSON_TRY(at, observe(guess, member, at, depth));
        }
        JSON_TRY(at, json_next_item(lexer, at, '}', &is_closed));
    }
    object->keys_vary |= !is_record && cursor.distinct_count < object->members.count;
    return at;
}

static const char *observe_elements(TextGuess *guess, Sighting *array, const char *at, uint32_t depth) {
    if (!array->element && ARENA_NEW(guess->arena, &array->element) != STATUS_OK)
        return json_fail_with(&guess->lexer, at, STATUS_MEMORY);
    bool is_closed;
    for (at = json_first_item(&guess->lexer, at, ']', &is_closed); !is_closed;) {
        JSON_TRY(at, observe(guess, array->element, at, depth));
        JSON_TRY(at, json_next_item(&guess->lexer, at, ']', &is_closed));
    }
    return at;
}

static const char *observe_number(JsonLexer *lexer, Sighting *sighting, const char *at) {
    JsonNumber number;
    JSON_TRY(at, json_number(lexer, at, &number));
    NumberFacts facts = {number.scale ? TRAIT_REAL : TRAIT_BIGINT, (uint32_t)(number.digit_count - number.scale), 0, 0};
    if (number.form != JSON_PLAIN || number.digit_count > DOUBLE_SAFE_DIGITS || number.scale > sighting->scale)
        facts = number_facts(&number);
    sighting->traits |= facts.traits;
    sighting->whole_digits = MAX(sighting->whole_digits, facts.whole_digits);
    sighting->scale = MAX(sighting->scale, facts.scale);
    return at;
}

static const char *observe(TextGuess *guess, Sighting *sighting, const char *at, uint32_t depth) {
    Str string;
    Instant instant;
    switch (depth < guess->format->maximum_depth ? *at : 'n') {
    case 'n': break;
    case 't':
    case 'f': sighting->traits |= TRAIT_BOOLEAN; break;
    case '"':
        JSON_TRY(at, json_string(&guess->lexer, at, &string));
        if (!(sighting->traits & TRAIT_TEXT)) sighting->traits |= string_traits(guess->format, string, &instant);
        return at;
    case '[':
        sighting->traits |= TRAIT_ARRAY;
        if (sighting->traits == TRAIT_ARRAY) return observe_elements(guess, sighting, at, depth + 1);
        break;
    case '{':
        sighting->traits |= TRAIT_OBJECT;
        if (sighting->traits == TRAIT_OBJECT && !sighting->keys_vary)
            return observe_members(guess, sighting, at, depth + 1);
        break;
    default: return observe_number(&guess->lexer, sighting, at);
    }
    return json_skip_value(&guess->lexer, at, depth);
}

static bool may_have_records(const JsonFormat *format) {
    return format->records == RECORDS_YES || (format->records == RECORDS_DETECT && format->maximum_depth);
}

static const char *observe_document(TextGuess *guess, const char *at) {
    if (guess->format->columns.count) return at;
    if (*at == '{' && may_have_records(guess->format)) {
        guess->columns.traits = TRAIT_OBJECT;
        return observe_members(guess, &guess->columns, at, 1);
    }
    /* After a bad line, this is likely to be a part of the same document. The query will fail there. */
    if (guess->has_bad_document && !guess->format->base.options.ignore_errors) return at;
    return observe(guess, &guess->documents, at, 0);
}

Status json_guess_observe(TextGuess *guess, const TextFile *file, const TextPiece *piece, uint64_t *row_count) {
    const TextFormat *format = &guess->format->base;
    Records records;
    records_begin(&records, &guess->lexer, (const JsonFile *)file, piece);
    guess->piece = (uint64_t)records.file->position << LINE_BITS | piece->first_line;
    for (const char *start; (start = records_next(&records)); ++*row_count) {
        if (records_check(&records)) {
            guess->has_good_document = true;
            if (!observe_document(guess, start)) return guess->lexer.status;
            continue;
        }
        if (guess->lexer.status == STATUS_MEMORY) return STATUS_MEMORY;
        JsonLexer fault = guess->lexer;
        bool can_pass = records_pass(&records);
        /* With nothing to make columns of, the query would fail on their names, which hides the cause. */
        if (!guess->has_good_document && !(format->options.ignore_errors && can_pass)) {
            Worker worker = {.error = guess->error};
            guess->lexer = fault;
            return records_reject(&records,
                                  &(ParseContext){.worker = &worker, .file = file, .piece = *piece, .format = format});
        }
        guess->has_bad_document = true;
        if (!can_pass) break;
    }
    return STATUS_OK;
}

/* Settling */

static Status settle(TextGuess *guess, const Sighting *sighting, uint32_t depth, Shape *out);

static int compare_members(const void *left, const void *right) {
    const Sighting *a = *(Sighting *const *)left, *b = *(Sighting *const *)right;
    return a->piece != b->piece ? (a->piece > b->piece) - (a->piece < b->piece)
                                : (a->turn > b->turn) - (a->turn < b->turn);
}

/* `names` has the last suffix that each was given, so that many keys that differ only in case take linear time. */
static Status name_column(Arena *arena, NameIndex *names, Str key, uint32_t position, Str *out) {
    Text text = {.arena = arena};
    text_add(&text, key);
    if (!key.len) text_printf(&text, "C%u", position);
    TRY(text_finish(&text, out));
    Str stem = *out;
    uint32_t suffix = name_index_find(names, stem);
    if (suffix == INDEX_NONE) return name_index_set(arena, names, stem, 0);
    do {
        text = (Text){.arena = arena};
        text_add(&text, stem);
        text_printf(&text, "_%u", ++suffix);
        TRY(text_finish(&text, out));
    } while (name_index_find(names, *out) != INDEX_NONE);
    TRY(name_index_set(arena, names, stem, suffix));
    return name_index_set(arena, names, *out, 0);
}

/* Keys that cannot be the names of fields leave `*out` as it is, but columns are given others. */
static Status settle_members(TextGuess *guess, const Sighting *object, uint32_t depth, Shape *out) {
    uint32_t count = object->members.count;
    Sighting **members;
    Field *fields;
    Shape *children;
    NameIndex names = {0};
    TRY(ARENA_COPY(guess->arena, object->members.items, count, &members));
    TRY(ARENA_ARRAY(guess->arena, count, &fields));
    TRY(ARENA_ARRAY(guess->arena, count, &children));
    qsort(members, count, sizeof *members, compare_members);
    for (uint32_t i = 0; i < count; i++) {
        TRY(name_column(guess->arena, &names, members[i]->key, i, &fields[i].name));
        if (object != &guess->columns && !str_equal(fields[i].name, members[i]->key)) return STATUS_OK;
        TRY(settle(guess, members[i], depth + 1, &children[i]));
        fields[i].type = children[i].type;
    }
    out->children = children;
    return type_struct(guess->arena, fields, count, &out->type);
}

static Status settle(TextGuess *guess, const Sighting *sighting, uint32_t depth, Shape *out) {
    *out = (Shape){.type = type_of(TYPE_VARIANT), .key = sighting->key};
    if (depth >= MIN(guess->format->maximum_depth, LIMIT_NESTING - 1)) return STATUS_OK;
    out->is_unseen = !sighting->traits;
    guess->format->base.hindsight->may_lack_types |= out->is_unseen && !guess->has_seen_all;
    if (out->is_unseen) return STATUS_OK;
    if (sighting->traits == TRAIT_OBJECT)
        return sighting->keys_vary || !sighting->members.count ? STATUS_OK
                                                               : settle_members(guess, sighting, depth, out);
    if (sighting->traits == TRAIT_ARRAY) {
        Shape *element;
        TRY(ARENA_NEW(guess->arena, &element));
        TRY(settle(guess, sighting->element, depth + 1, element));
        out->children = element;
        return type_list(guess->arena, element->type, &out->type);
    }
    TypeId id = traits_choose_type(sighting->traits);
    if (id != TYPE_DECIMAL)
        out->type = type_of(id);
    else if (sighting->whole_digits + sighting->scale <= DECIMAL_MAX_DIGITS)
        TRY(type_decimal(guess->arena, DECIMAL_MAX_DIGITS, sighting->scale, &out->type));
    return STATUS_OK;
}

static Status shape_of_type(Arena *arena, const Type *type, Str key, Shape *out) {
    Shape *children;
    TRY(ARENA_ARRAY(arena, type->field_count, &children));
    *out = (Shape){.type = type, .key = key, .children = children};
    for (uint32_t i = 0; i < type->field_count; i++)
        TRY(shape_of_type(arena, type->fields[i].type, type->fields[i].name, &children[i]));
    return STATUS_OK;
}

static Status settle_table(TextGuess *guess, JsonTable *table) {
    const JsonFormat *format = guess->format;
    bool wants_records = format->records == RECORDS_YES ||
                         (may_have_records(format) && (!guess->documents.traits || format->base.options.ignore_errors));
    table->is_guessed = true;
    table->has_records = wants_records && guess->columns.members.count;
    table->awaits_records = wants_records && !table->has_records;
    if (table->has_records) return settle_members(guess, &guess->columns, 0, &table->row);
    Shape *column;
    Sighting documents = guess->documents;
    documents.traits |= guess->columns.traits;
    TRY(ARENA_NEW(guess->arena, &column));
    TRY(settle(guess, &documents, 0, column));
    column->key = STR("json");
    table->row.children = column;
    return type_struct(guess->arena, &(Field){column->key, column->type}, 1, &table->row.type);
}

Status json_guess_end(TextGuess *guess, bool has_seen_all) {
    guess->has_seen_all = has_seen_all;
    const FieldList *given = &guess->format->columns;
    JsonTable *table;
    TRY(ARENA_NEW(guess->arena, &table));
    if (given->count) {
        const Type *row;
        TRY(type_struct(guess->arena, given->items, given->count, &row));
        TRY(shape_of_type(guess->arena, row, (Str){0}, &table->row));
        table->has_records = guess->format->records != RECORDS_NO;
    } else {
        TRY(settle_table(guess, table));
    }
    for (uint32_t i = 0; i < guess->file_count; i++) {
        ((JsonFile *)guess->files[i])->table = table;
        guess->files[i]->base.row_type = table->row.type;
    }
    return STATUS_OK;
}
