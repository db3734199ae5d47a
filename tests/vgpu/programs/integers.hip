#include "differential.h"

#define NARROW(...)            \
    SAME(i8, i8, __VA_ARGS__);   \
    SAME(u8, u8, __VA_ARGS__);   \
    SAME(i16, i16, __VA_ARGS__); \
    SAME(u16, u16, __VA_ARGS__)
#define WIDE(...)              \
    SAME(i32, i32, __VA_ARGS__); \
    SAME(u32, u32, __VA_ARGS__); \
    SAME(i64, i64, __VA_ARGS__); \
    SAME(u64, u64, __VA_ARGS__)
#define EVERY(...)       \
    NARROW(__VA_ARGS__); \
    WIDE(__VA_ARGS__)
#define WIDTH (sizeof(T) * 8)

template <class T> BOTH T divisor(T b) { return b == 0 || b == T(-1) ? 7 : b; }

EVERY(a + b - c);
EVERY(a * b + c);
EVERY(a / divisor(b) + c % divisor(a));
EVERY(a / 7 + b % 10);
EVERY((a << (b & (WIDTH - 1))) ^ (c >> (a & (WIDTH - 1))));
EVERY(smaller(smaller(a, b), c) + 3 * larger(larger(a, b), c) + (smaller<T>(a, 9) ^ larger<T>(b, 9)));
EVERY(smaller<T>(larger<T>(a, 3), 100));
EVERY((a < b) + 2 * (a <= c) + 4 * (b == c) + 8 * (a != 1) + 16 * (c > T(1000)) + 32 * (b >= a) + 64 * (a < 100));
EVERY(a < b ? a - c : b + c);
WIDE((a & b) | (~a & c));
WIDE(~(a ^ b) + ~(a & c) * 3 + ~(b | c) * 5 + (a | ~c) * 7 + (a | b | c) * 9 + ((a & b) | c));
WIDE((a ^ b) + c + ((a + b) << 3) * ((b << 2) + c) + (a << 5 | c) + (c << 1) + a + (b << 4) * 1000);
WIDE((a >> 5 & 0x3ff) + T(i8(b)) + T(i16(c)) + (T(a << 7) >> 12));
WIDE(a < 0 ? -a : a);
SAME(u32, u32, u64(a) * b >> 32);
SAME(i32, i32, i64(a) * b >> 32);
SAME(u64, u64, u64(u32(a)) * u32(b) + c);
SAME(i64, i64, i64(i32(a)) * i32(b) + c);
SAME(u64, u64, (unsigned __int128)a * b >> 64);
SAME(u64, u64, (((unsigned __int128)a << 64 | b) - ((unsigned __int128)c << 64 | a)) >> (c & 127));
SAME(u32, u32, (a & 0xffffff) * (b & 0xffffff) + c);
SAME(i32, i32, (a << 8 >> 8) * (b << 8 >> 8) + c);
SAME(u64, u32, u64(a & 0xffffff) * (b & 0xffffff));
SAME(i64, i32, i64(a << 8 >> 8) * (b << 8 >> 8));
SAME(u32, u32, __builtin_popcount(a) + b + 64 * __builtin_popcount(~c));
SAME(u32, u64, __builtin_popcountll(a) + 128 * __builtin_popcountll(~c));
SAME(i32, u32, (a ? __builtin_clz(a) : -1) + 64 * (b ? __builtin_ctz(b) : -1));
SAME(i32, u64, (a ? __builtin_clzll(a) : 64) + 128 * (b ? __builtin_ctzll(b) : 64));
SAME(u32, u32, __builtin_bitreverse32(a) + __builtin_bswap32(b) + __builtin_rotateleft32(c, a));
SAME(u64, u64, __builtin_bitreverse64(a) + __builtin_bswap64(b) + __builtin_rotateright64(c, a));
SAME(u32, u32, (((1u << (a & 31)) - 1) << (b & 31)) ^ (c | 1u << (a & 31)) ^ (b & ~(1u << (c & 31))));
SAME(u32, u32, (a & 0xff) + (b >> 16) * (c >> 8 & 0xff) + (i32(a) >> 24) + (i16(b) ^ i8(c >> 16)));
SAME(u32, u32, u8(a + b) | u8((a >> 8) - (c >> 8)) << 8 | u8((a >> 16) * (b >> 24)) << 16 | (c & 0xff000000));
SAME(u32, u32, larger(a, b) - smaller(a, b) + c);
SAME(i32, i32, ({ T sum; __builtin_add_overflow(a, b, &sum) ? c : sum; }));
SAME(u64, u64, ({ T product; __builtin_mul_overflow(a, b, &product) ? c : product; }));

