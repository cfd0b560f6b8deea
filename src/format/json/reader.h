/* format/json/reader.h: JSON values straight into vectors. There is a reader for each part of a shape.
 *
 * A reader's slots start as NULLs, so a key that an object lacks costs nothing. */
#pragma once

#include "format/json/keys.h"
#include "format/json/shape.h"
#include "format/json/traits.h"
#include "variant/json.h"

typedef enum ReaderKind {
    READER_SKIP, /* the query does not read it */
    READER_BIGINT,
    READER_DOUBLE,
    READER_VARCHAR,
    READER_SCALAR, /* any other */
    READER_VARIANT,
    READER_LIST,
    READER_MAP,
    READER_STRUCT,
} ReaderKind;

typedef struct Reader Reader;
struct Reader {
    ReaderKind kind;
    Traits allowed;
    void *data;
    uint8_t *valid;
    Reader *children;
    const Type *type;
    uint32_t capacity;
    uint32_t element_count; /* of a list or a map, in this batch */
    bool takes_new_keys, takes_missing_keys;
    bool takes_arrays; /* a struct, whose fields then go by position */
    Keys *keys;
    const Shape *shape;
    const AccessPath *path;
    const Reader *parent;
};

/* What the readers of one batch share. */
typedef struct Reading {
    JsonParser json;
    const JsonFormat *format;
    bool is_guessed;
    Arena *arena;
    const Reader *unfit; /* whose value it was, when the lexer's status is STATUS_MISFIT */
} Reading;

/* `path` is NULL for a part that is not read. */
MUST_USE Status json_reader_init(Arena *arena, const Shape *shape, const AccessPath *path, bool is_guessed,
                                 const Reader *parent, Reader *out);

/* Start a batch with so many slots, which live in the arena. */
MUST_USE Status json_reader_begin(Reader *reader, Arena *arena, uint32_t capacity);

/* By the lexer's conventions. A value that does not fit fails with STATUS_MISFIT, at its start or at the key at fault.
 */
const char *json_reader_read(Reading *reading, Reader *reader, const char *at, uint32_t slot, uint32_t depth);

/* Make the slot NULL again. */
void json_reader_clear(Reader *reader, uint32_t slot);

MUST_USE Status json_reader_finish(const Reader *reader, Arena *arena, uint32_t count, Vector *out);
