#include "types/calendar.h"

#include "types/decimal.h"

const char *const month_names[] = {"January", "February", "March",     "April",   "May",      "June",
                                   "July",    "August",   "September", "October", "November", "December"};

const char *const weekday_names[] = {"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"};

/* A week belongs to the year of its Thursday. */
IsoWeek iso_week(int64_t days) {
    int64_t thursday = days - iso_weekday(days) + 4;
    int32_t year = civil_from_days(thursday).year;
    return (IsoWeek){year, (int32_t)((thursday - first_day_of_year(year)) / 7 + 1)};
}

int64_t iso_year_start(int32_t year) {
    int64_t fourth = first_day_of_year(year) + 3;
    return fourth - iso_weekday(fourth) + 1;
}

int32_t days_in_month(int32_t year, int32_t month) {
    static const int8_t lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return lengths[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

bool date_make(int64_t year, int64_t month, int64_t day, int32_t *out) {
    if (year != (int32_t)year || month < 1 || month > 12) return false;
    if (day < 1 || day > days_in_month((int32_t)year, (int32_t)month)) return false;
    int64_t days = civil_to_days((Civil){(int32_t)year, (int32_t)month, (int32_t)day});
    *out = (int32_t)days;
    return date_is_finite(days);
}

bool timestamp_make(int64_t days, Int128 ticks, int64_t ticks_per_day, int64_t *out) {
    Int128 total = (Int128)days * ticks_per_day + ticks;
    *out = (int64_t)total;
    return fits_int64(total) && timestamp_is_finite(*out);
}

bool timestamp_from_date(int32_t days, int64_t ticks_per_day, int64_t *out) {
    if (date_is_finite(days)) return timestamp_make(days, 0, ticks_per_day, out);
    *out = days < 0 ? -TIMESTAMP_INFINITY : TIMESTAMP_INFINITY;
    return true;
}

bool timestamp_add(int64_t ticks, int64_t ticks_per_day, Interval interval, int64_t *out) {
    *out = ticks;
    if (!timestamp_is_finite(ticks)) return true;
    int64_t more_days = interval.days;
    if (interval.months) {
        int64_t days = floor_divide(ticks, ticks_per_day);
        Civil from = civil_from_days(days), to = civil_from_months(civil_months(from) + interval.months);
        int32_t last = days_in_month(to.year, to.month);
        to.day = MIN(from.day, last);
        more_days += civil_to_days(to) - days;
    }
    int64_t ticks_per_micro = ticks_per_day == NANOS_PER_DAY ? NANOS_PER_MICRO : 1;
    return timestamp_make(more_days, ticks + (Int128)interval.micros * ticks_per_micro, ticks_per_day, out);
}

bool interval_make(Int128 months, Int128 days, Int128 micros, Interval *out) {
    *out = (Interval){(int32_t)months, (int32_t)days, (int64_t)micros};
    return out->months == months && out->days == days && out->micros == micros;
}

bool interval_negate(Interval interval, Interval *out) {
    return interval_make(-(Int128)interval.months, -(Int128)interval.days, -(Int128)interval.micros, out);
}
