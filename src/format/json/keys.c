#include "format/json/keys.h"

#include "base/hash.h"

static void spell(Key *key) {
    Str name = key->name;
    if (name.len + 3 > KEY_SPELLING_BYTES) return;
    for (size_t i = 0; i < name.len; i++) {
        if ((uint8_t)name.ptr[i] < ' ' || name.ptr[i] == '"' || name.ptr[i] == '\\') return;
        key->spelling[i + 1] = name.ptr[i];
    }
    key->spelling[0] = key->spelling[name.len + 1] = '"';
    key->spelling[name.len + 2] = ':';
    key->spelling_len = (uint32_t)name.len + 3;
    key->spelling_bits = UINT32_MAX >> (KEY_SPELLING_BYTES - key->spelling_len);
}

Status json_keys_add(Arena *arena, Keys *keys, Str name) {
    Key key = {.successor = keys->list.count + 1, .name = name};
    spell(&key);
    TRY(hash_index_add(arena, &keys->index, hash_bytes(name.ptr, name.len), keys->list.count));
    return LIST_PUSH(arena, &keys->list, key);
}

uint32_t json_keys_find(const Keys *keys, Str name) {
    uint64_t hash = hash_bytes(name.ptr, name.len);
    for (uint32_t cursor = 0;;) {
        uint32_t index = hash_index_next(&keys->index, hash, &cursor);
        if (index == INDEX_NONE || str_equal(keys->list.items[index].name, name)) return index;
    }
}
