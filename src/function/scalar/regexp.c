/* function/scalar/regexp.c: the functions of regular expressions. Each takes the text and then the pattern. */
#include "base/hash.h"
#include "base/index.h"
#include "base/limits.h"
#include "function/scalar/families.h"
#include "function/scalar/regex.h"
#include "types/characters.h"
#include "types/scanner.h"

/* Beside the RegexOptions: */
#define EVERY_MATCH (1 << 8)
#define KEEPS_UNMATCHED (1 << 9)

typedef struct Search Search;
typedef Status SearchFunction(Search *search, const Row *row);

/* The overload's data. */
typedef struct Task {
    SearchFunction *function;
    uint32_t options_arg; /* where the letters of the options are, if that argument is given */
    uint32_t options;
    const Regex *regex; /* if the pattern is a constant */
} Task;

typedef struct Compiled {
    Str pattern;
    Matcher *matcher;
    uint32_t group_count;
} Compiled;

/* The state of one call of the kernel. */
struct Search {
    const Task *task;
    Compiled current;
    LIST_OF(Compiled) known; /* the patterns of a column */
    HashIndex known_index;
    LIST_OF(Str) pieces; /* of the lists that are the result */
    Text buffer;
};

static Status use_regex(const ScalarCall *call, const Regex *regex, Compiled *out) {
    out->group_count = regex_group_count(regex);
    return matcher_new(call->arena, call->error, regex, &out->matcher);
}

static Status use_pattern(const ScalarCall *call, Str pattern, Search *search) {
    uint64_t hash = hash_bytes(pattern.ptr, pattern.len);
    for (uint32_t cursor = 0, i; (i = hash_index_next(&search->known_index, hash, &cursor)) != INDEX_NONE;) {
        assert(search->known.items);
        search->current = search->known.items[i];
        if (str_equal(search->current.pattern, pattern)) return STATUS_OK;
    }
    const Regex *regex;
    TRY(regex_compile(call->arena, call->error, pattern, search->task->options, &regex));
    TRY(use_regex(call, regex, &search->current));
    search->current.pattern = pattern;
    TRY(hash_index_add(call->arena, &search->known_index, hash, search->known.count));
    return LIST_PUSH(call->arena, &search->known, search->current);
}

static Status search_kernel(const ScalarCall *call, Vector *out) {
    Search search = {.task = call_overload(call)->data, .buffer = {.arena = call->arena}};
    if (search.task->regex) TRY(use_regex(call, search.task->regex, &search.current));
    for (uint32_t i = 0; out->type->id == TYPE_STRUCT && i < out->type->field_count; i++)
        TRY(vector_new(call->arena, type_of(TYPE_VARCHAR), out->count, &out->children[i]));
    StringHeap heap = {0};
    for (Row row = {call, out, &heap, 0}; row.index < call->row_count; row.index++) {
        if (!search.task->regex) TRY(use_pattern(call, row_text(&row, 1), &search));
        matcher_begin(search.current.matcher);
        TRY(search.task->function(&search, &row));
    }
    if (out->type->id == TYPE_LIST) {
        TRY(vector_new(call->arena, type_of(TYPE_VARCHAR), search.pieces.count, out->children));
        TRY(vector_own_validity(call->arena, out->children));
        for (uint32_t i = 0; i < search.pieces.count; i++) {
            ((Str *)out->children->data)[i] = search.pieces.items[i];
            out->children->valid[i] = search.pieces.items[i].ptr != NULL;
        }
    }
    return STATUS_OK;
}

static Str group_or_empty(const Search *search, uint64_t group) {
    Str text = matcher_group(search->current.matcher, group);
    return text.ptr ? text : STR("");
}

/* The text, with a pointer that a match's can be compared with. */
static Str row_subject(const Row *row) { return row_text(row, 0).ptr ? row_text(row, 0) : STR(""); }

static Status find_first(const Search *search, const Row *row, bool *found) {
    return matcher_find(search->current.matcher, row_subject(row), 0, found);
}

/* Start with `*from` at 0. After an empty match, the next one starts a character later. */
static Status find_next(const Search *search, Str text, size_t *from, bool *found) {
    *found = false;
    if (*from <= text.len) TRY(matcher_find(search->current.matcher, text, *from, found));
    if (!*found) return STATUS_OK;
    Str match = group_or_empty(search, 0);
    size_t end = (size_t)(match.ptr - text.ptr) + match.len;
    *from = match.len ? end : end + (end < text.len ? character_at(text, end).len : 1);
    return STATUS_OK;
}