#define SATURATING(R) SAME(R, R, saturated<T>(i64(a) + b) ^ saturated<T>(i64(a) - c))
SATURATING(i16);
SATURATING(i32);
SAME(u32, u32, (a + b < a ? ~0u : a + b) ^ (a > c ? a - c : 0));
SAME(u16, u16, (T(a + b) < a ? T(~0) : T(a + b)) ^ (a > c ? T(a - c) : T(0)));

typedef i16 i16x2 __attribute__((ext_vector_type(2)));
typedef u16 u16x2 __attribute__((ext_vector_type(2)));
typedef u8 u8x4 __attribute__((ext_vector_type(4)));
#define ELEMENTS(V, ...) \
    SAME(u32, u32, ({ V x = bits_as<V>(a), y = bits_as<V>(b), z = bits_as<V>(c); bits_as<u32>(V(__VA_ARGS__)); }))
#define PAIRS(...)               \
    ELEMENTS(i16x2, __VA_ARGS__); \
    ELEMENTS(u16x2, __VA_ARGS__)
PAIRS(x * y + z.yx - x.xx);
PAIRS((x << (y & 15)) + (z >> (x & 15)) + 3);
PAIRS(__builtin_elementwise_min(x, y) - __builtin_elementwise_max(y.yy, z));
ELEMENTS(u8x4, x + y.wzyx * z);
ELEMENTS(u8x4, __builtin_shufflevector(x, y, 6, 1, 4, 3) ^ z);

template <class Part> BOTH i64 dot(u32 a, u32 b, int width = sizeof(Part) * 8) {
    i64 sum = 0;
    int spare = sizeof(Part) * 8 - width;
    for (int at = 0; at < 32; at += width)
        sum += i64(Part(a >> at << spare) >> spare) * (Part(b >> at << spare) >> spare);
    return sum;
}

template <class Part> BOTH u32 distance(u32 a, u32 b, bool skips_zero = false) {
    u32 sum = 0;
    for (int at = 0; at < 32; at += sizeof(Part) * 8)
        sum += skips_zero && !Part(b >> at)
                   ? 0
                   : larger<Part>(a >> at, b >> at) - smaller<Part>(a >> at, b >> at);
    return sum;
}

#define DOTS_OF_BYTES(clamp, ...)                                                                \
    SAME(u32, u32, BUILTIN(__builtin_amdgcn_udot4(a, b, c, clamp), __VA_ARGS__<u32>(dot<u8>(a, b) + c))); \
    SAME(u32, u32, BUILTIN(__builtin_amdgcn_udot8(a, b, c, clamp), __VA_ARGS__<u32>(dot<u8>(a, b, 4) + c)))
#ifdef RADEON
#define DOTS(clamp, ...)                                                                                   \
    SAME(i32, u32, BUILTIN(__builtin_amdgcn_sudot4(true, a, true, b, c, clamp), __VA_ARGS__<i32>(dot<i8>(a, b) + i32(c))));   \
    SAME(i32, u32, BUILTIN(__builtin_amdgcn_sudot8(true, a, true, b, c, clamp), __VA_ARGS__<i32>(dot<i8>(a, b, 4) + i32(c)))); \
    DOTS_OF_BYTES(clamp, __VA_ARGS__)
#else
#define DOTS(clamp, ...)                                                                                \
    SAME(i32, u32, BUILTIN(__builtin_amdgcn_sdot2(bits_as<i16x2>(a), bits_as<i16x2>(b), c, clamp),               \
                           __VA_ARGS__<i32>(dot<i16>(a, b) + i32(c)))); \
    SAME(u32, u32, BUILTIN(__builtin_amdgcn_udot2(bits_as<u16x2>(a), bits_as<u16x2>(b), c, clamp),               \
                           __VA_ARGS__<u32>(dot<u16>(a, b) + c)));      \
    SAME(i32, u32, BUILTIN(__builtin_amdgcn_sdot4(a, b, c, clamp), __VA_ARGS__<i32>(dot<i8>(a, b) + i32(c))));   \
    SAME(i32, u32, BUILTIN(__builtin_amdgcn_sdot8(a, b, c, clamp), __VA_ARGS__<i32>(dot<i8>(a, b, 4) + i32(c)))); \
    DOTS_OF_BYTES(clamp, __VA_ARGS__)
