/* format/csv/plain.h: reading values that are spelt as programs spell them, eight bytes at a time.
 *
 * Each text may be overread by 16 bytes. False means only that the general reader has to be asked. */
#pragma once

#include "types/calendar.h"
#include "types/number_text.h"

#define EVERY_BYTE(byte) (UINT64_MAX / 255 * (byte))

/* Digits become the bytes 0 to 9. */
ALWAYS_INLINE uint64_t load_digits(const char *at) { return load_u64(at) ^ EVERY_BYTE('0'); }

/* The top bit of each byte that is over 9, and perhaps of those after it. */
ALWAYS_INLINE uint64_t non_digits(uint64_t word) { return ((word + EVERY_BYTE(0x76)) | word) & EVERY_BYTE(0x80); }

ALWAYS_INLINE uint64_t digits_value(uint64_t word) {
    word = (word * 2561 >> 8) & UINT64_C(0x00FF00FF00FF00FF);
    word = (word * 6553601 >> 16) & UINT64_C(0x0000FFFF0000FFFF);
    return word * UINT64_C(42949672960001) >> 32;
}

/* From 1 to 19 digits. */
ALWAYS_INLINE bool plain_digits(const char *at, size_t len, uint64_t *out) {
    if (len - 1 >= 19) return false;
    size_t head = (len - 1) % 8 + 1;
    uint64_t word = load_digits(at) << (64 - 8 * head), wrong = non_digits(word), value = digits_value(word);
    for (size_t i = head; i < len; i += 8) {
        word = load_digits(at + i);
        wrong |= non_digits(word);
        value = value * 100000000 + digits_value(word);
    }
    *out = value;
    return !wrong;
}

ALWAYS_INLINE bool plain_integer(Str text, int64_t *out) {
    bool negative = text.len && *text.ptr == '-';
    const char *at = text.ptr + negative;
    size_t len = text.len - negative;
    uint64_t magnitude;
    if (!plain_digits(at, len, &magnitude) || magnitude > INT64_MAX || ((*at == '0') & (len > 1))) return false;
    *out = negative ? -(int64_t)magnitude : (int64_t)magnitude;
    return true;
}

ALWAYS_INLINE bool plain_truth(Str text, uint8_t *out) {
    uint64_t word = (load_u64(text.ptr) | EVERY_BYTE(0x20)) & ~(UINT64_MAX << 8 * (text.len & 7));
    *out = word == load_u64("true\0\0\0");
    return (text.len < 8) & (*out | (word == load_u64("false\0\0")));
}

typedef struct PlainNumber {
    uint64_t digits;
    uint32_t scale, whole_digits;
    bool negative;
} PlainNumber;

/* Up to 7 digits, and then perhaps `point` and more: at most 19 in all. */
ALWAYS_INLINE bool plain_number(Str text, char point, PlainNumber *out) {
    bool negative = text.len && *text.ptr == '-';
    const char *at = text.ptr + negative;
    size_t len = text.len - negative;
    uint64_t word = load_digits(at), stops = non_digits(word), fraction;
    size_t whole = stops ? (size_t)__builtin_ctzll(stops) / 8 : 8;
    whole = MIN(whole, len);
    if (whole - 1 >= 7 || ((*at == '0') & (whole > 1))) return false;
    *out = (PlainNumber){digits_value(word << (64 - 8 * whole)), 0, (uint32_t)whole, negative};
    if (whole == len) return true;
    out->scale = (uint32_t)(len - whole - 1);
    if (at[whole] != point || len > 20 || !plain_digits(at + whole + 1, out->scale, &fraction)) return false;
    out->digits = out->digits * (uint64_t)powers_of_ten[out->scale] + fraction;
    return true;
}

#define DOUBLE_SAFE_DIGITS 15 /* that a DOUBLE always keeps */
#define DOUBLE_MAX_DIGITS 17  /* that it takes to spell one */

