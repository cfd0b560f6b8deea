/* function/scalar/regex.c: PCRE2 backtracks, so some patterns take exponential or polynomial time. Its own limit counts
 * the steps from one starting place only; a long text is therefore searched a stretch at a time, against the clock.
 * When the limit is met, the matcher that does not backtrack can often still say whether there is a match. */
#include "function/scalar/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <time.h>

#include "types/characters.h"
#include "types/value_text.h"

#define STEP_LIMIT 1000000u
#define STEPS_PER_BYTE 16u
#define STRETCH_BYTES 256u
#define SECONDS_PER_VALUE 1
#define BYTES_PER_SECOND 4000000u
#define AUTOMATON_MAX_BYTES 4096u
#define AUTOMATON_WORKSPACE 4096u

struct Regex {
    pcre2_code *code;
    Str pattern;
    uint32_t options, group_count;
    bool has_machine_code, is_anchored;
};

struct Matcher {
    const Regex *regex;
    Arena *arena;
    Error *error;
    pcre2_match_data *data;
    pcre2_match_context *context;
    const size_t *offsets;
    const char *text;
    time_t last_second;
    double deadline; /* 0 until a long search needs one */
    int *workspace;  /* set once backtracking has met its limit: the automaton then goes first */
};

static void *take_memory(size_t bytes, void *arena) { return arena_take(arena, bytes, 1); }
static void leave_memory(void *memory, void *arena) { (void)memory, (void)arena; }
static void free_code(void *code) { pcre2_code_free(code); }

static Status fail(Arena *arena, Error *error, Status status, Str pattern, const char *problem) {
    Value shown = value_varchar(pattern);
    return error_set(error, status, "regular expression %s %s", value_describe(arena, &shown), problem);
}

static Status fail_with_code(Arena *arena, Error *error, Str pattern, int code) {
    char problem[256] = "is invalid: ";
    size_t len = strlen(problem);
    pcre2_get_error_message(code, (PCRE2_UCHAR *)problem + len, sizeof problem - len);
    return fail(arena, error, STATUS_VALUE, pattern, problem);
}

/* As in RE2, `$` matches only at the very end, and only a line feed ends a line. */
static uint32_t compile_flags(uint32_t options) {
    uint32_t flags = PCRE2_UTF | PCRE2_NO_UTF_CHECK | PCRE2_USE_OFFSET_LIMIT;
    if (options & REGEX_IGNORES_CASE) flags |= PCRE2_CASELESS;
    if (options & REGEX_WHOLE_TEXT) flags |= PCRE2_ANCHORED | PCRE2_ENDANCHORED;
    if (options & REGEX_LITERAL) return flags | PCRE2_LITERAL;
    if (options & REGEX_DOT_TAKES_NEWLINE) flags |= PCRE2_DOTALL;
    return flags | PCRE2_DOLLAR_ENDONLY | PCRE2_ALT_CIRCUMFLEX | PCRE2_NEVER_BACKSLASH_C;
}

Status regex_compile(Arena *arena, Error *error, Str pattern, uint32_t options, const Regex **out) {
    Regex regex = {.options = options};
    TRY(str_copy(arena, pattern, &regex.pattern));
    pcre2_general_context *memory = pcre2_general_context_create(take_memory, leave_memory, arena);
    pcre2_compile_context *context = memory ? pcre2_compile_context_create(memory) : NULL;
    if (!context) return STATUS_MEMORY;
    pcre2_set_newline(context, PCRE2_NEWLINE_LF);
    int code;
    size_t offset;
    regex.code =
        pcre2_compile((PCRE2_SPTR)regex.pattern.ptr, pattern.len, compile_flags(options), &code, &offset, context);
    if (!regex.code)
        return code == PCRE2_ERROR_HEAP_FAILED ? STATUS_MEMORY : fail_with_code(arena, error, pattern, code);
    pcre2_pattern_info(regex.code, PCRE2_INFO_CAPTURECOUNT, &regex.group_count);
    uint32_t flags;
    pcre2_pattern_info(regex.code, PCRE2_INFO_ALLOPTIONS, &flags);
    regex.is_anchored = flags & PCRE2_ANCHORED;
    if (options & REGEX_LASTING) {
        TRY(arena_defer(arena, free_code, regex.code));
        size_t bytes = 0;
        if (pcre2_jit_compile(regex.code, PCRE2_JIT_COMPLETE) == 0)
            pcre2_pattern_info(regex.code, PCRE2_INFO_JITSIZE, &bytes);
        regex.has_machine_code = bytes > 0;
    }
    return ARENA_COPY(arena, &regex, 1, out);
}

uint32_t regex_group_count(const Regex *regex) { return regex->group_count; }

Status matcher_new(Arena *arena, Error *error, const Regex *regex, Matcher **out) {
    pcre2_general_context *memory = pcre2_general_context_create(take_memory, leave_memory, arena);
    if (!memory) return STATUS_MEMORY;
    Matcher matcher = {regex, arena, error, .data = pcre2_match_data_create(regex->group_count + 1, memory),
                       .context = pcre2_match_context_create(memory)};
    if (!matcher.data || !matcher.context) return STATUS_MEMORY;
    matcher.offsets = pcre2_get_ovector_pointer(matcher.data);
    pcre2_set_match_limit(matcher.context, STEP_LIMIT);
    return ARENA_COPY(arena, &matcher, 1, out);
}

