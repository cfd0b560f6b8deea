/* function/scalar/pattern.c: LIKE and ILIKE.
 *
 * A pattern is cut at each % into segments. The first must start the text and the last must end it; each one between
 * takes its earliest place after the one before, which is never worse than a later place, so nothing backtracks. */
#include "base/pacer.h"
#include "function/scalar/families.h"
#include "function/scalar/strings.h"
#include "function/scalar/substring_search.h"

/* In a compiled pattern, as bytes that UTF-8 never uses. */
#define ANY_CHARACTER ((char)0xFF)
#define ANY_RUN ((char)0xFE)

typedef struct Segment {
    Str bytes;
    size_t plain_len; /* before the first ANY_CHARACTER */
} Segment;

/* Start with `{.text.arena = arena}`. Compiling again reuses the memory. */
typedef struct Pattern {
    Text text;
    LIST_OF(Segment) segments; /* only the first and the last may be empty */
} Pattern;

static Status add_segment(Pattern *pattern, Str bytes) {
    const char *wildcard = memchr(bytes.ptr, (uint8_t)ANY_CHARACTER, bytes.len);
    Segment segment = {bytes, wildcard ? (size_t)(wildcard - bytes.ptr) : bytes.len};
    return LIST_PUSH(pattern->text.arena, &pattern->segments, segment);
}

static Status cut_segments(Pattern *pattern, Str compiled) {
    pattern->segments.count = 0;
    size_t start = 0;
    for (size_t at = 0; at < compiled.len; at++) {
        if (compiled.ptr[at] != ANY_RUN) continue;
        if (at > start || !start) TRY(add_segment(pattern, str_slice(compiled, start, at)));
        start = at + 1;
    }
    return add_segment(pattern, str_slice(compiled, start, compiled.len));
}

static Status compile(Pattern *pattern, Error *error, Str source, Str escape, bool folds_case) {
    if (characters_count(escape) > 1) return error_set(error, STATUS_VALUE, "the escape of LIKE must be one character");
    char *start = text_room(&pattern->text, case_change_max_bytes(source)), *end = start;
    if (!start) return STATUS_MEMORY;
    bool escaped = false;
    for (size_t at = 0; at < source.len;) {
        Str character = character_at(source, at);
        at += character.len;
        if (!escaped && str_equal(character, escape)) {
            escaped = true;
            continue;
        }
        if (!escaped && (character.ptr[0] == '%' || character.ptr[0] == '_'))
            *end++ = character.ptr[0] == '%' ? ANY_RUN : ANY_CHARACTER;
        else
            end = folds_case ? end + characters_change_case(character, LOWER_CASE, end).len : str_put(character, end);
        escaped = false;
    }
    if (escaped) return error_set(error, STATUS_VALUE, "a LIKE pattern must not end with its escape character");
    return cut_segments(pattern, (Str){start, (size_t)(end - start)});
}

static bool is_plain(const Segment *segment) { return segment->plain_len == segment->bytes.len; }

/* Each of these gives the offset at which the match ends, or NOT_FOUND. */

static size_t match_at(const Segment *segment, Str text, size_t at) {
    if (is_plain(segment))
        return str_starts_with(str_slice(text, at, text.len), segment->bytes) ? at + segment->bytes.len : NOT_FOUND;
    for (size_t i = 0; i < segment->bytes.len; i++) {
        char wanted = segment->bytes.ptr[i];
        if (at >= text.len || (wanted != ANY_CHARACTER && text.ptr[at] != wanted)) return NOT_FOUND;
        at += wanted == ANY_CHARACTER ? character_at(text, at).len : 1;
    }
    return at;
}

/* Gives up once the time is. */
static size_t match_earliest(const Segment *segment, Str text, size_t at, Pacer *pacer) {
    for (; at < text.len; at += character_at(text, at).len) {
        size_t found = substring_find(str_slice(text, at, text.len), str_slice(segment->bytes, 0, segment->plain_len));
        if (found == NOT_FOUND) break;
        at += found;
        size_t end = is_plain(segment) ? at + segment->bytes.len : match_at(segment, text, at);
        if (end != NOT_FOUND) return end;
        if (pace(pacer, segment->bytes.len) != STATUS_OK) {
            pacer->bytes = PACE_BYTES; /* so that the next text gives up at once */
            break;
        }
    }
    return NOT_FOUND;
}