static Status test_row(Search *search, const Row *row) {
    bool found;
    TRY(find_first(search, row, &found));
    return row_give_integer(row, found);
}

static Status position_row(Search *search, const Row *row) {
    bool found;
    TRY(find_first(search, row, &found));
    Str text = row_subject(row);
    if (found) text.len = (size_t)(group_or_empty(search, 0).ptr - text.ptr);
    return row_give_integer(row, found ? characters_count(text) + 1 : 0);
}

static Status count_row(Search *search, const Row *row) {
    int64_t count = 0;
    bool found = true;
    for (size_t from = 0; found; count += found) TRY(find_next(search, row_subject(row), &from, &found));
    return row_give_integer(row, count);
}

static int64_t row_group(const Row *row) {
    return row_has(row, 2) && row_type(row, 2)->id == TYPE_BIGINT ? row_bigint(row, 2) : 0;
}

static Status extract_row(Search *search, const Row *row) {
    if (row_group(row) < 0) return row_fail(row, "negative group");
    bool found;
    TRY(find_first(search, row, &found));
    if (found) return row_give_text(row, group_or_empty(search, (uint64_t)row_group(row)));
    return row_give_text(row, search->task->options & KEEPS_UNMATCHED ? row_subject(row) : STR(""));
}

static Status substring_row(Search *search, const Row *row) {
    bool found;
    TRY(find_first(search, row, &found));
    TRY(row_give_text(row, found ? group_or_empty(search, 0) : STR("")));
    return found ? STATUS_OK : row_give_null(row);
}

static Status fields_row(Search *search, const Row *row) {
    if (row->out->type->field_count > search->current.group_count) return row_fail(row, "more names than groups");
    bool found;
    TRY(find_first(search, row, &found));
    for (uint32_t i = 0; i < row->out->type->field_count; i++)
        ((Str *)row->out->children[i].data)[row->index] = found ? group_or_empty(search, i + 1) : STR("");
    return STATUS_OK;
}

static Status extract_all_row(Search *search, const Row *row) {
    uint32_t first = search->pieces.count;
    int64_t group = row_group(row);
    for (size_t from = 0; group >= 0;) {
        bool found;
        TRY(find_next(search, row_subject(row), &from, &found));
        if (!found) break;
        if (group > search->current.group_count) return row_fail(row, "no such group");
        TRY(LIST_PUSH(row->call->arena, &search->pieces, matcher_group(search->current.matcher, (uint64_t)group)));
    }
    return row_give_list(row, (ListEntry){first, search->pieces.count - first});
}

/* An empty match at the start of a part cuts off one character. */
static Status split_row(Search *search, const Row *row) {
    uint32_t first = search->pieces.count;
    Str text = row_subject(row), rest = text;
    while (rest.len) {
        bool found;
        TRY(matcher_find(search->current.matcher, text, text.len - rest.len, &found));
        if (!found) break;
        Str match = group_or_empty(search, 0), piece = {rest.ptr, (size_t)(match.ptr - rest.ptr)};
        if (!match.len && !piece.len) {
            piece = character_at(rest, 0);
            if (piece.len == rest.len) break;
        }
        TRY(LIST_PUSH(row->call->arena, &search->pieces, piece));
        rest = (Str){rest.ptr + piece.len + match.len, rest.len - piece.len - match.len};
    }
    TRY(LIST_PUSH(row->call->arena, &search->pieces, rest));
    return row_give_list(row, (ListEntry){first, search->pieces.count - first});
}

static bool is_valid_replacement(Str replacement, uint32_t group_count) {
    for (size_t i = 0; i < replacement.len; i++) {
        if (replacement.ptr[i] != '\\') continue;
        if (++i == replacement.len) return false;
        char c = replacement.ptr[i];
        if (c != '\\' && (!char_is_digit(c) || (uint32_t)(c - '0') > group_count)) return false;
    }
    return true;
}

static void add_replacement(Search *search, Str replacement) {
    for (size_t i = 0; i < replacement.len && search->buffer.len <= LIMIT_VALUE_BYTES; i++) {
        if (replacement.ptr[i] == '\\' && replacement.ptr[++i] != '\\')
            text_add(&search->buffer, group_or_empty(search, (uint64_t)(replacement.ptr[i] - '0')));
        else
            text_add_char(&search->buffer, replacement.ptr[i]);
    }
}

