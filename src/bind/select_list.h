/* bind/select_list.h: planning a list of named expressions. */
#pragma once

#include "bind/binder.h"

/* Project the items, which read only the plan's columns, under their names. */
MUST_USE Status select_list_project(Binder *b, const SelectList *list, Plan **plan);
