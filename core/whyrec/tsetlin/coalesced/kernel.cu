// The coalesced machine's training kernel for a GPU. It gives the same bits as kernel.py, which explains its arrays.
//
// Every output votes with every clause, and each example learns from the one before, so one block does all the
// work. A thread owns a clause's automata, and a warp owns an output's weights. They hand over twice an example.

#define DEEPEST 127
#define MAX_WEIGHT 30000
#define NOISE_OFFSETS (1 << 16)

// One clause's automata, and the list of its included features.
struct Clause {
    signed char* states;
    i64 stride;
    int* members;
    int limit;

    __device__ signed char& state(int feature) { return states[feature * stride]; }

    __device__ void add(int feature) {
        int slot = 0;
        while (members[slot] >= 0) slot++;
        members[slot] = feature;
    }

    __device__ void drop(int feature) {
        int kept = 0;
        for (int slot = 0; slot < limit; slot++) {
            const int member = members[slot];
            members[slot] = -1;
            if (member != feature) members[kept++] = member;
        }
    }

    // The member that is nearest to exclusion, and of several the first feature.
    __device__ int weakest() {
        int found = members[0];
        for (int slot = 1; slot < limit; slot++) {
            const int member = members[slot], gap = state(member) - state(found);
            if (gap < 0 || (gap == 0 && member < found)) found = member;
        }
        return found;
    }

    __device__ void move(int feature, int step, int start) {
        const int before = state(feature);
        if (before == 0 && step > 0) {
            if (members[limit - 1] >= 0) {
                // A feature that finds the clause full pushes its weakest member a step, and starts again.
                const int member = weakest();
                if (--state(member) == 0) drop(member);
                state(feature) = start;
                return;
            }
            add(feature);
        }
        state(feature) = min(max(before + step, -DEEPEST), DEEPEST);
        if (before == 1 && step < 0) drop(feature);
    }
};

// Learn from each example in turn. It runs as one block, of a whole number of warps.
extern "C" __global__ void __launch_bounds__(MOST_THREADS) learn_coalesced(
    signed char* states,                        // [features, clauses]
    int* members,                               // [clauses, limit]
    short* weights,                             // [outputs, clauses]
    i64* bias,                                  // [outputs]
    const i64* __restrict__ row_bounds,         // [rows + 1]
    const int* __restrict__ features,
    const i64* __restrict__ target_bounds,      // [rows + 1]
    const int* __restrict__ outputs,
    const signed char* __restrict__ signs,
    const i64* __restrict__ offsets,            // [rows]
    const unsigned short* __restrict__ noise,
    int* matches,                               // [clauses]: scratch space
    int* feedback,                              // [clauses]: scratch space
    int rows, int clauses, int limit, int threshold, int resistance, int min_weight, int start
) {
    const int thread = threadIdx.x, lane = thread % WARP, warp = thread / WARP, warps = blockDim.x / WARP;

    for (int row = 0; row < rows; row++) {
        const i64 first = row_bounds[row], last = row_bounds[row + 1], offset = offsets[row];
        for (int clause = thread; clause < clauses; clause += blockDim.x) {
            int found = 0;
            for (i64 at = first; at < last; at++) found += states[(i64)features[at] * clauses + clause] > 0;
            matches[clause] = found;
            feedback[clause] = 0;
        }
        __syncthreads();

        // An output that an example teaches twice goes to the same warp, which keeps the two in order.
        for (i64 target = target_bounds[row]; target < target_bounds[row + 1]; target++) {
            const int output = outputs[target], sign = signs[target];
            if (output % warps != warp) continue;
            short* own = weights + (i64)output * clauses;
            i64 votes = lane == 0 ? bias[output] : 0;
            for (int clause = lane; clause < clauses; clause += WARP) votes += matches[clause] ? own[clause] : 0;
            votes = sum_over(WARP, votes);
            const i64 draw = noise[(offset + clauses + target - target_bounds[row]) % NOISE_OFFSETS];
            if (draw * 2 * threshold >> 16 >= threshold - sign * votes) continue;
            if (lane == 0) bias[output] += sign;
            for (int clause = lane; clause < clauses; clause += WARP) {
                const int weight = own[clause];
                atomicAdd(feedback + clause, sign * weight);
                if (matches[clause]) own[clause] = min(max(weight + sign, min_weight), MAX_WEIGHT);
            }
        }
        __syncthreads();

        for (int clause = thread; clause < clauses; clause += blockDim.x) {
            const int push = feedback[clause], needed = (i64)noise[offset + clause] * resistance >> 16;
            if (abs(push) <= needed || matches[clause] > 1) continue;
            Clause own = {states + clause, clauses, members + (i64)clause * limit, limit};
            for (i64 at = first; at < last; at++)
                if (!matches[clause] || own.state(features[at]) > 0) own.move(features[at], push > 0 ? 1 : -1, start);
        }
    }
}