static bool matches(const Pattern *pattern, Str text, Pacer *pacer) {
    const Segment *first = pattern->segments.items, *last = first + pattern->segments.count - 1;
    size_t at = match_at(first, text, 0);
    if (first == last) return at == text.len;
    for (const Segment *segment = first + 1; segment < last && at != NOT_FOUND; segment++)
        at = match_earliest(segment, text, at, pacer);
    if (at == NOT_FOUND) return false;
    Str rest = str_slice(text, at, text.len);
    if (is_plain(last)) return str_ends_with(rest, last->bytes);
    return match_at(last, rest, characters_offset_from_end(rest, characters_count(last->bytes))) == rest.len;
}

/* 'a%', '%a', 'a%b' and '%a%' have loops of their own. */
static void match_each(const Pattern *pattern, const Str *texts, size_t count, Pacer *pacer, uint8_t *restrict out) {
    const Segment *s = pattern->segments.items;
    uint32_t segment_count = pattern->segments.count;
    if (segment_count == 3 && !s[0].bytes.len && is_plain(&s[1]) && !s[2].bytes.len) {
        substring_find_in_each(texts, count, s[1].bytes, out);
    } else if (segment_count == 2 && is_plain(&s[0]) && is_plain(&s[1])) {
        Str prefix = s[0].bytes, suffix = s[1].bytes;
        for (size_t i = 0; i < count; i++)
            out[i] = texts[i].len >= prefix.len + suffix.len && str_starts_with(texts[i], prefix) &&
                     str_ends_with(texts[i], suffix);
    } else {
        for (size_t i = 0; i < count; i++) out[i] = matches(pattern, texts[i], pacer);
    }
}

/* The option says whether case is ignored. The data is the pattern, if it was constant. */
static Status like_kernel(const ScalarCall *call, Vector *out) {
    const Pattern *constant = call_overload(call)->data;
    bool folds_case = call_overload(call)->option;
    uint8_t *results = out->data;
    Pacer pacer = {.budget = call->arena->budget};
    if (constant && !folds_case) {
        match_each(constant, call->args[0].data, out->count, &pacer, results);
        return budget_check_time(pacer.budget);
    }
    Pattern varying = {.text.arena = call->arena};
    Text folded = {.arena = call->arena};
    for (Row row = {.call = call}; row.index < out->count; row.index++) {
        Str text = row_text(&row, 0);
        if (!constant)
            TRY(compile(&varying, call->error, row_text(&row, 1), row_has(&row, 2) ? row_text(&row, 2) : STR(""),
                        folds_case));
        if (folds_case) {
            char *room = text_room(&folded, case_change_max_bytes(text));
            if (!room) return STATUS_MEMORY;
            text = characters_change_case(text, LOWER_CASE, room);
        }
        results[row.index] = matches(constant ? constant : &varying, text, &pacer);
    }
    return budget_check_time(pacer.budget);
}

static Status prepare_like(ScalarBinding *binding, Overload *chosen) {
    Value source, escape = value_varchar(STR(""));
    TRY(binding_constant(binding, 1, &source));
    if (binding->arg_count > 2) TRY(binding_constant(binding, 2, &escape));
    if (source.is_null || escape.is_null) return STATUS_OK;
    Pattern *pattern;
    TRY(ARENA_NEW(binding->arena, &pattern));
    pattern->text.arena = binding->arena;
    chosen->data = pattern;
    chosen->flags = SAFE;
    return compile(pattern, binding->error, source.bytes, escape.bytes, chosen->option);
}

#define LIKE(folds_case)                                                                                               \
    OVERLOADS({{TYPE_VARCHAR, TYPE_VARCHAR},                                                                           \
               TYPE_BOOLEAN,                                                                                           \
               .kernel = like_kernel,                                                                                  \
               .option = (folds_case),                                                                                 \
               .prepare = prepare_like},                                                                               \
              {{TYPE_VARCHAR, TYPE_VARCHAR, TYPE_VARCHAR},                                                             \
               TYPE_BOOLEAN,                                                                                           \
               .kernel = like_kernel,                                                                                  \
               .option = (folds_case),                                                                                 \
               .prepare = prepare_like})

static const ScalarFunction functions[] = {
    {"like", "like_escape", "text LIKE pattern [ESCAPE character]",
     "Whether the whole text matches, with `%` for any run of characters and `_` for one.", LIKE(false)},
    {"ilike", "ilike_escape", "text ILIKE pattern [ESCAPE character]", "The same, ignoring case.", LIKE(true)},
};

const ScalarFamily pattern_functions = {"Patterns", functions, COUNT_OF(functions)};
