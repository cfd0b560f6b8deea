/* exec/aggregate/grouping.h: one GROUP BY over unsorted input, in two phases.
 *
 * Each worker fills a private table, and empties it into partitions when it outgrows the cache (partial.c). Equal
 * keys share a partition number, so one task merges that partition from every worker, without locks (merge.c). While
 * the table is not reducing the rows, they go to the partitions as they are: a row is smaller than its states.
 * Partitions are pages without pointers, which go to disk when memory is short; all else is sized to the working bytes.
 *
 * Rows come in feeds, each with its own inputs and its own share of the calls. Feed 0 is the operator's input. The
 * others are the outputs of DISTINCT tables, whose inputs are the values and then the words of their masks, and the
 * elements that calls take from arrays. */
#pragma once

#include "exec/aggregate/key_codec.h"
#include "exec/aggregate/partitions.h"
#include "exec/operator.h"

#define NO_FILTER UINT32_MAX

typedef LIST_OF(uint32_t) IndexList;

typedef struct GroupingCall {
    AggregateKernel kernel;
    Span span;
    uint32_t feed;
    const uint32_t *args; /* among the feed's inputs */
    uint32_t arg_count;
    uint32_t filter; /* likewise, or NO_FILTER */
    uint32_t bit;    /* in a DISTINCT table's feed, of its condition; or NO_BIT */
    size_t state_offset;
    size_t record_offset; /* of a state that has no codec, in a record of states */
} GroupingCall;

typedef struct Feed {
    IndexList calls;
    uint32_t value_count, word_count; /* of a DISTINCT table; the calls of other feeds are plain */
} Feed;

/* An input of feed 0, and its place in the record of a row that is passed through. */
typedef struct RowField {
    const Type *type;
    bool is_in_tail;   /* row-encoded, since its size varies; else at `offset` */
    bool has_validity; /* a byte, after the value */
    size_t offset;
    size_t bytes; /* there: fewer than the type's for a word of few bits */
} RowField;

/* What one worker leaves for the merge. */
typedef struct Share {
    Arena *arena;
    Partitions *states, *rows; /* NULL until it is opened */
    uint64_t compaction_bytes; /* when so many have been added, it is time to try */
    uint32_t sample_count;
    uint64_t group_count, table_bytes; /* that all its records would merge into, by the last sample; 0 before one */
} Share;

typedef struct Grouping Grouping;
struct Grouping {
    const KeyColumn *keys;
    uint32_t key_count;
    LIST_OF(GroupingCall) calls;
    Feed *feeds;                          /* made by whoever describes it */
    size_t state_bytes, flat_state_bytes; /* of all calls, and of those without a codec */
    LIST_OF(RowField) row_fields;
    size_t row_bytes;
    bool rows_have_tails;
    bool keeps_rows;  /* some state only appends, so that merging early saves little */
    bool keeps_order; /* one worker's rows must reach a group's states in the order in which they came */

    const Plan *trimmed; /* the partial step, if it keeps only its best groups */
    /* Of one run: */
    KeyCodec *codec;
    Fanout fanout;
    size_t table_max_bytes, merge_max_bytes; /* on one worker: for its first-phase tables together, and for a merge */
    uint32_t batch_rows;
    Share *shares; /* by slot */
    uint32_t share_count;
    /* If keys may be interned: the same with text in its keys, to which all records move once an interner is full. */
    Grouping *fallback;
};

typedef struct AggregateScale {
    uint32_t batch_rows;
    uint32_t slot_count;
    uint64_t row_estimate;
    /* Set by the operator: */
    Spill *spill;
    size_t working_bytes; /* for one grouping's first phase, on one worker */
} AggregateScale;

/* A grouping is first described, starting from one that has only its keys, and then copied for each run. */
MUST_USE Status grouping_new(Arena *arena, const Grouping *described, AggregateScale scale, Grouping **out);

/* Describe feed 0's next input. `no_nulls` is only a hope. */
MUST_USE Status grouping_add_input(Arena *arena, Grouping *grouping, const Type *type, bool no_nulls);

/* Likewise a word of a mask, in which only so many low bits can be set. */
MUST_USE Status grouping_add_word_input(Arena *arena, Grouping *grouping, uint32_t bit_count);

/* The output has the keys, then the calls in the order that they were added. */
MUST_USE Status grouping_add_call(Arena *arena, Grouping *grouping, GroupingCall call);

/* (row, group) pairs on their way into a table's states. */
typedef struct GroupedRows {
    uint32_t feed;
    const Vector *inputs;
    const uint32_t *rows;         /* of the inputs, one for each pair; NULL if pair i has row i */
    const uint8_t *const *states; /* in place of inputs: the plain calls' states for finer groups */
    bool are_records;      /* those are another task's records of all calls' states instead, and the array is used up */
    const uint8_t *wanted; /* if set, the mask of the pairs that count */
    uint32_t count;
    const uint32_t *groups; /* NULL if all are in `only_group` */
    uint32_t only_group;
} GroupedRows;

/* Where states are updated: `arena` is for what they point to. */
typedef struct Workspace {
    GroupTable table;
    Arena *arena;
    Arena *scratch;
    Error *error;
} Workspace;

/* What its groups take. */
static inline size_t workspace_bytes(const Workspace *workspace) {
    return group_table_used_bytes(&workspace->table) + arena_used_bytes(workspace->arena);
}

/* One call's part in updating, combining and finishing. `states` are whole, from group 0; the table is not used. */
MUST_USE Status grouping_call_update(const GroupingCall *call, const Workspace *workspace, const GroupedRows *rows,
                                     States states);
MUST_USE Status grouping_call_combine(const GroupingCall *call, const Workspace *workspace,
                                      const uint8_t *const *sources, size_t source_offset, const uint32_t *groups,
                                      uint32_t count, States states);
MUST_USE Status grouping_call_finish(const GroupingCall *call, const Workspace *workspace, States states,
                                     uint32_t count, Vector *out);

/* Whether all rows have one key. May answer false for keys that are equal but stored differently. */
bool keys_are_alike(const Vector *keys, uint32_t key_count, uint32_t row_count);

MUST_USE Status grouping_update(const Grouping *grouping, const Workspace *workspace, const GroupedRows *rows);

/* The keys, and if wanted the results, of out->row_count groups from `first` on. Leaves room for two more columns. */
MUST_USE Status grouping_finish(const Grouping *grouping, const Workspace *workspace, uint32_t first, bool with_results,
                                Batch *out);
