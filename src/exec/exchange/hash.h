/* exec/exchange/hash.h: an exchange that holds all its rows, and gives each partition of the keys as a morsel. */
#pragma once

#include "exec/operator.h"

/* For partitions that fit in cache, and enough of them for the threads. */
uint32_t hash_exchange_bits(const ExecContext *context, const Plan *node);

/* The producer starts when the sink's pipeline has ended. It counts its rows in the node's profile. */
MUST_USE Status hash_exchange_new(const ExecContext *context, Plan *node, uint32_t partition_bits, Sink **sink,
                                  Producer **producer);