#endif
DOTS(false, static_cast);
DOTS(true, saturated);

SAME(u32, u32, BUILTIN(__builtin_amdgcn_sad_u8(a, b, c), distance<u8>(a, b) + c));
SAME(u32, u32, BUILTIN(__builtin_amdgcn_sad_hi_u8(a, b, c), (distance<u8>(a, b) << 16) + c));
SAME(u32, u32, BUILTIN(__builtin_amdgcn_sad_u16(a, b, c), distance<u16>(a, b) + c));
SAME(u32, u32, BUILTIN(__builtin_amdgcn_msad_u8(a, b, c), distance<u8>(a, b, true) + c));
SAME(u32, u32, BUILTIN(__builtin_amdgcn_alignbyte(a, b, c), (u64(a) << 32 | b) >> (c & 3) * 8));
SAME(u32, u32, BUILTIN(__builtin_amdgcn_ubfe(a, b, c), a >> (b & 31) & ((1u << (c & 31)) - 1)));
SAME(i32, i32, BUILTIN(__builtin_amdgcn_sbfe(a, b & 15, (c & 15) + 1), a << (31 - (b & 15) - (c & 15)) >> (31 - (c & 15))));
SAME(u8, u32, BUILTIN(__builtin_amdgcn_lerp(a, b, c) >> 8, (u8(a >> 8) + u8(b >> 8) + (c >> 8 & 1)) / 2));

// Control flow that differs between lanes.
BOTH u32 collatz_steps(u32 value) {
    u32 steps = 0;
    for (; value > 1 && steps < 200; steps++) value = value % 2 ? 3 * value + 1 : value / 2;
    return steps;
}

BOTH u32 choose(u32 a, u32 b, u32 c) {
    switch (a % 7) {
    case 0: return b;
    case 1: b += c; [[fallthrough]];
    case 2: return collatz_steps(b);
    case 5: return b > c ? collatz_steps(c % 100) : 1;
    default: return a;
    }
}

// Arrays with a run-time index: the small one stays in registers, the large one goes to scratch.
template <class Element, int size> BOTH u64 shuffle_array(u32 a, u32 b, u32 c) {
    Element array[size];
    for (int i = 0; i < size; i++) array[i] = Element(a * i + b);
    array[b % size] = c;
    return array[a % size] + 3 * array[c % size];
}

typedef u32 u32x16 __attribute__((ext_vector_type(16)));
SAME(u32, u32, choose(a, b, c));
SAME(u64, u32, shuffle_array<u32, 12>(a, b, c) + shuffle_array<u32, 100>(c, a, b));
SAME(u64, u32, shuffle_array<i8, 301>(a, b, c) + shuffle_array<i16, 150>(c, a, b) + shuffle_array<u64, 70>(b, c, a));
SAME(u32, u32, ({ u32x16 row = u32x16{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16} * a; row[b % 16] = c; row[c % 16]; }));

// The virtual GPU has fast paths for values that rise evenly across a wave, unless they wrap or change sign.
INDEX(u32, u32, (a - 100 + lane) * b + c);
INDEX(u32, u32, ((a + lane) << (b & 31)) + (lane << 3) + c);
INDEX(u32, u32, ((a << 8 | lane) + (b | lane) + (c & lane)) ^ ((a + lane) >> 5 & 0x3ff) ^ (b + lane & 0x3ff));
INDEX(u64, u64, a - 100 + lane * 4 + (u64(u32(b) + lane) << (c & 63)));
INDEX(i64, i64, a + i64(i32(u32(b) - 20 + lane)) * 8);
INDEX(u64, u64, u64(u32(a) + lane) * u32(b) + c);
#define ORDER(T) \
    INDEX(u32, T, ({ T x = Bits<T>(a) - 20 + lane, y = Bits<T>(b) - 300 + 2 * lane; \
                                  (x < b) + 2 * (x <= y) + 4 * (y > c) + 8 * (c >= x); }))
ORDER(i32);
ORDER(u32);
ORDER(i64);
ORDER(u64);
