// What the GPU's kernels share. cuda.py puts it before them.

typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long i64;

#define WARP 32
#define EVERY_LANE 0xffffffffu
#define MOST_THREADS 1024

// The sum of `value` over each run of `lanes` neighbouring threads, given to all of them.
template <typename Number>
__device__ inline Number sum_over(int lanes, Number value) {
    for (int gap = 1; gap < lanes; gap *= 2) value += __shfl_xor_sync(EVERY_LANE, value, gap);
    return value;
}
