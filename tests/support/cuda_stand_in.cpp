// Enough of CUDA to run whyrec's kernels on a CPU. Each thread is a coroutine, which gives way where it would
// wait for others. Warps run in random order and for random spells, so a missing barrier gives wrong bits.
// It knows nothing of a GPU's caches, or of its speed.
#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <random>
#include <vector>

#define __device__
#define __global__
#define __launch_bounds__(threads)
#define __popc __builtin_popcount
// Shared variables lie in one section, which is swapped for a block's own copy while that block runs.
#define __shared__ static __attribute__((section("shared")))
extern char __start_shared[], __stop_shared[];

using std::abs;
using std::max;
using std::min;

static struct { int x; } threadIdx, blockIdx, blockDim;

namespace stand_in {

struct Barrier { int arrived = 0; long passed = 0; };
struct Warp { Barrier barrier; long long offered[2][32]; };
struct Block { Barrier barrier; std::vector<char> shared; };
struct Thread {
    Block* block;
    Warp* warp;
    Barrier* waits_at = nullptr;
    long waits_since = 0;
    bool started = false, done = false;
    jmp_buf resume;
};

const size_t STACK = 1 << 15;
// So many turns with no block passing a barrier mean that some block waits for one that cannot start.
const long PATIENCE = 200000;
static Thread* current;
static jmp_buf scheduler;
static void (*body)();
static void** arguments;
static long idle_turns;

static void wait(Barrier& barrier, int threads) {
    current->waits_at = &barrier;
    current->waits_since = barrier.passed;
    if (++barrier.arrived == threads) barrier = {0, barrier.passed + 1};
    if (!_setjmp(current->resume)) _longjmp(scheduler, 1);
}

// Give a value to the warp, and return those of all its lanes.
static long long* share(long long value) {
    long long* offered = current->warp->offered[current->warp->barrier.passed % 2];
    offered[threadIdx.x % 32] = value;
    wait(current->warp->barrier, 32);
    return offered;
}

static void run_to_the_end() {
    body();
    current->done = true;
    _longjmp(scheduler, 1);
}

// Run a thread until it next waits. Returns whether it could run.
__attribute__((noinline)) static bool step(Thread& thread, char* stack) {
    if (thread.done || (thread.waits_at && thread.waits_at->passed == thread.waits_since)) return false;
    current = &thread;
    if (_setjmp(scheduler)) return true;
    if (thread.started) _longjmp(thread.resume, 1);
    thread.started = true;
    static ucontext_t start;
    getcontext(&start);
    start.uc_stack = {stack, 0, STACK};
    makecontext(&start, run_to_the_end, 0);
    return setcontext(&start);
}

// Run some blocks side by side. Returns whether they finished.
static bool run_together(int first_block, int count, int size, std::minstd_rand& random) {
    const size_t shared_bytes = __stop_shared - __start_shared;
    std::vector<Block> blocks(count, {{}, std::vector<char>(shared_bytes, 0x5a)});
    std::vector<Warp> warps(count * size / 32);
    std::vector<Thread> threads;
    for (int at = 0; at < count * size; at++) threads.push_back({&blocks[at / size], &warps[at / 32]});
    std::unique_ptr<char[]> stacks(new char[threads.size() * STACK]);
    idle_turns = 0;
    for (int left = threads.size(); left;) {
        if (++idle_turns > PATIENCE) return false;
        const int first = random() % warps.size() * 32;
        Block& block = blocks[first / size];
        blockIdx.x = first_block + first / size;
        memcpy(__start_shared, block.shared.data(), shared_bytes);
        bool moved = true;
        for (int spell = 1 + random() % 24; spell && moved; spell--) {
            moved = false;
            for (int at = first; at < first + 32; at++) {
                threadIdx.x = at % size;
                if (!step(threads[at], &stacks[at * STACK])) continue;
                moved = true;
                left -= threads[at].done;
            }
        }
        memcpy(block.shared.data(), __start_shared, shared_bytes);
    }
    return true;
}

template <typename... Types, size_t... places>
static void call(void (*kernel)(Types...), std::index_sequence<places...>) {
    kernel(*(Types*)arguments[places]...);
}

template <typename... Types>
static void call(void (*kernel)(Types...)) { call(kernel, std::index_sequence_for<Types...>()); }

}  // namespace stand_in

static void __syncthreads() {
    stand_in::wait(stand_in::current->block->barrier, blockDim.x);
    stand_in::idle_turns = 0;
}

template <typename Number>
static Number __shfl_xor_sync(unsigned, Number value, int gap) {
    const long long* offered = stand_in::share(value);
    return offered[threadIdx.x % 32 ^ gap];
}

static bool __any_sync(unsigned, bool value) {
    const long long* offered = stand_in::share(value);
    return std::count(offered, offered + 32, 1);
}

static void atomicAdd(int* total, int value) { *total += value; }

static unsigned __funnelshift_r(unsigned low, unsigned high, int shift) {
    return ((unsigned long long)high << 32 | low) >> shift;
}

#include SOURCE

// Run `blocks` blocks of `size` threads, `resident` at a time, and return whether they finished. As in CUDA's
// own launch, `values` holds the address of each argument.
extern "C" bool launch(const char* name, int blocks, int size, int resident, void** values) {
    using namespace stand_in;
    if (!strcmp(name, "train_banks")) body = [] { call(train_banks); };
    if (!strcmp(name, "learn_coalesced")) body = [] { call(learn_coalesced); };
    arguments = values;
    blockDim.x = size;
    std::minstd_rand random;
    for (int first = 0; first < blocks; first += resident)
        if (!run_together(first, min(resident, blocks - first), size, random)) return false;
    return true;
}