ALWAYS_INLINE bool plain_double(Str text, char point, double *out) {
    PlainNumber number;
    if (!plain_number(text, point, &number) || number.digits >= (uint64_t)powers_of_ten[DOUBLE_MAX_DIGITS])
        return false;
    double magnitude = number.digits <= DOUBLE_EXACT_MAX
                           ? (double)(int64_t)number.digits / real_powers_of_ten[number.scale]
                           : real_from_digits(number.digits, -(int)number.scale, PHYSICAL_F64);
    *out = number.negative ? -magnitude : magnitude;
    return true;
}

ALWAYS_INLINE uint32_t byte_of(uint64_t word, uint32_t index) { return word >> 8 * index & 0xFF; }

/* Three pairs of digits with `joint` between them, as bytes 0, 3 and 6. */
ALWAYS_INLINE bool plain_pairs(const char *at, char joint, uint64_t *out) {
    const uint64_t joints = UINT64_C(0x0000010000010000);
    uint64_t word = load_digits(at) ^ joints * (uint8_t)(joint ^ '0');
    *out = word * 10 + (word >> 8);
    return !(non_digits(word) | (word & joints * 0xFF));
}

/* YYYY-MM-DD, in the first ten bytes. */
ALWAYS_INLINE bool plain_day(const char *at, int32_t *out) {
    uint64_t pairs;
    if (!plain_pairs(at + 2, '-', &pairs) || !char_is_digit(at[0]) || !char_is_digit(at[1])) return false;
    int32_t year = (at[0] - '0') * 1000 + (at[1] - '0') * 100 + (int32_t)byte_of(pairs, 0);
    uint32_t month = byte_of(pairs, 3), day = byte_of(pairs, 6);
    static const uint8_t lengths[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (month - 1 >= 12) return false;
    if (day - 1 >= lengths[month - 1]) return date_make(year, month, day, out);
    *out = (int32_t)civil_to_days((Civil){year, (int32_t)month, (int32_t)day});
    return true;
}

ALWAYS_INLINE bool plain_date(Str text, int32_t *out) { return text.len == 10 && plain_day(text.ptr, out); }

/* YYYY-MM-DD HH:MM:SS with up to six more digits, as microseconds. */
ALWAYS_INLINE bool plain_timestamp(Str text, int64_t *out) {
    int32_t days;
    uint64_t clock, fraction = 0;
    if (text.len - 19 > 7 || !plain_day(text.ptr, &days) || (text.ptr[10] != ' ' && text.ptr[10] != 'T') ||
        !plain_pairs(text.ptr + 11, ':', &clock))
        return false;
    if (text.len > 19 && (text.ptr[19] != '.' || !plain_digits(text.ptr + 20, text.len - 20, &fraction))) return false;
    int64_t hour = byte_of(clock, 0), minute = byte_of(clock, 3), second = byte_of(clock, 6);
    *out = days * MICROS_PER_DAY + ((hour * 60 + minute) * 60 + second) * MICROS_PER_SECOND +
           (int64_t)fraction * (int64_t)powers_of_ten[26 - text.len];
    return hour < 24 && minute < 60 && second < 60;
}

/* The same, followed by Z, +HH or +HH:MM. */
ALWAYS_INLINE bool plain_instant(Str text, int64_t *out) {
    if (text.len < 20) return false;
    const char *end = text.ptr + text.len;
    size_t suffix = end[-1] == 'Z' ? 1 : end[-3] == ':' ? 6 : 3;
    const char *sign = end - suffix;
    uint64_t hours = 0, minutes = 0;
    if (suffix > 1 && ((*sign != '+' && *sign != '-') || !plain_digits(sign + 1, 2, &hours))) return false;
    if (suffix > 3 && !plain_digits(sign + 4, 2, &minutes)) return false;
    if (!plain_timestamp((Str){text.ptr, text.len - suffix}, out)) return false;
    *out -= (int64_t)(hours * 60 + minutes) * (*sign == '-' ? -MICROS_PER_MINUTE : MICROS_PER_MINUTE);
    return true;
}
