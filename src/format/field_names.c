#include "format/field_names.h"

#include "base/index.h"

static Status numbered(Arena *arena, Str stem, const char *joint, uint32_t number, Str *out) {
    Text text = {.arena = arena};
    text_add(&text, stem);
    text_printf(&text, "%s%u", joint, number);
    return text_finish(&text, out);
}

Status fields_make_distinct(Arena *arena, Arena *scratch, Field *fields, uint32_t count) {
    NameIndex index = {0};
    uint32_t *repeats;
    TRY(ARENA_ZEROS(scratch, count, &repeats));
    for (uint32_t i = 0; i < count; i++) {
        if (!fields[i].name.len) TRY(numbered(arena, STR("C"), "", i, &fields[i].name));
        Str stem = fields[i].name;
        uint32_t first = name_index_find(&index, stem);
        while (name_index_find(&index, fields[i].name) != INDEX_NONE)
            TRY(numbered(arena, stem, "_", ++repeats[first], &fields[i].name));
        TRY(name_index_set(scratch, &index, fields[i].name, i));
    }
    return STATUS_OK;
}
