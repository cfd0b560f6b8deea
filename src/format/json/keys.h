/* format/json/keys.h: which of the known keys comes next in an object.
 *
 * Objects in one place mostly have their keys in one order. So each key remembers the one that last followed it, and
 * that one's text, quotes and colon included, is compared with the input before anything is scanned or hashed. */
#pragma once

#include "base/index.h"
#include "variant/json_lexer.h"

#define KEY_SPELLING_BYTES 32

typedef struct Key {
    char spelling[KEY_SPELLING_BYTES];
    uint32_t spelling_bits; /* one for each of its bytes */
    uint32_t spelling_len;  /* 0 if it is too long or needs escapes */
    uint32_t successor;
    uint64_t last_object; /* that had it */
    Str name;
} Key;

/* Zeroed, it is empty. */
typedef struct Keys {
    LIST_OF(Key) list;
    HashIndex index;
    uint32_t first;
    uint64_t object_count;
} Keys;

/* Borrows the name, which is new. */
MUST_USE Status json_keys_add(Arena *arena, Keys *keys, Str name);

/* Where one object has got to. */
typedef struct KeyCursor {
    uint32_t previous;       /* the last known key, or INDEX_NONE */
    uint32_t distinct_count; /* of known keys so far */
    uint32_t key;            /* the one in hand, or INDEX_NONE if it is not known */
    bool is_repeat;
} KeyCursor;

static inline KeyCursor json_keys_begin_object(Keys *keys) {
    keys->object_count++;
    return (KeyCursor){.previous = INDEX_NONE};
}

/* Note that the object has this key. */
ALWAYS_INLINE void json_keys_visit(Keys *keys, KeyCursor *cursor, uint32_t index) {
    Key *key = &keys->list.items[index];
    cursor->key = cursor->previous = index;
    cursor->is_repeat = key->last_object == keys->object_count;
    cursor->distinct_count += !cursor->is_repeat;
    key->last_object = keys->object_count;
}

/* INDEX_NONE if it is not known. */
uint32_t json_keys_find(const Keys *keys, Str name);

ALWAYS_INLINE bool key_is_at(const Key *key, const char *at) {
    const JsonBytes *wanted = (const JsonBytes *)key->spelling, *found = (const JsonBytes *)at;
    uint32_t same = json_bits((JsonBytes)(wanted[0] == found[0])) | json_bits((JsonBytes)(wanted[1] == found[1])) << 16;
    return !(key->spelling_bits & ~same) && key->spelling_len;
}

/* From a key to its value, by the lexer's conventions. `*name` is set if the key is not known. */
ALWAYS_INLINE const char *json_keys_read(Keys *keys, KeyCursor *cursor, JsonLexer *lexer, const char *at, Str *name) {
    uint32_t *likely = cursor->previous == INDEX_NONE ? &keys->first : &keys->list.items[cursor->previous].successor;
    uint32_t index = *likely;
    if (LIKELY(index < keys->list.count && key_is_at(&keys->list.items[index], at))) {
        at += keys->list.items[index].spelling_len;
    } else {
        JSON_TRY(at, json_key(lexer, at, name));
        cursor->key = index = json_keys_find(keys, *name);
        if (index == INDEX_NONE) return json_skip_spaces(lexer, at);
        *likely = index;
    }
    json_keys_visit(keys, cursor, index);
    return json_skip_spaces(lexer, at);
}
