/* optimize/choose_join_sides.c: build the smaller side.
 *     HashJoin left          HashJoin right
 *       small          =>      large
 *       large                  small
 * Marks, single and ASOF joins have no mirror image, and the lookup and dynamic_broadcast hints name the side. A nested
 * loop tries the same pairs either way, so one that is not inner is turned only when its right side is large to hold.
 */
#include "optimize/estimate.h"
#include "optimize/rule.h"

#define LOOP_KEPT_ROWS 1e6

static bool find_mirror(JoinKind kind, JoinKind *out) {
    static const JoinKind pairs[][2] = {{JOIN_INNER, JOIN_INNER},
                                        {JOIN_FULL, JOIN_FULL},
                                        {JOIN_LEFT, JOIN_RIGHT},
                                        {JOIN_SEMI, JOIN_RIGHT_SEMI},
                                        {JOIN_ANTI, JOIN_RIGHT_ANTI}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        *out = pairs[i][kind == pairs[i][0]];
        if (kind == pairs[i][0] || kind == pairs[i][1]) return true;
    }
    return false;
}

static Status choose_join_sides(Planner *planner, Plan **place) {
    Plan *node = *place;
    Join *join = &node->join;
    JoinKind mirror;
    if (node->kind != PLAN_JOIN || join->nearest || !find_mirror(join->kind, &mirror)) return STATUS_OK;
    if (join->hint == JOIN_HINT_LOOKUP || join->hint == JOIN_HINT_DYNAMIC_BROADCAST) return STATUS_OK;
    double left, right;
    TRY(estimate_rows(planner->arena, node->inputs[0], &left));
    TRY(estimate_rows(planner->arena, node->inputs[1], &right));
    /* Within a batch there is nothing to gain, and the rows may as well come in the order written. */
    if (right <= left || right <= planner->settings->batch_size / 32.0) return STATUS_OK;
    if (!join->keys.count && join->kind != JOIN_INNER && right < LOOP_KEPT_ROWS) return STATUS_OK;
    Plan *first = node->inputs[0];
    node->inputs[0] = node->inputs[1];
    node->inputs[1] = first;
    join->kind = mirror;
    for (uint32_t i = 0; i < join->keys.count; i++) {
        JoinKey *key = &join->keys.items[i];
        *key = (JoinKey){key->right, key->left, key->nulls_match};
    }
    return STATUS_OK;
}

const Rule rule_choose_join_sides = {.name = "choose_join_sides", .order = RULE_BOTTOM_UP, .apply = choose_join_sides};
