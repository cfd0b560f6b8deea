#include "types/access_path.h"

Status access_path_enter(Arena *arena, const Type *type, uint32_t index, AccessPath *parent, AccessPath **out) {
    *out = NULL;
    parent->used = true;
    if (parent->whole) return STATUS_OK;
    if (!parent->children) TRY(ARENA_ZEROS(arena, type->field_count, &parent->children));
    *out = &parent->children[index];
    return STATUS_OK;
}

static bool steps_are_equal(VariantStep a, VariantStep b) {
    return a.is_index == b.is_index && (a.is_index ? a.index == b.index : str_equal(a.key, b.key));
}

Status access_path_enter_step(Arena *arena, VariantStep step, AccessPath *parent, AccessPath **out) {
    *out = NULL;
    parent->used = true;
    if (parent->whole) return STATUS_OK;
    VariantBranch **link = &parent->branches;
    while (*link && !steps_are_equal((*link)->step, step)) link = &(*link)->next;
    if (!*link) TRY(ARENA_COPY(arena, &(VariantBranch){.step = step}, 1, link));
    *out = &(*link)->path;
    return STATUS_OK;
}

Status access_path_merge(Arena *arena, const Type *type, const AccessPath *from, AccessPath *into) {
    if (!into) return STATUS_OK;
    into->used |= from->used;
    into->whole |= from->whole || (from->used && !type_is_nested(type) && !from->branches);
    if (into->whole) return STATUS_OK;
    AccessPath *part;
    for (uint32_t i = 0; from->children && i < type->field_count; i++) {
        if (!from->children[i].used) continue;
        TRY(access_path_enter(arena, type, i, into, &part));
        TRY(access_path_merge(arena, type->fields[i].type, &from->children[i], part));
    }
    for (const VariantBranch *branch = from->branches; branch; branch = branch->next) {
        TRY(access_path_enter_step(arena, branch->step, into, &part));
        TRY(access_path_merge(arena, type_of(TYPE_VARIANT), &branch->path, part));
    }
    return STATUS_OK;
}
