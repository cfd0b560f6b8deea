#include "types/bytes_text.h"

#define UUID_TOP_BIT ((UInt128)1 << 127)

Int128 uuid_from_bytes(const void *bytes) {
    UInt128 high = __builtin_bswap64(load_u64(bytes)), low = __builtin_bswap64(load_u64((const char *)bytes + 8));
    return (Int128)((high << 64 | low) ^ UUID_TOP_BIT);
}

void uuid_to_bytes(Int128 uuid, void *bytes) {
    UInt128 bits = (UInt128)uuid ^ UUID_TOP_BIT;
    store_u64(bytes, __builtin_bswap64((uint64_t)(bits >> 64)));
    store_u64((char *)bytes + 8, __builtin_bswap64((uint64_t)bits));
}

char *hex_format(Str bytes, LetterCase letters, char *out) {
    const char *digits = letters == UPPER_CASE ? "0123456789ABCDEF" : "0123456789abcdef";
    for (size_t i = 0; i < bytes.len; i++) {
        *out++ = digits[(uint8_t)bytes.ptr[i] >> 4];
        *out++ = digits[bytes.ptr[i] & 15];
    }
    return out;
}

char *uuid_format(Int128 uuid, char *out) {
    static const uint8_t group_bytes[] = {4, 2, 2, 2, 6};
    char bytes[UUID_BYTES];
    uuid_to_bytes(uuid, bytes);
    for (size_t i = 0, at = 0; i < COUNT_OF(group_bytes); at += group_bytes[i++]) {
        if (i) *out++ = '-';
        out = hex_format((Str){bytes + at, group_bytes[i]}, LOWER_CASE, out);
    }
    return out;
}

bool uuid_parse(Str text, Int128 *out) {
    if (text.len >= 2 && text.ptr[0] == '{' && text.ptr[text.len - 1] == '}') text = (Str){text.ptr + 1, text.len - 2};
    UInt128 bits = 0;
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] == '-') continue;
        int digit = char_hex_value(text.ptr[i]);
        if (digit < 0) return false;
        bits = bits << 4 | (unsigned)digit;
        count++;
    }
    *out = (Int128)(bits ^ UUID_TOP_BIT);
    return count == (size_t)UUID_BYTES * 2;
}

void blob_write(Str bytes, Text *text) {
    for (size_t i = 0; i < bytes.len; i++) {
        char c = bytes.ptr[i], escape[4] = {'\\', 'x'};
        if (c >= ' ' && c <= '~' && c != '\\' && c != '\'' && c != '"') {
            text_add_char(text, c);
            continue;
        }
        hex_format((Str){&c, 1}, UPPER_CASE, escape + 2);
        text_add(text, (Str){escape, sizeof escape});
    }
}

bool blob_parse(Str text, char *bytes, Str *out) {
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++) {
        int byte = (uint8_t)text.ptr[i];
        if (byte >= 0x80) return false;
        if (byte == '\\') {
            if (text.len - i < 4 || text.ptr[i + 1] != 'x') return false;
            int high = char_hex_value(text.ptr[i + 2]), low = char_hex_value(text.ptr[i + 3]);
            if (high < 0 || low < 0) return false;
            byte = high << 4 | low;
            i += 3;
        }
        bytes[count++] = (char)byte;
    }
    *out = (Str){bytes, count};
    return true;
}
