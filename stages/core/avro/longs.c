/* Reads the items of an array of longs. Their lengths on the wire defeat the branch predictor, so a
 * processor with AVX2 takes four at a time. */
#include "core/avro/binary.h"

#ifdef __x86_64__
#include <immintrin.h>

/* A lane holds a varint of up to 8 bytes. BMI2's pext would pack its septets in one step, but takes
 * hundreds of cycles on AMD processors before Zen 3. */
#define LANES 4
#define AVX2 __attribute__((target("avx2,bmi")))

static int64_t word_at(const uint8_t *at)
{
    return (int64_t)tw_avro_word_at(at);
}

/* Packs the low 7 bits of a lane's bytes: first in pairs, then in fours, then all. */
AVX2 static __m256i join_septets(__m256i words)
{
    const __m256i by_1_and_128 = _mm256_set1_epi16((short)0x8001);
    const __m256i by_1_and_16384 = _mm256_set1_epi32(0x40000001);
    __m256i pairs = _mm256_maddubs_epi16(by_1_and_128, words & _mm256_set1_epi8(0x7F));
    __m256i fours = _mm256_madd_epi16(pairs, by_1_and_16384);
    return (fours & 0xFFFFFFFF) | _mm256_srli_epi64(fours, 32) << 28;
}

/* Reads four varints from 32 bytes, and returns their length; 0 if one does not fit its lane. */
AVX2 static size_t read_four(const uint8_t *at, int64_t *items)
{
    uint32_t last_bytes = ~(uint32_t)_mm256_movemask_epi8(_mm256_loadu_si256((const void *)at));
    size_t ends[LANES];
#pragma GCC unroll 4
    for (size_t i = 0; i < LANES; i++, last_bytes &= last_bytes - 1)
        ends[i] = _tzcnt_u32(last_bytes) + 1;
    if (ends[2] > sizeof(__m256i) - sizeof(int64_t))
        return 0;

    __m256i words = {word_at(at), word_at(at + ends[0]), word_at(at + ends[1]),
                     word_at(at + ends[2])};
    __m256i stops = ~words & _mm256_set1_epi8((char)0x80);
    if (_mm256_movemask_epi8(stops == 0))
        return 0;
    __m256i up_to_stop = stops ^ _mm256_sub_epi64(stops, _mm256_set1_epi64x(1));
    __m256i zigzag = join_septets(words & up_to_stop);
    _mm256_storeu_si256((void *)items, _mm256_srli_epi64(zigzag, 1) ^ -(zigzag & 1));
    return ends[3];
}

AVX2 static void get_longs_avx2(struct tw_cursor *in, int64_t *items, size_t count)
{
    for (; count >= LANES; count -= LANES, items += LANES) {
        size_t len = tw_cursor_left(in) >= sizeof(__m256i) ? read_four(in->at, items) : 0;
        in->at += len;
        if (len == 0)
            tw_avro_get_longs_portably(in, items, LANES);
    }
    if (count)
        tw_avro_get_longs_portably(in, items, count);
}
#endif

void tw_avro_get_longs(struct tw_cursor *in, int64_t *items, size_t count)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi")) {
        get_longs_avx2(in, items, count);
        return;
    }
#endif
    tw_avro_get_longs_portably(in, items, count);
}