/* An empty match where the last one ended is not replaced. */
static Status replace_row(Search *search, const Row *row) {
    Str text = row_subject(row), replacement = row_text(row, 2);
    if (!is_valid_replacement(replacement, search->current.group_count)) {
        error_hint(row->call->error, "A backslash goes before the number of a group, or before another backslash.");
        return row_fail(row, "invalid replacement");
    }
    search->buffer.len = 0;
    size_t copied = 0, count = 0;
    for (size_t from = 0; !count || (search->task->options & EVERY_MATCH);) {
        bool found;
        TRY(find_next(search, text, &from, &found));
        if (!found || search->buffer.len > LIMIT_VALUE_BYTES) break;
        Str match = group_or_empty(search, 0);
        size_t start = (size_t)(match.ptr - text.ptr);
        if (count++ && !match.len && start == copied) continue;
        text_add(&search->buffer, str_slice(text, copied, start));
        add_replacement(search, replacement);
        copied = start + match.len;
    }
    if (!count) return row_give_text(row, text);
    Str head, tail = str_slice(text, copied, text.len);
    TRY(text_finish(&search->buffer, &head));
    char *out;
    TRY(row_reserve(row, head.len + tail.len, &out));
    return row_give_written(row, str_put(tail, str_put(head, out)));
}

static Status escape_row(const Row *row) {
    Str text = row_text(row, 0);
    char *out;
    TRY(row_reserve(row, 4 * text.len, &out));
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (!char_is_letter(c) && !char_is_digit(c) && c != '_' && (uint8_t)c < 0x80) *out++ = '\\';
        out = str_put(c ? (Str){&text.ptr[i], 1} : STR("x00"), out);
    }
    return row_give_written(row, out);
}

static Status read_options(ScalarBinding *binding, Task *task) {
    if (task->options_arg >= binding->arg_count) return STATUS_OK;
    Value letters;
    TRY(binding_constant(binding, task->options_arg, &letters));
    if (letters.is_null)
        return error_set(binding->error, STATUS_BIND, "the options of %s must be a constant string",
                         binding->function->name);
    for (size_t i = 0; i < letters.bytes.len; i++) {
        char c = letters.bytes.ptr[i];
        if (c == 'i')
            task->options |= REGEX_IGNORES_CASE;
        else if (c == 'c')
            task->options &= ~(uint32_t)REGEX_IGNORES_CASE;
        else if (c == 'l')
            task->options |= REGEX_LITERAL;
        else if (c == 's')
            task->options |= REGEX_DOT_TAKES_NEWLINE;
        else if (c == 'm' || c == 'n' || c == 'p')
            task->options &= ~(uint32_t)REGEX_DOT_TAKES_NEWLINE;
        else if (c == 'g' && task->function == replace_row)
            task->options |= EVERY_MATCH;
        else if (c == 'k' && task->function == extract_row)
            task->options |= KEEPS_UNMATCHED;
        else if (!char_is_space(c))
            return error_set(binding->error, STATUS_BIND, "%s has no option '%.*s'", binding->function->name,
                             STR_ARG(character_at(letters.bytes, i)));
    }
    return STATUS_OK;
}

static Status name_fields(ScalarBinding *binding) {
    const Value *names = binding->args[2].constant;
    bool valid = names && !names->is_null && names->item_count && type_element(names->type)->id == TYPE_VARCHAR;
    Field *fields;
    NameIndex seen = {0};
    TRY(ARENA_ZEROS(binding->arena, valid ? names->item_count : 0, &fields));
    for (uint32_t i = 0; valid && i < names->item_count; i++) {
        const Value *name = &names->items[i];
        valid = !name->is_null && name->bytes.len && name_index_find(&seen, name->bytes) == INDEX_NONE;
        if (!valid) break;
        fields[i].type = name->type;
        TRY(str_copy(binding->arena, name->bytes, &fields[i].name));
        TRY(name_index_set(binding->arena, &seen, name->bytes, i));
    }
    if (valid) return type_struct(binding->arena, fields, names->item_count, &binding->result);
    return error_set(binding->error, STATUS_BIND, "regexp_extract needs a constant list of distinct names");
}

