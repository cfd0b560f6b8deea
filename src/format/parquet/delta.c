#include "format/parquet/delta.h"

#include "format/parquet/hybrid.h"
#include "format/parquet/thrift.h"

#define ONE_LOAD_MAX_WIDTH 56

bool delta_start(Delta *delta, const uint8_t *at, const uint8_t *end) {
    uint64_t block_size, miniblock_count, value_count, first;
    if (!varint_read(&at, end, &block_size) || !varint_read(&at, end, &miniblock_count) ||
        !varint_read(&at, end, &value_count) || !varint_read(&at, end, &first))
        return false;
    if (!block_size || block_size > INT32_MAX || !miniblock_count || miniblock_count > block_size ||
        block_size % (miniblock_count * 8) != 0)
        return false;
    uint32_t miniblock_size = (uint32_t)(block_size / miniblock_count);
    *delta = (Delta){.at = at,
                     .end = end,
                     .miniblock_size = miniblock_size,
                     .miniblocks_per_block = (uint32_t)miniblock_count,
                     .left = value_count,
                     .last = (uint64_t)zigzag_decode(first),
                     .first_is_due = value_count > 0,
                     .index = miniblock_size};
    return true;
}

static bool next_miniblock(Delta *delta) {
    if (!delta->widths_left) {
        uint64_t min_delta;
        if (!varint_read(&delta->at, delta->end, &min_delta)) return false;
        if (delta->miniblocks_per_block > delta->end - delta->at) return false;
        delta->min_delta = (uint64_t)zigzag_decode(min_delta);
        delta->widths = delta->at;
        delta->widths_left = delta->miniblocks_per_block;
        delta->at += delta->miniblocks_per_block;
    }
    delta->width = *delta->widths++;
    delta->widths_left--;
    /* The last miniblock should be padded to its full size, but need only hold its values. */
    uint64_t room = (uint64_t)(delta->end - delta->at), full_bytes = (uint64_t)delta->miniblock_size / 8 * delta->width;
    if (delta->width > 64 || (MIN(delta->left, delta->miniblock_size) * delta->width + 7) / 8 > room) return false;
    delta->packed = delta->at;
    delta->at += MIN(full_bytes, room);
    delta->index = 0;
    return true;
}

ALWAYS_INLINE void sum_loop(Delta *delta, size_t value_bytes, size_t count, uint8_t *out) {
    const uint8_t *packed = delta->packed;
    uint64_t value = delta->last, min_delta = delta->min_delta, width = delta->width, index = delta->index;
    if (width <= ONE_LOAD_MAX_WIDTH) {
        uint64_t mask = (UINT64_C(1) << width) - 1, bit = index * width;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++, bit += width) {
            value += min_delta + (load_u64(packed + bit / 8) >> bit % 8 & mask);
            memcpy(out + i * value_bytes, &value, value_bytes);
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            value += min_delta + unpack_one(packed, (uint32_t)width, index + i);
            memcpy(out + i * value_bytes, &value, value_bytes);
        }
    }
    delta->last = value;
}

bool delta_read(Delta *delta, size_t value_bytes, uint32_t count, void *out) {
    if (count > delta->left) return false;
    for (uint8_t *next = out; count;) {
        uint32_t taken = 1;
        if (delta->first_is_due) {
            memcpy(next, &delta->last, value_bytes);
            delta->first_is_due = false;
        } else {
            if (delta->index == delta->miniblock_size && !next_miniblock(delta)) return false;
            taken = MIN(count, delta->miniblock_size - delta->index);
            if (value_bytes == 4)
                sum_loop(delta, 4, taken, next);
            else
                sum_loop(delta, 8, taken, next);
            delta->index += taken;
        }
        delta->left -= taken;
        count -= taken;
        next += taken * value_bytes;
    }
    return true;
}

bool delta_find_end(Delta delta, const uint8_t **out) {
    for (delta.left -= delta.first_is_due; delta.left; delta.left -= MIN(delta.left, delta.miniblock_size))
        if (!next_miniblock(&delta)) return false;
    *out = delta.at;
    return true;
}
