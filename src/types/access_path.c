#include "types/access_path.h"

Status access_path_merge_child(Arena *arena, const Type *type, uint32_t index, const AccessPath *from,
                               AccessPath *into) {
    into->used = true;
    if (into->whole || !from->used) return STATUS_OK;
    if (!into->children) TRY(ARENA_ZEROS(arena, type->field_count, &into->children));
    return access_path_merge(arena, type->fields[index].type, from, &into->children[index]);
}

static bool steps_are_equal(VariantStep a, VariantStep b) {
    return a.is_index == b.is_index && (a.is_index ? a.index == b.index : str_equal(a.key, b.key));
}

static Status merge_branch(Arena *arena, const VariantBranch *from, AccessPath *into) {
    VariantBranch **link = &into->branches;
    while (*link && !steps_are_equal((*link)->step, from->step)) link = &(*link)->next;
    if (!*link) TRY(ARENA_COPY(arena, &(VariantBranch){.step = from->step}, 1, link));
    return access_path_merge(arena, type_of(TYPE_VARIANT), &from->path, &(*link)->path);
}

Status access_path_merge(Arena *arena, const Type *type, const AccessPath *from, AccessPath *into) {
    into->used |= from->used;
    into->whole |= from->whole || (from->used && !type_is_nested(type) && !from->branches);
    if (into->whole) return STATUS_OK;
    for (uint32_t i = 0; from->children && i < type->field_count; i++)
        TRY(access_path_merge_child(arena, type, i, &from->children[i], into));
    for (const VariantBranch *branch = from->branches; branch; branch = branch->next)
        TRY(merge_branch(arena, branch, into));
    return STATUS_OK;
}