static Status prepare_search(ScalarBinding *binding, Overload *chosen) {
    Task *task;
    Value pattern;
    TRY(ARENA_COPY(binding->arena, chosen->data, 1, &task));
    chosen->data = task;
    TRY(read_options(binding, task));
    if (chosen->result == TYPE_LIST) TRY(type_list(binding->arena, type_of(TYPE_VARCHAR), &binding->result));
    if (chosen->result == TYPE_STRUCT) TRY(name_fields(binding));
    TRY(binding_constant(binding, 1, &pattern));
    if (pattern.is_null) return STATUS_OK;
    return regex_compile(binding->arena, binding->error, pattern.bytes, task->options | REGEX_LASTING, &task->regex);
}

#define TEXT TYPE_VARCHAR
#define SIGNATURE(result, function, options_arg, flags, ...)                                                           \
    {                                                                                                                  \
        {__VA_ARGS__}, (result), .kernel = search_kernel,                                                              \
                                 .data = &(const Task){(function), (options_arg), .options = (flags)},                 \
                                 .prepare = prepare_search                                                             \
    }

/* Without and with the options, which follow the `count` parameters. */
#define SEARCH(result, function, flags, count, ...)                                                                    \
    SIGNATURE(result, function, count, flags, __VA_ARGS__), SIGNATURE(result, function, count, flags, __VA_ARGS__, TEXT)

static const ScalarFunction functions[] = {
    {"regexp_matches", "regexp_like rlike regexp", "regexp_matches(text, pattern[, options])",
     "Whether the [pattern](types.md#regular-expressions) matches anywhere in the text.",
     OVERLOADS(SEARCH(TYPE_BOOLEAN, test_row, REGEX_TESTS_ONLY, 2, TEXT, TEXT))},
    {"regexp_full_match", NULL, "regexp_full_match(text, pattern[, options])", "Whether it matches the whole text.",
     OVERLOADS(SEARCH(TYPE_BOOLEAN, test_row, REGEX_TESTS_ONLY | REGEX_WHOLE_TEXT, 2, TEXT, TEXT))},
    {"regexp_extract", NULL, "regexp_extract(text, pattern[, group or names][, options])",
     "The first match, or that group of it, or else empty text. A list of names gives a struct of the groups.",
     OVERLOADS(SEARCH(TEXT, extract_row, 0, 2, TEXT, TEXT), SEARCH(TEXT, extract_row, 0, 3, TEXT, TEXT, TYPE_BIGINT),
               SEARCH(TYPE_STRUCT, fields_row, 0, 3, TEXT, TEXT, TYPE_LIST))},
    {"regexp_substr", NULL, "regexp_substr(text, pattern[, options])", "The first match, or else NULL.",
     OVERLOADS(SEARCH(TEXT, substring_row, 0, 2, TEXT, TEXT))},
    {"regexp_extract_all", NULL, "regexp_extract_all(text, pattern[, group][, options])",
     "A list of every match, or of that group of each.",
     OVERLOADS(SEARCH(TYPE_LIST, extract_all_row, 0, 2, TEXT, TEXT),
               SEARCH(TYPE_LIST, extract_all_row, 0, 3, TEXT, TEXT, TYPE_BIGINT))},
    {"regexp_count", NULL, "regexp_count(text, pattern[, options])", "The number of matches.",
     OVERLOADS(SEARCH(TYPE_BIGINT, count_row, 0, 2, TEXT, TEXT))},
    {"regexp_instr", NULL, "regexp_instr(text, pattern[, options])",
     "The position of the first match, from 1; 0 if there is none.",
     OVERLOADS(SEARCH(TYPE_BIGINT, position_row, 0, 2, TEXT, TEXT))},
    {"regexp_replace", "regexp_replace_one", "regexp_replace(text, pattern, replacement[, options])",
     "Replaces the first match, or with the option `g` every one. `\\1` in the replacement is group 1.",
     OVERLOADS(SEARCH(TEXT, replace_row, 0, 3, TEXT, TEXT, TEXT))},
    {"regexp_split_to_array", "string_split_regex str_split_regex split_by_regexp",
     "regexp_split_to_array(text, pattern[, options])", "A list of the parts between the matches.",
     OVERLOADS(SEARCH(TYPE_LIST, split_row, 0, 2, TEXT, TEXT))},
    {"regexp_escape", NULL, "regexp_escape(text)", "A pattern that matches just that text.",
     OVERLOADS({{TEXT}, TEXT, .row = escape_row, .flags = SAFE})},
};

const ScalarFamily regexp_functions = {"Regular expressions", functions, COUNT_OF(functions)};
