/* function/scalar/digest.c: checksums, digests and hashes. */
#include <libdeflate.h>
#include <md5.h>
#include <sha1.h>
#include <sha2.h>

#include "base/hash.h"
#include "function/scalar/families.h"
#include "types/bytes_text.h"

typedef enum Digest { DIGEST_MD5, DIGEST_SHA1, DIGEST_SHA256, DIGEST_SHA384, DIGEST_SHA512 } Digest;

/* Returns its length. */
static size_t compute_digest(Digest digest, Str text, uint8_t out[SHA512_DIGEST_LENGTH]) {
    const uint8_t *bytes = (const uint8_t *)(text.ptr ? text.ptr : "");
    MD5_CTX md5;
    SHA1_CTX sha1;
    SHA2_CTX sha2;
    switch (digest) {
    case DIGEST_MD5:
        MD5Init(&md5);
        MD5Update(&md5, bytes, text.len);
        MD5Final(out, &md5);
        return MD5_DIGEST_LENGTH;
    case DIGEST_SHA1:
        SHA1Init(&sha1);
        SHA1Update(&sha1, bytes, text.len);
        SHA1Final(out, &sha1);
        return SHA1_DIGEST_LENGTH;
    case DIGEST_SHA256:
        SHA256Init(&sha2);
        SHA256Update(&sha2, bytes, text.len);
        SHA256Final(out, &sha2);
        return SHA256_DIGEST_LENGTH;
    case DIGEST_SHA384:
        SHA384Init(&sha2);
        SHA384Update(&sha2, bytes, text.len);
        SHA384Final(out, &sha2);
        return SHA384_DIGEST_LENGTH;
    case DIGEST_SHA512:
        SHA512Init(&sha2);
        SHA512Update(&sha2, bytes, text.len);
        SHA512Final(out, &sha2);
        return SHA512_DIGEST_LENGTH;
    }
    UNREACHABLE();
}

static Status give_digest(const Row *row, Digest digest) {
    uint8_t bytes[SHA512_DIGEST_LENGTH];
    size_t len = compute_digest(digest, row_text(row, 0), bytes);
    char *out;
    TRY(row_reserve(row, 2 * len, &out));
    return row_give_written(row, hex_format((Str){(char *)bytes, len}, LOWER_CASE, out));
}

static Status digest_row(const Row *row) { return give_digest(row, (Digest)row_option(row)); }

static Status sha2_row(const Row *row) {
    int64_t bits = row_bigint(row, 1);
    if (bits && bits != 256 && bits != 384 && bits != 512) return row_fail(row, "length other than 256, 384 or 512");
    return give_digest(row, bits == 512 ? DIGEST_SHA512 : bits == 384 ? DIGEST_SHA384 : DIGEST_SHA256);
}

/* The option is the offset of the half. */
static Status md5_half_row(const Row *row) {
    uint8_t bytes[SHA512_DIGEST_LENGTH];
    compute_digest(DIGEST_MD5, row_text(row, 0), bytes);
    return row_give_integer(row, load_u64(bytes + row_option(row)));
}

static Status crc32_row(const Row *row) {
    return row_give_integer(row, libdeflate_crc32(0, row_text(row, 0).ptr, row_text(row, 0).len));
}

#define HASH_OF_NULL 0x5851F42D4C957F2D

ALWAYS_INLINE void hash_loop(Physical physical, const Vector *arg, size_t count, uint64_t *restrict hashes) {
    for (size_t i = 0, slot = 0; i < count; i++, slot += vector_step(arg)) {
        const Str *texts = arg->data;
        uint64_t word = physical == PHYSICAL_STRING ? hash_bytes(texts[slot].ptr, texts[slot].len)
                                                    : (uint64_t)integer_load(physical, arg->data, slot);
        if (physical == PHYSICAL_I128) { /* so that a number that fits 64 bits hashes as it does there */
            Int128 value = integer_load(physical, arg->data, slot);
            if (!fits_int64(value)) word ^= hash_word((uint64_t)(value >> 64));
        }
        hashes[i] = hash_combine(hashes[i], arg->valid && !arg->valid[slot] ? HASH_OF_NULL : word);
    }
}

static Status hash_kernel(const ScalarCall *call, Vector *out) {
    uint64_t *hashes = memset(out->data, 0, out->count * sizeof *hashes);
    for (const Vector *arg = call->args; arg < call->args + call->arg_count; arg++) {
        switch (compared_layout(arg->type)) {
            INTEGER_CASES(hash_loop, arg, out->count, hashes);
            PHYSICAL_CASE(PHYSICAL_STRING, hash_loop, arg, out->count, hashes);
        default:
            for (uint32_t i = 0; i < out->count; i++) {
                Value value;
                TRY(vector_get(call->arena, arg, i, &value));
                hashes[i] = hash_combine(hashes[i], value.is_null ? HASH_OF_NULL : value_hash(&value));
            }
        }
    }
    return STATUS_OK;
}

#define OF_BYTES(result, function, choice)                                                                             \
    OVERLOADS({{EACH}, (result), .each = STRING_TYPES, .row = (function), .option = (choice), .flags = SAFE})

static const ScalarFunction functions[] = {
    {"hash", NULL, "hash(value, ...)",
     "A fast 64-bit hash, for sampling and buckets. It is not that of any other engine.",
     OVERLOADS({{ANY}, TYPE_UBIGINT, .variadic = true, .kernel = hash_kernel, .flags = SAFE_WITH_NULLS})},
    {"crc32", NULL, "crc32(text or blob)", "The CRC-32 checksum.", OF_BYTES(TYPE_BIGINT, crc32_row, 0)},
    {"md5", NULL, "md5(text or blob)", "The MD5 digest, in hexadecimal.",
     OF_BYTES(TYPE_VARCHAR, digest_row, DIGEST_MD5)},
    {"md5_number_upper", NULL, "md5_number_upper(text or blob)", "Its first eight bytes as a little-endian number.",
     OF_BYTES(TYPE_UBIGINT, md5_half_row, 0)},
    {"md5_number_lower", NULL, "md5_number_lower(text or blob)", "Its last eight.",
     OF_BYTES(TYPE_UBIGINT, md5_half_row, 8)},
    {"sha1", "sha", "sha1(text or blob)", "The SHA-1 digest, in hexadecimal.",
     OF_BYTES(TYPE_VARCHAR, digest_row, DIGEST_SHA1)},
    {"sha256", NULL, "sha256(text or blob)", "The SHA-256 digest.", OF_BYTES(TYPE_VARCHAR, digest_row, DIGEST_SHA256)},
    {"sha512", NULL, "sha512(text or blob)", "The SHA-512 digest.", OF_BYTES(TYPE_VARCHAR, digest_row, DIGEST_SHA512)},
    {"sha2", NULL, "sha2(text or blob, bits)", "The SHA-2 digest of 256, 384 or 512 bits.",
     OVERLOADS({{EACH, TYPE_BIGINT}, TYPE_VARCHAR, .each = STRING_TYPES, .row = sha2_row})},
};

const ScalarFamily digest_functions = {"Hashes", functions, COUNT_OF(functions)};
