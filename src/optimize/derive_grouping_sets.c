/* optimize/derive_grouping_sets.c: feed each grouping set from the smallest one that has its keys.
 *     Aggregate; sets: (), (a), (a, b)      =>      Aggregate; sets: (a, b), (a) from 1, () from 2
 * A set stays with the input if no parent would reduce the rows. DISTINCT calls make that costly, since the tables of
 * all such sets are held at once, and so does a large number of them. Where several sets have no parent, a hidden one
 * with all their keys becomes it, if that is small. A set never feeds one that lacks some of its elements, as it has
 * counted a row once for each. Does not fire where the order of the rows matters, or a set may leave groups out. */
#include <math.h>

#include "optimize/estimate.h"
#include "optimize/rule.h"
#include "plan/key_elements.h"
#include "plan/trim.h"

#define MIN_REDUCTION 2
#define MIN_HIDDEN_REDUCTION 8
#define MAX_FED_FROM_INPUT 16 /* unless they have no parent at all */

static bool can_feed(const KeyElements *elements, const GroupingSet *parent, const GroupingSet *set) {
    return !(parent->absent & ~set->absent) &&
           key_elements_of_set(elements, parent) == key_elements_of_set(elements, set);
}

/* Leaves a place before the first. */
static Status order_finer_first(Arena *arena, GroupingSetList *sets) {
    GroupingSet *ordered;
    uint32_t count = 0;
    TRY(ARENA_ARRAY(arena, sets->count + 1, &ordered));
    for (int absent_count = 0; count < sets->count; absent_count++)
        for (uint32_t i = 0; i < sets->count; i++)
            if (__builtin_popcountll(sets->items[i].absent) == absent_count) ordered[++count] = sets->items[i];
    *sets = (GroupingSetList){ordered + 1, count, count};
    return STATUS_OK;
}

/* The most entries that one group has in a DISTINCT table; 0 if there is no such table. */
static Status count_distinct_values(Arena *arena, const Plan *node, double *out) {
    *out = 0;
    for (uint32_t i = 0; i < node->aggregate.call_count; i++) {
        const AggregateCall *call = &node->aggregate.calls[i];
        if (!aggregate_call_needs_table(call)) continue;
        Spread spread;
        TRY(estimate_spread(arena, node->inputs[0], call->args[0], &spread));
        *out = fmax(*out, spread.distinct);
    }
    return STATUS_OK;
}

/* Into the place before the first. */
static void add_hidden_set(const SetsGuess *guess, const KeyElements *elements, double distinct_values,
                           GroupingSetList *sets) {
    GroupingSet finest = {.absent = UINT64_MAX, .parent = FROM_INPUT, .is_hidden = true};
    for (uint32_t i = 0; i < sets->count; i++) finest.absent &= sets->items[i].absent;
    for (uint32_t i = 0; i < sets->count; i++)
        if (!can_feed(elements, &finest, &sets->items[i])) return;
    double entries = sets_guess_groups(guess, &finest) * fmax(distinct_values, 1);
    if (finest.absent == sets->items[0].absent || entries * MIN_HIDDEN_REDUCTION > guess->rows) return;
    *sets = (GroupingSetList){sets->items - 1, sets->count + 1, sets->count + 1};
    sets->items[0] = finest;
}

/* Among equals, the one with the fewest keys. */
static uint32_t smallest_parent(const KeyElements *elements, const GroupingSet *sets, const double *groups,
                                uint32_t index) {
    uint32_t best = FROM_INPUT;
    for (uint32_t i = 0; i < index; i++)
        if (can_feed(elements, &sets[i], &sets[index]) && (best == FROM_INPUT || groups[i] <= groups[best])) best = i;
    return best;
}

static Status derive_grouping_sets(Planner *planner, Plan **place) {
    Plan *node = *place;
    if (!plan_is_any_aggregate(node) || node->aggregate.sets.count < 2) return STATUS_OK;
    if (node->aggregate.step != AGGREGATE_DIRECT || node->aggregate.takes_rows || aggregate_group_limit(node))
        return STATUS_OK;
    GroupingSetList *sets = &node->aggregate.sets;
    SetsGuess guess;
    KeyElements elements;
    double distinct_values, *groups;
    TRY(estimate_sets(planner->arena, node, &guess));
    TRY(count_distinct_values(planner->arena, node, &distinct_values));
    TRY(order_finer_first(planner->arena, sets));
    TRY(key_elements_find(planner->arena, node, &elements));
    add_hidden_set(&guess, &elements, distinct_values, sets);
    TRY(ARENA_ARRAY(planner->arena, sets->count, &groups));
    for (uint32_t i = 0, fed_count = 0; i < sets->count; i++) {
        GroupingSet *set = &sets->items[i];
        uint32_t parent = smallest_parent(&elements, sets->items, groups, i);
        groups[i] = sets_guess_groups(&guess, set);
        if (parent != FROM_INPUT &&
            (groups[parent] * MIN_REDUCTION <= guess.rows || sets->items[parent].absent == set->absent ||
             distinct_values || fed_count >= MAX_FED_FROM_INPUT))
            set->parent = parent;
        else
            fed_count++;
    }
    return STATUS_OK;
}

const Rule rule_derive_grouping_sets = {
    .name = "derive_grouping_sets", .order = RULE_BOTTOM_UP, .apply = derive_grouping_sets};
