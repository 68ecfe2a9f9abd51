/* Decimal digits for writers' inner loops, where printf() would take most of the time. */
#pragma once

#include <stdint.h>
#include <string.h>

/* Writes the last `count` digits of `value`, two at a time, and gives their end. */
static inline char *tv_put_digits(char *out, uint64_t value, int count) {
    static const char pairs[] = "00010203040506070809101112131415161718192021222324252627282930313233"
                                "34353637383940414243444546474849505152535455565758596061626364656667"
                                "6869707172737475767778798081828384858687888990919293949596979899";
    for (int left = count; left >= 2; left -= 2, value /= 100)
        memcpy(out + left - 2, pairs + value % 100 * 2, 2);
    if (count % 2) *out = (char)('0' + value % 10);
    return out + count;
}
