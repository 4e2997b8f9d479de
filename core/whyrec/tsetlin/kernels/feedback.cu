// The training kernel for a GPU. It gives the same bits as feedback.py, and as their twin in reference.py.
//
// A bank must see its rows one after another. Its clauses are shared out among one or more blocks, and the
// banks run side by side. Within a block, a team of threads owns a clause, and each holds 128 of its literals at
// a time. No other thread touches that clause, so they meet only once for each row, to add up the votes.

#define PLANES 8
#define POOL_OFFSETS (1 << 14)

// What a row did to a clause. A clause over its budget of literals fires, but may not learn.
enum Verdict { FAILED, FIRED_OVER_BUDGET, FIRED };

// 128 literals, which one thread reads in one instruction.
struct alignas(16) Bits {
    u32 a, b, c, d;
};

__device__ inline Bits operator&(Bits x, Bits y) { return {x.a & y.a, x.b & y.b, x.c & y.c, x.d & y.d}; }
__device__ inline Bits operator|(Bits x, Bits y) { return {x.a | y.a, x.b | y.b, x.c | y.c, x.d | y.d}; }
__device__ inline Bits operator^(Bits x, Bits y) { return {x.a ^ y.a, x.b ^ y.b, x.c ^ y.c, x.d ^ y.d}; }
__device__ inline Bits operator~(Bits x) { return {~x.a, ~x.b, ~x.c, ~x.d}; }
__device__ inline int ones(Bits x) { return __popc(x.a) + __popc(x.b) + __popc(x.c) + __popc(x.d); }

// SplitMix64, as in feedback.py.
__device__ inline u64 mix(u64 value) {
    value *= 0x9E3779B97F4A7C15ull;
    value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9ull;
    value = (value ^ (value >> 27)) * 0x94D049BB133111EBull;
    return value ^ (value >> 31);
}

// The 128 bits that start at any byte of the pool. A GPU reads only aligned words, so they are shifted.
__device__ inline Bits noise_at(const u32* pool, int byte) {
    const u32* words = pool + byte / 4;
    int shift = 8 * (byte % 4);
    return {
        __funnelshift_r(words[0], words[1], shift),
        __funnelshift_r(words[1], words[2], shift),
        __funnelshift_r(words[2], words[3], shift),
        __funnelshift_r(words[3], words[4], shift),
    };
}

// Add one to the counters in `up` and take one from those in `down`, stopping at 255 and at 0.
__device__ inline void count(Bits* counters, i64 stride, Bits up, Bits down) {
    Bits planes[PLANES], used = {}, full = ~used;
#pragma unroll
    for (int plane = 0; plane < PLANES; plane++) {
        planes[plane] = counters[plane * stride];
        full = full & planes[plane];
        used = used | planes[plane];
    }
    Bits carry = (up & ~full) | (down & used);
#pragma unroll
    for (int plane = 0; plane < PLANES; plane++) {
        // Most changes end in the low planes, so the high ones are seldom written.
        if (carry.a | carry.b | carry.c | carry.d) counters[plane * stride] = planes[plane] ^ carry;
        carry = carry & (planes[plane] ^ down);
    }
}

// Add up the `votes` of a bank's blocks, of which this is number `part`. One whole warp of each block calls it.
//
// Each block posts its votes in its own slot of `mail`, and reads every slot until all bear this step's stamp. The
// stamp is the low byte of the same word, so no fence is needed. Two rows of slots take turns, because a block
// can be one step ahead of another, and no more.
__device__ inline i64 exchange(volatile i64* mail, int parts, int part, int step, i64 votes) {
    const int lane = threadIdx.x, stamp = (step + 1) % 256;
    mail += step % 2 * parts;
    if (lane == 0) mail[part] = votes * 256 + stamp;
    i64 letter;
    do {
        letter = lane < parts ? mail[lane] : stamp;
    } while (__any_sync(EVERY_LANE, (letter & 255) != stamp));
    return sum_over(WARP, letter >> 8);
}

