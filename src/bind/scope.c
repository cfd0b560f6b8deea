/* bind/scope.c: looking up tables and columns by name. */
#include "bind/scope.h"

#define LISTED_COLUMNS 12

const Scope scope_empty;

/* `suffixes` holds the last suffix that each repeated name was given. */
static Status make_distinct(Arena *arena, const Relation *relation, NameIndex *suffixes, Str *name) {
    Str stem = *name;
    while (relation_find_column(relation, *name)) {
        uint32_t last = name_index_find(suffixes, stem), suffix = last == INDEX_NONE ? 1 : last + 1;
        TRY(name_index_set(arena, suffixes, stem, suffix));
        Text text = {.arena = arena};
        text_printf(&text, "%.*s_%u", STR_ARG(stem), suffix);
        TRY(text_finish(&text, name));
    }
    return STATUS_OK;
}

Status scope_add(Arena *arena, Scope *scope, const Relation *shape, const NameList *aliases) {
    Relation relation = *shape;
    NameIndex suffixes = {0};
    TRY(ARENA_COPY(arena, shape->columns, shape->column_count, &relation.columns));
    for (uint32_t i = 0; i < relation.column_count; i++) {
        Str *name = &relation.columns[i].name;
        if (i < aliases->count) *name = aliases->items[i];
        TRY(make_distinct(arena, &relation, &suffixes, name));
        TRY(name_index_set(arena, &relation.positions, *name, i));
    }
    return LIST_PUSH(arena, &scope->relations, relation);
}

const Relation *scope_find_relation(const Scope *scope, Str name) {
    for (uint32_t i = 0; i < scope->relations.count; i++)
        if (str_equal_nocase(scope->relations.items[i].name, name)) return &scope->relations.items[i];
    return NULL;
}

const Column *relation_find_column(const Relation *relation, Str name) {
    uint32_t position = name_index_find(&relation->positions, name);
    return position == INDEX_NONE ? NULL : &relation->columns[position];
}

/* A column that `*` leaves out, such as filename, gives way to one that it does not. */
Found scope_find_column(const Scope *scope, Str table, Str name) {
    Found found[2] = {0};
    for (uint32_t i = 0; i < scope->relations.count; i++) {
        Relation *relation = &scope->relations.items[i];
        if (table.len && !str_equal_nocase(relation->name, table)) continue;
        uint32_t position = name_index_find(&relation->positions, name);
        if (position == INDEX_NONE || (!table.len && relation_merge(relation, position).is_hidden)) continue;
        Found *best = &found[!relation->partial && position >= relation->visible_count];
        if (best->relation)
            best->rival = relation;
        else
            *best = (Found){.relation = relation, .position = position};
    }
    return found[!found[0].relation];
}

Status relation_set_merge(Arena *arena, Relation *relation, uint32_t position, Merge merge) {
    if (!relation->merges) TRY(ARENA_ZEROS(arena, relation->column_count, &relation->merges));
    relation->merges[position] = merge;
    return STATUS_OK;
}

bool scope_is_narrowed(const Scope *scope) {
    for (uint32_t i = 0; i < scope->relations.count; i++)
        if (scope->relations.items[i].is_narrowed) return true;
    return false;
}

void scope_hint(const Scope *scope, Suggestion *suggestion, Arena *arena, Error *error) {
    Text listing = {.arena = arena};
    uint32_t count = 0;
    for (uint32_t i = 0; i < scope->relations.count; i++) {
        const Relation *relation = &scope->relations.items[i];
        for (uint32_t j = 0; j < relation->column_count; j++) {
            Str name = relation->columns[j].name;
            suggestion_offer(suggestion, name);
            if (j < relation->visible_count && count++ < LISTED_COLUMNS)
                text_printf(&listing, "%s%.*s", listing.len ? ", " : "", STR_ARG(name));
        }
    }
    if (count > LISTED_COLUMNS) text_printf(&listing, " and %u more", count - LISTED_COLUMNS);
    Str names;
    if (count && text_finish(&listing, &names) == STATUS_OK) error_hint(error, "The columns are: %s.", names.ptr);
    suggestion_hint(suggestion, error);
}
