/* exec/join/choice.h: a producer that is one of two, by whether a join has turned out to be divided. */
#pragma once

#include "exec/join/inputs.h"

typedef enum ChoiceRole {
    CHOICE_LEFT,   /* it gives the left rows to be divided */
    CHOICE_MIDDLE, /* it gives rows that have yet to be put back in place */
    CHOICE_OUTPUT, /* it gives the join's rows, without tags, and then frees the join's memory */
} ChoiceRole;

/* It starts after the last right row. A producer that is NULL has no morsels. */
MUST_USE Status join_choice_new(Arena *arena, JoinInputs *inputs, ChoiceRole role, Producer *if_whole,
                                Producer *if_divided, Producer **out);
