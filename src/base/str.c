#include "base/str.h"

#define SUGGESTION_MAX_BYTES 64

bool str_equal_nocase(Str a, Str b) {
    if (a.len != b.len) return false;
    for (size_t i = 0; i < a.len; i++)
        if (ascii_lower(a.ptr[i]) != ascii_lower(b.ptr[i])) return false;
    return true;
}

Status str_copy(Arena *arena, Str text, Str *out) {
    char *bytes;
    TRY(ARENA_BYTES(arena, text.len + 1, &bytes));
    bytes_copy(bytes, text.ptr, text.len);
    bytes[text.len] = '\0';
    *out = (Str){bytes, text.len};
    return STATUS_OK;
}

/* Insertions, deletions, replacements and swaps of neighbours each count one. */
static size_t edit_distance(Str a, Str b) {
    uint8_t cost[SUGGESTION_MAX_BYTES + 1][SUGGESTION_MAX_BYTES + 1];
    for (size_t i = 0; i <= a.len; i++) {
        for (size_t j = 0; j <= b.len; j++) {
            if (!i || !j) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }
            char x = ascii_lower(a.ptr[i - 1]), y = ascii_lower(b.ptr[j - 1]);
            int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + (x != y));
            if (i > 1 && j > 1 && x == ascii_lower(b.ptr[j - 2]) && y == ascii_lower(a.ptr[i - 2]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a.len][b.len];
}

void suggestion_offer(Suggestion *suggestion, Str candidate) {
    Str wanted = suggestion->wanted;
    if (wanted.len > SUGGESTION_MAX_BYTES || candidate.len > SUGGESTION_MAX_BYTES) return;
    size_t distance = edit_distance(wanted, candidate);
    if (distance > (wanted.len + 2) / 3 || distance >= MAX(wanted.len, candidate.len)) return;
    if (suggestion->best.len && distance >= suggestion->distance) return;
    suggestion->best = candidate;
    suggestion->distance = distance;
}

void suggestion_hint(const Suggestion *suggestion, Error *error) {
    if (suggestion->best.len) error_hint(error, "Did you mean \"%.*s\"?", STR_ARG(suggestion->best));
}
