/* format/options.h: the named options of table functions and of COPY. */
#pragma once

#include "types/value.h"
#include "types/zone.h"

typedef struct TableArgument {
    Str name; /* of `name = value` or `name := value`, else empty */
    Value value;
    Span span;
} TableArgument;

typedef Status TypeParser(Arena *arena, Error *error, Str text, Span place, const Type **out);

typedef struct OptionContext {
    Arena *arena; /* lasts as long as what the options are for */
    Error *error;
    const Zone *zone;
    TypeParser *parse_type;
} OptionContext;

/* The options of one part of the work. */
typedef struct OptionSet {
    const char *const *names; /* for each option: its name, and then any aliases, separated by spaces */
    uint32_t count;
    /* Errors get the argument's position. */
    Status (*set)(const OptionContext *context, void *target, uint32_t option, const TableArgument *arg);
    void *target;
} OptionSet;

/* Give each argument to the first set that has it. One that none has, or that is given twice, is an error that names
 * `owner`. */
MUST_USE Status options_apply(const OptionContext *context, const char *owner, const OptionSet *sets,
                              uint32_t set_count, const TableArgument *args, uint32_t arg_count);

/* Each fails, naming the option, on a value of another kind. Texts are in the context's arena, followed by a NUL. */
MUST_USE Status option_flag(const OptionContext *context, const TableArgument *arg, bool *out);
MUST_USE Status option_integer(const OptionContext *context, const TableArgument *arg, int64_t min, int64_t max,
                               int64_t *out);
MUST_USE Status option_text(const OptionContext *context, const TableArgument *arg, Str *out);

typedef LIST_OF(Str) TextList;

/* One text, or a list of them. */
MUST_USE Status option_texts(const OptionContext *context, const TableArgument *arg, TextList *out);

/* The position of the text among `words`, which are separated by spaces. Case is ignored. */
MUST_USE Status option_word(const OptionContext *context, const TableArgument *arg, const char *words, uint32_t *out);

typedef LIST_OF(Field) FieldList;

/* {'name': 'TYPE', ...}; or ['TYPE', ...], whose fields have no names. */
MUST_USE Status option_types(const OptionContext *context, const TableArgument *arg, FieldList *out);