// Show bank b the rows order[bounds[b]:bounds[b + 1]], whose 0/1 labels are at the same places in `targets`.
// A bank has `parts` blocks, at most WARP, which wait for each other and so must all be running at once. A block
// is a whole number of warps, and `team_size` is a power of two up to WARP.
extern "C" __global__ void __launch_bounds__(MOST_THREADS) train_banks(
    Bits* __restrict__ state,               // [banks, planes, clauses, width]
    int* __restrict__ weights,              // [banks, clauses]: even clauses vote for, odd ones against
    unsigned char* __restrict__ verdicts,   // [banks, clauses, team_size]: each thread's own scratch space
    volatile i64* mail,                     // [banks, 2, parts]: zeros
    const Bits* __restrict__ rows,          // [rows, width]
    const i64* __restrict__ order,
    const bool* __restrict__ targets,
    const i64* __restrict__ bounds,         // [banks + 1]
    const u64* __restrict__ seeds,          // [banks]
    const Bits* __restrict__ real,          // [width]: the bits of a row that are not padding
    const u32* __restrict__ pool,
    int parts, int team_size, int clauses, int width, int threshold, int max_literals, int max_weight, int boost
) {
    // Two rows of sums take turns, so that a fast warp cannot overwrite what a slow one has yet to read.
    __shared__ i64 warp_votes[2][WARP];
    __shared__ i64 bank_votes;

    const i64 bank = blockIdx.x / parts, stride = (i64)clauses * width;
    const int part = blockIdx.x % parts, share = (clauses + parts - 1) / parts;
    const int first_clause = part * share, end_clause = min(first_clause + share, clauses);
    const int thread = threadIdx.x, member = thread % team_size, team = thread / team_size;
    const int teams = blockDim.x / team_size, lane = thread % WARP, warps = blockDim.x / WARP;
    state += bank * PLANES * stride;
    weights += bank * clauses;
    verdicts += bank * clauses * team_size + member;
    const Bits* included = state + (PLANES - 1) * stride;
    const int steps = bounds[bank + 1] - bounds[bank];
    order += bounds[bank];
    targets += bounds[bank];
    const u64 seed = seeds[bank];

    for (int step = 0; step < steps; step++) {
        const Bits* row = rows + order[step] * width;
        const bool target = targets[step];

        // Every thread makes each pass, even beyond the last clause, because its warp adds up together.
        i64 votes = 0;
        for (int first = first_clause; first < end_clause; first += teams) {
            const int clause = first + team;
            int misses = 0, size = 0;
            for (int at = member; clause < end_clause && at < width; at += team_size) {
                Bits wanted = included[(i64)clause * width + at];
                misses += ones(wanted & ~row[at]);
                size += ones(wanted);
            }
            misses = sum_over(team_size, misses);
            const bool over_budget = max_literals && sum_over(team_size, size) > max_literals;
            if (clause >= end_clause) continue;
            verdicts[(i64)clause * team_size] = misses ? FAILED : over_budget ? FIRED_OVER_BUDGET : FIRED;
            if (!misses && member == 0) votes += clause % 2 ? -weights[clause] : weights[clause];
        }
        votes = sum_over(WARP, votes);
        if (lane == 0) warp_votes[step % 2][thread / WARP] = votes;
        __syncthreads();
        votes = sum_over(WARP, lane < warps ? warp_votes[step % 2][lane] : 0);
        if (parts > 1) {
            if (thread < WARP) votes = exchange(mail + bank * 2 * parts, parts, part, step, votes);
            if (thread == 0) bank_votes = votes;
            __syncthreads();
            votes = bank_votes;
        }
        votes = votes > threshold ? threshold : votes < -threshold ? -threshold : votes;
        const u64 error = target ? threshold - votes : threshold + votes;

        for (int clause = first_clause + team; clause < end_clause; clause += teams) {
            // Feedback comes with chance error / 2T. This is feedback.py's test, without its division.
            const u64 draw = mix(seed + (i64)step * clauses + clause);
            if (((draw >> 32) + 1) * 2 * threshold > error << 32) continue;

            // Type I: a clause on the row's side learns the row if it fired, and forgets a little if not.
            // Type II: a clause that fired for the wrong side moves toward literals that would stop it.
            const int verdict = verdicts[(i64)clause * team_size];
            const bool type_one = (clause % 2 == 0) == target, learns = type_one && verdict == FIRED;
            if (!type_one && verdict == FAILED) continue;
            if (member == 0 && learns && weights[clause] < max_weight) weights[clause]++;
            if (member == 0 && !type_one && weights[clause] > 1) weights[clause]--;
            for (int at = member; at < width; at += team_size) {
                Bits up = {}, down = {};
                if (type_one) {
                    Bits noise = noise_at(pool, draw % POOL_OFFSETS + sizeof(Bits) * at);
                    Bits learned = learns ? row[at] : Bits{};
                    up = boost ? learned : learned & ~noise;
                    down = noise & ~learned;
                } else {
                    up = real[at] & ~row[at];
                }
                count(state + (i64)clause * width + at, stride, up, down);
            }
        }
    }
}
