/* function/scalar/regex.c: PCRE2 backtracks, so some patterns take exponential or polynomial time, and its own limit
 * counts only the steps from one starting place. A search first runs with a limit so low that it is sure to be brief.
 * One that needs more runs again, watched: through a second compilation, which calls back at every step to look at the
 * time. When that meets its limit too, the matcher that does not backtrack can often still say whether there is a
 * match. */
#include "function/scalar/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <time.h>

#include "base/pacer.h"
#include "types/value_text.h"

#define STEP_LIMIT 1000000u
#define STEPS_PER_BYTE 16u
#define BRIEF_WORK (1u << 27) /* starting places, times steps from each, times bytes that a step may scan */
#define SHORT_BYTES 256u
#define SHORT_SEARCHES_PER_LOOK 16u
#define STEP_BYTES 32u
#define SECONDS_PER_VALUE 1
#define BYTES_PER_SECOND 4000000u
#define AUTOMATON_MAX_BYTES 4096u
#define AUTOMATON_WORKSPACE 4096u

typedef struct Program {
    pcre2_code *code;
    bool has_machine_code;
} Program;

struct Regex {
    Program plain, watched; /* unless it is lasting, a matcher that needs the second makes its own */
    Str pattern;
    uint32_t options, group_count;
};

struct Matcher {
    const Regex *regex;
    Arena *arena;
    Error *error;
    pcre2_match_data *data;
    pcre2_match_context *context;
    const size_t *offsets;
    const char *text;
    Program watched;
    Pacer pacer;
    size_t watched_at;
    bool is_backtracking;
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
    uint32_t flags = PCRE2_UTF | PCRE2_NO_UTF_CHECK;
    if (options & REGEX_IGNORES_CASE) flags |= PCRE2_CASELESS;
    if (options & REGEX_WHOLE_TEXT) flags |= PCRE2_ANCHORED | PCRE2_ENDANCHORED;
    if (options & REGEX_LITERAL) return flags | PCRE2_LITERAL;
    if (options & REGEX_DOT_TAKES_NEWLINE) flags |= PCRE2_DOTALL;
    return flags | PCRE2_DOLLAR_ENDONLY | PCRE2_ALT_CIRCUMFLEX | PCRE2_NEVER_BACKSLASH_C;
}

/* Without `out->code` if PCRE2 refuses the pattern, and then `*refusal` says why. */
static Status compile(Arena *arena, Str pattern, uint32_t options, uint32_t more_flags, Program *out, int *refusal) {
    pcre2_general_context *memory = pcre2_general_context_create(take_memory, leave_memory, arena);
    pcre2_compile_context *context = memory ? pcre2_compile_context_create(memory) : NULL;
    if (!context) return STATUS_MEMORY;
    pcre2_set_newline(context, PCRE2_NEWLINE_LF);
    size_t offset, bytes = 0;
    uint32_t flags = compile_flags(options) | more_flags;
    *out = (Program){.code = pcre2_compile((PCRE2_SPTR)pattern.ptr, pattern.len, flags, refusal, &offset, context)};
    if (!out->code) return *refusal == PCRE2_ERROR_HEAP_FAILED ? STATUS_MEMORY : STATUS_OK;
    if (!(options & REGEX_LASTING)) return STATUS_OK;
    TRY(arena_defer(arena, free_code, out->code));
    if (pcre2_jit_compile(out->code, PCRE2_JIT_COMPLETE) == 0)
        pcre2_pattern_info(out->code, PCRE2_INFO_JITSIZE, &bytes);
    out->has_machine_code = bytes > 0;
    return STATUS_OK;
}

/* A pattern of thousands of items has no room for the calls, and goes unwatched. */
static Status compile_watched(Arena *arena, const Regex *regex, Program *out) {
    TRY(compile(arena, regex->pattern, regex->options, PCRE2_AUTO_CALLOUT, out, &(int){0}));
    if (!out->code) *out = regex->plain;
    return STATUS_OK;
}

Status regex_compile(Arena *arena, Error *error, Str pattern, uint32_t options, const Regex **out) {
    Regex regex = {.options = options};
    int refusal;
    TRY(str_copy(arena, pattern, &regex.pattern));
    TRY(compile(arena, regex.pattern, options, 0, &regex.plain, &refusal));
    if (!regex.plain.code) return fail_with_code(arena, error, pattern, refusal);
    pcre2_pattern_info(regex.plain.code, PCRE2_INFO_CAPTURECOUNT, &regex.group_count);
    if (options & REGEX_LASTING) TRY(compile_watched(arena, &regex, &regex.watched));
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
    matcher.watched = regex->watched;
    matcher.pacer.budget = arena->budget;
    return ARENA_COPY(arena, &matcher, 1, out);
}

void matcher_begin(Matcher *matcher) {
    matcher->last_second = 0;
    matcher->deadline = 0;
}

