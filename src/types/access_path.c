#include "types/access_path.h"

Status access_path_descend(Arena *arena, AccessPath *path, const Type *type, uint32_t index, AccessPath **out) {
    path->used = true;
    *out = path;
    if (path->whole) return STATUS_OK;
    if (!path->children) TRY(ARENA_ZEROS(arena, type->field_count, &path->children));
    *out = &path->children[index];
    (*out)->used = true;
    (*out)->whole |= !type_is_nested(type->fields[index].type);
    return STATUS_OK;
}

Status access_path_merge(Arena *arena, const Type *type, const AccessPath *from, AccessPath *into) {
    into->used |= from->used;
    into->whole |= from->whole || (from->used && !type_is_nested(type));
    for (uint32_t i = 0; !into->whole && i < type->field_count; i++) {
        const AccessPath *read = access_path_child(from, i);
        if (!read) continue;
        AccessPath *child;
        TRY(access_path_descend(arena, into, type, i, &child));
        TRY(access_path_merge(arena, type->fields[i].type, read, child));
    }
    return STATUS_OK;
}
