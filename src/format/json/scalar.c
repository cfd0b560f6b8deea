#include "format/json/scalar.h"

#include "types/bytes_text.h"
#include "types/calendar.h"
#include "types/value_text.h"

bool scalar_from_guessed_number(const JsonNumber *number, const Type *type, Traits allowed, void *data, uint32_t slot) {
    NumberFacts facts = number_facts(number);
    Int128 exact;
    if (facts.traits & ~allowed) return false;
    if (type->id == TYPE_DOUBLE) {
        ((double *)data)[slot] = facts.real;
        return true;
    }
    if (type->id == TYPE_DECIMAL && (facts.scale > type->scale || facts.whole_digits + type->scale > type->precision))
        return false;
    if (!decimal_parse(number->text, type->scale, &exact)) return false;
    integer_store(type->physical, data, slot, exact);
    return true;
}

bool scalar_from_guessed_string(const JsonFormat *format, Str string, const Type *type, Traits allowed, void *data,
                                uint32_t slot) {
    Instant instant;
    if (string_traits(format, string, &instant) & ~allowed) return false;
    if (type->id == TYPE_UUID) return uuid_parse(string, (Int128 *)data + slot);
    if (type->id == TYPE_DATE)
        ((int32_t *)data)[slot] = (int32_t)instant.days;
    else if (type_has_nanos(type))
        ((int64_t *)data)[slot] = instant.days * NANOS_PER_DAY + instant.nanos;
    else
        ((int64_t *)data)[slot] = instant.days * MICROS_PER_DAY + instant.nanos / NANOS_PER_MICRO;
    return true;
}

bool scalar_from_given_text(const JsonFormat *format, Str text, const Type *type, void *data, uint32_t slot) {
    bool is_date = type->id == TYPE_DATE;
    const Format *pattern = is_date ? format->date_format : type_is_timestamp(type) ? format->timestamp_format : NULL;
    const Zone *zone = format->base.options.zone;
    Value value;
    if (pattern && !str_equal(text, STR("infinity")) && !str_equal(text, STR("-infinity"))) {
        int64_t ticks;
        if (!format_read(pattern, text, is_date ? type_of(TYPE_TIMESTAMP) : type, zone_for_type(zone, type), &ticks))
            return false;
        value = value_integer(type, is_date ? floor_divide(ticks, MICROS_PER_DAY) : ticks);
    } else if (!value_parse(zone, text, type, &value)) {
        return false;
    }
    value_store(&value, data, slot);
    return true;
}

bool scalar_blob(Str text, char *bytes, Str *out) {
    bool is_hex = text.len >= 2 && text.len % 2 == 0 && !memcmp(text.ptr, "0x", 2);
    size_t len = 0;
    for (size_t i = 2; is_hex && i < text.len; i += 2) {
        int high = char_hex_value(text.ptr[i]), low = char_hex_value(text.ptr[i + 1]);
        is_hex = high >= 0 && low >= 0;
        bytes[len++] = (char)(high * 16 + low);
    }
    if (!is_hex) return blob_parse(text, bytes, out);
    *out = (Str){bytes, len};
    return true;
}
