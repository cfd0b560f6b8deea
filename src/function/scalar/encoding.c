/* function/scalar/encoding.c: bytes as hexadecimal, Base64 (RFC 4648), URL escapes and UTF-8. */
#include "function/scalar/families.h"
#include "types/bytes_text.h"

static const char base64_digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static Status hex_row(const Row *row) {
    Str bytes = row_text(row, 0);
    char *out;
    TRY(row_reserve(row, 2 * bytes.len, &out));
    return row_give_written(row, hex_format(bytes, UPPER_CASE, out));
}

/* The option is the bits in a digit. A negative number shows its two's complement. */
static Status radix_row(const Row *row) {
    UInt128 bits = (UInt128)row_integer(row, 0);
    if (row_type(row, 0)->id != TYPE_HUGEINT) bits = (uint64_t)bits;
    int width = row_option(row), shift = 128 - width;
    char *out;
    TRY(row_reserve(row, 128, &out));
    while (shift && !(bits >> shift)) shift -= width;
    for (; shift >= 0; shift -= width) *out++ = "0123456789ABCDEF"[(unsigned)(bits >> shift) & ((1u << width) - 1)];
    return row_give_written(row, out);
}

/* With an odd number of digits, the first stands alone. */
static Status unhex_row(const Row *row) {
    Str text = row_text(row, 0);
    char *out;
    TRY(row_reserve(row, (text.len + 1) / 2, &out));
    for (size_t at = 0; at < text.len;) {
        int high = (text.len - at) % 2 ? 0 : char_hex_value(text.ptr[at++]), low = char_hex_value(text.ptr[at++]);
        if (high < 0 || low < 0) return row_fail(row, "invalid hexadecimal digit");
        *out++ = (char)(high << 4 | low);
    }
    return row_give_written(row, out);
}

static Status base64_row(const Row *row) {
    Str bytes = row_text(row, 0);
    char *out;
    TRY(row_reserve(row, (bytes.len + 2) / 3 * 4, &out));
    for (size_t at = 0; at < bytes.len; at += 3) {
        size_t count = MIN(bytes.len - at, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++) group |= (uint32_t)(uint8_t)bytes.ptr[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++) *out++ = (char)(i <= count ? base64_digits[group >> (18 - 6 * i) & 63] : '=');
    }
    return row_give_written(row, out);
}

static Status from_base64_row(const Row *row) {
    Str text = row_text(row, 0);
    if (text.len % 4) return row_fail(row, "invalid Base64 length");
    for (int i = 0; i < 2 && text.len && text.ptr[text.len - 1] == '='; i++) text.len--;
    char *out;
    TRY(row_reserve(row, text.len, &out));
    uint32_t pending = 0, pending_bits = 0;
    for (size_t at = 0; at < text.len; at++) {
        const char *digit = memchr(base64_digits, text.ptr[at], sizeof base64_digits - 1);
        if (!digit) return row_fail(row, "invalid Base64 digit");
        pending = pending << 6 | (uint32_t)(digit - base64_digits);
        pending_bits += 6;
        if (pending_bits < 8) continue;
        pending_bits -= 8;
        *out++ = (char)(pending >> pending_bits);
    }
    return row_give_written(row, out);
}

static Status encode_row(const Row *row) { return row_give_text(row, row_text(row, 0)); }

static Status decode_row(const Row *row) {
    return str_is_utf8(row_text(row, 0)) ? encode_row(row) : row_fail(row, "invalid UTF-8");
}

static Status url_encode_row(const Row *row) {
    Str text = row_text(row, 0);
    char *out;
    TRY(row_reserve(row, 3 * text.len, &out));
    for (size_t at = 0; at < text.len; at++) {
        char c = text.ptr[at];
        bool unreserved = char_is_letter(c) || char_is_digit(c) || (c && strchr("-._~", c));
        *out++ = (char)(unreserved ? c : '%');
        if (!unreserved) out = hex_format((Str){&c, 1}, UPPER_CASE, out);
    }
    return row_give_written(row, out);
}

static Status url_decode_row(const Row *row) {
    Str text = row_text(row, 0);
    char *start;
    TRY(row_reserve(row, text.len, &start));
    char *out = start;
    for (size_t at = 0; at < text.len; at++) {
        int high = text.ptr[at] == '%' && at + 2 < text.len ? char_hex_value(text.ptr[at + 1]) : -1;
        int low = high < 0 ? -1 : char_hex_value(text.ptr[at + 2]);
        *out++ = (char)(low < 0 ? text.ptr[at] : high << 4 | low);
        if (low >= 0) at += 2;
    }
    return str_is_utf8((Str){start, (size_t)(out - start)}) ? row_give_written(row, out)
                                                            : row_fail(row, "invalid UTF-8");
}

#define RADIX(digit_bits)                                                                                              \
    {                                                                                                                  \
        {EACH}, TYPE_VARCHAR, .each = TYPE_SPAN(TYPE_BIGINT, TYPE_HUGEINT) | TYPE_BIT(TYPE_UBIGINT), .row = radix_row, \
                              .option = (digit_bits), .flags = SAFE                                                    \
    }

static const ScalarFunction functions[] = {
    {"hex", "to_hex", "hex(integer or text or blob)", "In hexadecimal.",
     OVERLOADS({{EACH}, TYPE_VARCHAR, .each = STRING_TYPES, .row = hex_row, .flags = SAFE}, RADIX(4))},
    {"unhex", "from_hex", "unhex(text)", "The bytes that hexadecimal digits spell.",
     OVERLOADS({{TYPE_VARCHAR}, TYPE_BLOB, .row = unhex_row})},
    {"bin", "to_binary", "bin(integer)", "In binary.", OVERLOADS(RADIX(1))},
    {"base64", "to_base64", "base64(blob or text)", "In Base64.",
     OVERLOADS({{EACH}, TYPE_VARCHAR, .each = STRING_TYPES, .row = base64_row, .flags = SAFE})},
    {"from_base64", "unbase64", "from_base64(text)", "The bytes that Base64 spells.",
     OVERLOADS({{TYPE_VARCHAR}, TYPE_BLOB, .row = from_base64_row})},
    {"encode", "to_utf8", "encode(text)", "The text's bytes, in UTF-8.",
     OVERLOADS({{TYPE_VARCHAR}, TYPE_BLOB, .row = encode_row, .flags = SAFE_AND_ORDERED})},
    {"decode", "from_utf8", "decode(blob)", "The text that the bytes spell, which must be UTF-8.",
     OVERLOADS({{TYPE_BLOB}, TYPE_VARCHAR, .row = decode_row})},
    {"url_encode", "encode_url", "url_encode(text)", "With `%HH` for each byte that is special in a URL.",
     OVERLOADS({{TYPE_VARCHAR}, TYPE_VARCHAR, .row = url_encode_row, .flags = SAFE})},
    {"url_decode", "decode_url", "url_decode(text)", "With each `%HH` as the byte that it spells.",
     OVERLOADS({{TYPE_VARCHAR}, TYPE_VARCHAR, .row = url_decode_row})},
};

const ScalarFamily encoding_functions = {"Encodings", functions, COUNT_OF(functions)};
