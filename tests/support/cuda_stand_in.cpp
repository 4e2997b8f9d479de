// Enough of CUDA to run feedback.cu on a CPU. A block's threads take turns, and change over wherever
// they would wait for each other. That checks the kernel's arithmetic, and cannot find a race.
#include <ucontext.h>

#include <tuple>
#include <utility>
#include <vector>

#define __device__
#define __global__
#define __launch_bounds__(threads)
#define __shared__ static
#define __popc __builtin_popcount

static struct { int x; } threadIdx, blockIdx, blockDim;
static ucontext_t scheduler, threads[1024];
static void** arguments;
static int finished;

static void __syncthreads() { swapcontext(&threads[threadIdx.x], &scheduler); }

static unsigned __funnelshift_r(unsigned low, unsigned high, int shift) {
    return ((unsigned long long)high << 32 | low) >> shift;
}

template <typename Number>
static Number __shfl_xor_sync(unsigned, Number value, int gap) {
    static Number offered[1024];
    offered[threadIdx.x] = value;
    __syncthreads();
    value = offered[threadIdx.x ^ gap];
    __syncthreads();
    return value;
}

#include KERNEL

template <typename... Types, size_t... places>
static void call(void (*kernel)(Types...), std::index_sequence<places...>) {
    kernel(*(Types*)arguments[places]...);
}

template <typename... Types>
static void call(void (*kernel)(Types...)) { call(kernel, std::index_sequence_for<Types...>()); }

static void run_thread() {
    call(train_banks);
    finished++;
}

// As in CUDA's own launch, `values` holds the address of each argument.
extern "C" void launch(int blocks, int size, void** values) {
    const size_t stack = 1 << 16;
    std::vector<char> stacks(size * stack);
    arguments = values;
    blockDim.x = size;
    for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) {
        for (int thread = 0; thread < size; thread++) {
            getcontext(&threads[thread]);
            threads[thread].uc_stack.ss_sp = &stacks[thread * stack];
            threads[thread].uc_stack.ss_size = stack;
            threads[thread].uc_link = &scheduler;
            makecontext(&threads[thread], run_thread, 0);
        }
        for (finished = 0; finished < size;)
            for (threadIdx.x = 0; threadIdx.x < size; threadIdx.x++) swapcontext(&scheduler, &threads[threadIdx.x]);
    }
}