/* Machine code has a small stack; the interpreter takes what it needs from the arena. */
static int backtrack(const Matcher *m, Program program, size_t len, size_t from) {
    const pcre2_code *code = program.code;
    PCRE2_SPTR text = (PCRE2_SPTR)m->text;
    int result = PCRE2_ERROR_JIT_STACKLIMIT;
    if (program.has_machine_code) result = pcre2_jit_match(code, text, len, from, 0, m->data, m->context);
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

/* A step may scan much of the text, so it weighs as much as it has moved. */
static int watch(pcre2_callout_block *step, void *context) {
    Matcher *m = context;
    size_t at = step->current_position, moved = MAX(at, m->watched_at) - MIN(at, m->watched_at);
    m->watched_at = at;
    if (pace(&m->pacer, STEP_BYTES + moved) != STATUS_OK) return PCRE2_ERROR_CALLOUT;
    return !m->pacer.bytes && m->is_backtracking && is_overdue(m, step->subject_length) ? PCRE2_ERROR_MATCHLIMIT : 0;
}

static int search_briefly(const Matcher *m, size_t len, size_t from) {
    uint64_t left = MAX(len - from, SHORT_BYTES);
    if (left > BRIEF_WORK / left) return PCRE2_ERROR_MATCHLIMIT;
    uint32_t limit =
        left == SHORT_BYTES ? BRIEF_WORK / SHORT_BYTES / SHORT_BYTES : (uint32_t)(BRIEF_WORK / left / left);
    pcre2_set_match_limit(m->context, limit);
    return backtrack(m, m->regex->plain, len, from);
}

static int search_watched(Matcher *m, size_t len, size_t from) {
    pcre2_set_match_limit(m->context, (uint32_t)MIN(STEP_LIMIT + len * STEPS_PER_BYTE, UINT32_MAX));
    pcre2_set_callout(m->context, watch, m);
    m->is_backtracking = true;
    m->watched_at = from;
    return backtrack(m, m->watched, len, from);
}

/* Whether the automaton settles the search. It knows no groups and prefers no alternative, so a match that it finds
 * serves only a test. */
static bool settle_by_automaton(Matcher *m, Str text, size_t from, bool *found) {
    if (text.len > AUTOMATON_MAX_BYTES) return false;
    m->is_backtracking = false;
    pcre2_set_match_limit(m->context, STEP_LIMIT);
    int result = pcre2_dfa_match(m->watched.code, (PCRE2_SPTR)m->text, text.len, from, PCRE2_NO_UTF_CHECK, m->data,
                                 m->context, m->workspace, AUTOMATON_WORKSPACE);
    *found = result >= 0;
    return *found ? m->regex->options & REGEX_TESTS_ONLY : result == PCRE2_ERROR_NOMATCH;
}

static bool is_limit(int result) {
    return result == PCRE2_ERROR_MATCHLIMIT || result == PCRE2_ERROR_DEPTHLIMIT || result == PCRE2_ERROR_HEAPLIMIT;
}

Status matcher_find(Matcher *m, Str text, size_t from, bool *found) {
    m->text = text.ptr ? text.ptr : "";
    TRY(pace(&m->pacer, text.len - from > SHORT_BYTES ? PACE_BYTES : PACE_BYTES / SHORT_SEARCHES_PER_LOOK));
    if (UNLIKELY(m->workspace) && settle_by_automaton(m, text, from, found)) return STATUS_OK;
    int result = search_briefly(m, text.len, from);
    if (is_limit(result)) {
        if (!m->watched.code) TRY(compile_watched(m->arena, m->regex, &m->watched));
        result = search_watched(m, text.len, from);
    }
    *found = result >= 0;
    if (LIKELY(result >= PCRE2_ERROR_NOMATCH)) return STATUS_OK;
    if (is_limit(result) && !m->workspace) {
        TRY(ARENA_ARRAY(m->arena, AUTOMATON_WORKSPACE, &m->workspace));
        if (settle_by_automaton(m, text, from, found)) return STATUS_OK;
    }
    TRY(budget_check_time(m->pacer.budget));
    if (result == PCRE2_ERROR_NOMEMORY) return STATUS_MEMORY;
    if (!is_limit(result)) return fail_with_code(m->arena, m->error, m->regex->pattern, result);
    error_hint(m->error, "Avoid repeats inside repeats, such as (a+)+, and anchor the pattern where you can.");
    return fail(m->arena, m->error, STATUS_LIMIT, m->regex->pattern, "exceeds the limit on backtracking");
}

Str matcher_group(const Matcher *matcher, uint64_t group) {
    if (group > matcher->regex->group_count || matcher->offsets[2 * group] == PCRE2_UNSET) return (Str){0};
    const size_t *ends = &matcher->offsets[2 * group];
    return (Str){matcher->text + ends[0], ends[1] > ends[0] ? ends[1] - ends[0] : 0};
}
