/* bind/bind_star.c: `*`, `table.*` and `struct.*`, with EXCLUDE, REPLACE and RENAME. */
#include "bind/binder.h"

/* One of a star's lists of options. */
typedef struct Options {
    const char *keyword;
    const AstList *list;
    bool by_label;      /* an item's label names the column, rather than the item itself */
    NameIndex last;     /* from a column's name to the last item that has it */
    uint32_t *previous; /* from each item to the one before it with that name, or INDEX_NONE */
    bool *used;
} Options;

enum { EXCLUDED, REPLACED, RENAMED, OPTION_KINDS };

typedef struct Star {
    const Clause *clause;
    Span span;
    Options options[OPTION_KINDS];
    SelectList *select;
} Star;

static Str option_name(const Options *options, uint32_t index) {
    const Ast *item = options->list->items[index];
    return options->by_label ? item->label : item->text;
}

static Str option_table(const Options *options, uint32_t index) {
    const Ast *item = options->list->items[index];
    return !options->by_label && item->kind == AST_DOT ? item->args.items[0]->text : (Str){0};
}

static Status index_options(Binder *b, Options *options) {
    TRY(ARENA_ARRAY(b->arena, options->list->count, &options->previous));
    TRY(ARENA_ZEROS(b->arena, options->list->count, &options->used));
    for (uint32_t i = 0; i < options->list->count; i++) {
        Str name = option_name(options, i);
        uint32_t previous = options->previous[i] = name_index_find(&options->last, name);
        if (previous != INDEX_NONE && str_equal_nocase(option_table(options, previous), option_table(options, i)))
            return error_at(b->error, STATUS_BIND, options->list->items[i]->span, "%s names \"%.*s\" twice",
                            options->keyword, STR_ARG(name));
        TRY(name_index_set(b->arena, &options->last, name, i));
    }
    return STATUS_OK;
}

/* The item that is about this column, or NULL. */
static const Ast *use_option(Options *options, Str table, Str name) {
    const Ast *item = NULL;
    for (uint32_t i = name_index_find(&options->last, name); i != INDEX_NONE; i = options->previous[i]) {
        Str wanted = option_table(options, i);
        if (wanted.len && !str_equal_nocase(wanted, table)) continue;
        options->used[i] = true;
        item = options->list->items[i];
    }
    return item;
}

static Status add_item(Star *star, Str table, Str name, const Expr *expr) {
    Arena *arena = star->clause->binder->arena;
    SelectList *select = star->select;
    const Ast *found[OPTION_KINDS];
    for (size_t i = 0; i < OPTION_KINDS; i++) found[i] = use_option(&star->options[i], table, name);
    if (!!found[EXCLUDED] + !!found[REPLACED] + !!found[RENAMED] > 1)
        return error_at(star->clause->binder->error, STATUS_BIND, found[found[RENAMED] ? RENAMED : REPLACED]->span,
                        "\"%.*s\" can be in only one of EXCLUDE, REPLACE and RENAME", STR_ARG(name));
    if (!expr || found[EXCLUDED]) return STATUS_OK;
    if (found[REPLACED]) TRY(bind_expr(star->clause, found[REPLACED], &expr));
    const Ast *labelled = found[REPLACED] ? found[REPLACED] : found[RENAMED];
    if (labelled) TRY(name_index_set(arena, &select->aliases, labelled->label, select->items.count));
    return LIST_PUSH(arena, &select->items, (SelectItem){expr, labelled ? labelled->label : name, star->span});
}

static Status expand_relation(Star *star, Relation *relation, bool is_qualified) {
    Binder *b = star->clause->binder;
    b->narrowed_stars += relation->is_narrowed;
    for (uint32_t i = 0; i < relation->visible_count; i++) {
        const Expr *expr = NULL;
        if (is_qualified)
            TRY(binder_column(b, &relation->columns[i], star->span, &expr));
        else if (!relation_merge(relation, i).is_hidden)
            TRY(bind_found_column(b, &(Found){.relation = relation, .position = i}, star->span, &expr));
        TRY(add_item(star, relation->name, relation->columns[i].name, expr));
    }
    return binder_check_width(b, star->select->items.count, star->span);
}

static Status expand_struct(Star *star, const Ast *qualifier) {
    Binder *b = star->clause->binder;
    const Expr *whole;
    TRY(bind_expr(star->clause, qualifier, &whole));
    if (whole->type->id != TYPE_STRUCT)
        return error_at(b->error, STATUS_BIND, star->span, ".* needs a table or a struct, not %s",
                        type_name(b->arena, whole->type));
    for (uint32_t i = 0; i < whole->type->field_count; i++) {
        Str name = whole->type->fields[i].name;
        if (i) TRY(binder_repeat(b, whole, 1, star->span));
        if (!name.len) {
            Text text = {.arena = b->arena};
            text_printf(&text, "element%u", i + 1);
            TRY(text_finish(&text, &name));
        }
        const Expr *field;
        TRY(bind_field_at(b, whole, i, star->span, &field));
        TRY(add_item(star, qualifier->text, name, field));
    }
    return STATUS_OK;
}

static Status expand(Star *star, const Ast *ast) {
    const Scope *scope = star->clause->scope;
    if (ast->args.count) {
        const Relation *relation;
        TRY(bind_qualifier(star->clause, ast->args.items[0], &relation));
        if (!relation) return expand_struct(star, ast->args.items[0]);
        return expand_relation(star, &scope->relations.items[relation - scope->relations.items], true);
    }
    if (!scope->relations.count)
        return error_at(star->clause->binder->error, STATUS_BIND, ast->span, "SELECT * needs a FROM clause");
    for (uint32_t i = 0; i < scope->relations.count; i++) TRY(expand_relation(star, &scope->relations.items[i], false));
    return STATUS_OK;
}

static Status check_all_used(const Clause *clause, const Options *options) {
    Binder *b = clause->binder;
    for (uint32_t i = 0; i < options->list->count; i++) {
        if (options->used[i]) continue;
        Suggestion suggestion = {.wanted = option_name(options, i)};
        scope_hint(clause->scope, &suggestion, b->arena, b->error);
        return error_at(b->error, STATUS_BIND, options->list->items[i]->span, "no column named \"%.*s\" to %s",
                        STR_ARG(suggestion.wanted), options->keyword);
    }
    return STATUS_OK;
}

Status bind_star(const Clause *clause, const Ast *ast, SelectList *select) {
    clause->binder->options->hindsight->has_star = true;
    static const AstStarOptions none;
    const AstStarOptions *options = ast->star_options ? ast->star_options : &none;
    Star star = {.clause = clause,
                 .span = ast->span,
                 .options = {{.keyword = "EXCLUDE", .list = &options->excluded},
                             {.keyword = "REPLACE", .list = &options->replacements, .by_label = true},
                             {.keyword = "RENAME", .list = &options->renamed}},
                 .select = select};
    for (size_t i = 0; i < OPTION_KINDS; i++) TRY(index_options(clause->binder, &star.options[i]));
    TRY(expand(&star, ast));
    for (size_t i = 0; i < OPTION_KINDS; i++) TRY(check_all_used(clause, &star.options[i]));
    return STATUS_OK;
}
