/* exec/exchange/hash.h: an exchange that holds all its rows, and gives each partition of the keys as a morsel. */
#pragma once

#include "exec/operator.h"

/* The producer starts when the sink's pipeline has ended. It counts its rows in the node's profile. */
MUST_USE Status hash_exchange_new(const ExecContext *context, Plan *node, Sink **sink, Producer **producer);
