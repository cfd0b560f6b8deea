/* format/json/shape.h: the types that a table's documents are read as, with what the types alone do not say. */
#pragma once

#include "format/json/json.h"

typedef struct Shape Shape;
struct Shape {
    const Type *type;
    Str key;               /* of a column or a field, as the documents spell it */
    bool is_unseen;        /* only nulls have been seen here, so any other value is a misfit */
    const Shape *children; /* one for each of the type's fields */
};

typedef struct JsonTable {
    Shape row;
    bool is_guessed;
    bool has_records;    /* if not, a document is the value of the row's only field */
    bool awaits_records; /* it has none, but an object with a key would change that */
} JsonTable;