void matcher_begin(Matcher *matcher) {
    matcher->last_second = 0;
    matcher->deadline = 0;
}

/* Machine code has a small stack; the interpreter takes what it needs from the arena. */
static int backtrack(const Matcher *m, size_t len, size_t from) {
    const pcre2_code *code = m->regex->code;
    PCRE2_SPTR text = (PCRE2_SPTR)m->text;
    int result = PCRE2_ERROR_JIT_STACKLIMIT;
    if (m->regex->has_machine_code) result = pcre2_jit_match(code, text, len, from, 0, m->data, m->context);
    if (LIKELY(result != PCRE2_ERROR_JIT_STACKLIMIT)) return result;
    return pcre2_match(code, text, len, from, PCRE2_NO_JIT | PCRE2_NO_UTF_CHECK, m->data, m->context);
}

static double thread_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* The thread's clock takes a system call, so it is read only when the wall clock has reached another second. */
static bool is_overdue(Matcher *m, size_t len) {
    time_t second = time(NULL);
    if (second == m->last_second) return false;
    bool is_first = !m->last_second;
    m->last_second = second;
    if (is_first) return false;
    if (m->deadline == 0) m->deadline = thread_seconds() + SECONDS_PER_VALUE + (double)len / BYTES_PER_SECOND;
    return thread_seconds() > m->deadline;
}

static int backtrack_in_stretches(Matcher *m, Str text, size_t from) {
    pcre2_set_match_limit(m->context, (uint32_t)MIN(STEP_LIMIT + text.len * STEPS_PER_BYTE, UINT32_MAX));
    int result = PCRE2_ERROR_NOMATCH;
    for (size_t end; result == PCRE2_ERROR_NOMATCH && from <= text.len; from = end) {
        for (end = from + STRETCH_BYTES; end < text.len && byte_continues_character(m->text[end]);) end++;
        pcre2_set_offset_limit(m->context, end <= text.len ? end - 1 : PCRE2_UNSET);
        result = is_overdue(m, text.len) ? PCRE2_ERROR_MATCHLIMIT : backtrack(m, text.len, from);
        if (m->regex->is_anchored) break;
    }
    pcre2_set_offset_limit(m->context, PCRE2_UNSET);
    pcre2_set_match_limit(m->context, STEP_LIMIT);
    return result;
}

/* Whether the automaton settles the search. It knows no groups and prefers no alternative, so a match that it finds
 * serves only a test. */
static bool settle_by_automaton(const Matcher *m, Str text, size_t from, bool *found) {
    if (text.len > AUTOMATON_MAX_BYTES) return false;
    int result = pcre2_dfa_match(m->regex->code, (PCRE2_SPTR)m->text, text.len, from, PCRE2_NO_UTF_CHECK, m->data,
                                 m->context, m->workspace, AUTOMATON_WORKSPACE);
    *found = result >= 0;
    return *found ? m->regex->options & REGEX_TESTS_ONLY : result == PCRE2_ERROR_NOMATCH;
}

Status matcher_find(Matcher *m, Str text, size_t from, bool *found) {
    m->text = text.ptr ? text.ptr : "";
    if (UNLIKELY(m->workspace) && settle_by_automaton(m, text, from, found)) return STATUS_OK;
    int result = text.len <= STRETCH_BYTES ? backtrack(m, text.len, from) : backtrack_in_stretches(m, text, from);
    *found = result >= 0;
    if (LIKELY(result >= PCRE2_ERROR_NOMATCH)) return STATUS_OK;
    if (result == PCRE2_ERROR_NOMEMORY) return STATUS_MEMORY;
    if (result != PCRE2_ERROR_MATCHLIMIT && result != PCRE2_ERROR_DEPTHLIMIT && result != PCRE2_ERROR_HEAPLIMIT)
        return fail_with_code(m->arena, m->error, m->regex->pattern, result);
    if (!m->workspace) {
        TRY(ARENA_ARRAY(m->arena, AUTOMATON_WORKSPACE, &m->workspace));
        if (settle_by_automaton(m, text, from, found)) return STATUS_OK;
    }
    error_hint(m->error, "Avoid repeats inside repeats, such as (a+)+, and anchor the pattern where you can.");
    return fail(m->arena, m->error, STATUS_LIMIT, m->regex->pattern, "exceeds the limit on backtracking");
}

Str matcher_group(const Matcher *matcher, uint64_t group) {
    if (group > matcher->regex->group_count || matcher->offsets[2 * group] == PCRE2_UNSET) return (Str){0};
    const size_t *ends = &matcher->offsets[2 * group];
    return (Str){matcher->text + ends[0], ends[1] > ends[0] ? ends[1] - ends[0] : 0};
}
