/* The simulated GPU shows the mistakes that it is there to show. */
#include "tests/unit/gpu/sample_kernels.h"

#include <cuda_runtime_api.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#define BLOCKS 8
#define WORDS (BLOCKS * FS_GPU_THREADS)

static uint32_t words[WORDS];

static void launch(enum fs_sample_kernel which, void *memory)
{
    struct fs_gpu_launch argument = {.tasks = memory, .pass = which};
    assert_int_equal(cudaLaunchKernel(fs_sample_kernel, (dim3){BLOCKS, 1, 1}, (dim3){FS_GPU_THREADS, 1, 1},
                                      (void *[]){&argument}, 0, NULL),
                     cudaSuccess);
}

static void *allocate(void)
{
    void *device = NULL;
    assert_int_equal(cudaMalloc(&device, sizeof words), cudaSuccess);
    return device;
}

static void run(int which)
{
    void *device = allocate();
    cudaMemset(device, 0, sizeof words);
    launch(which, device);
    cudaMemcpy(words, device, sizeof words, cudaMemcpyDeviceToHost);
    cudaFree(device);
}

static unsigned count_words(uint32_t value)
{
    unsigned count = 0;
    for (size_t i = 0; i < WORDS; i++)
        count += words[i] == value;
    return count;
}

static void collectives_follow_their_definitions(void **state)
{
    (void)state;
    run(FS_COLLECTIVES);
    assert_int_equal(count_words(1), WORDS);
}

static void threads_run_out_of_order_and_interleave(void **state)
{
    (void)state;
    run(FS_TAKE_TICKETS);
    assert_int_equal(words[0], WORDS - 1);
    static const size_t distances[] = {1, FS_GPU_WARP, FS_GPU_THREADS};
    for (size_t i = 0; i < FS_COUNT(distances); i++) {
        bool overtaken = false;
        for (size_t at = 1; at + distances[i] < WORDS; at += 2 * distances[i])
            overtaken |= words[at] > words[at + distances[i]];
        assert_true(overtaken);
    }
    run(FS_COUNT_UNSAFELY);
    assert_in_range(words[0], 1, WORDS - 1);
}

static void fresh_memory_holds_garbage(void **state)
{
    (void)state;
    for (int launches = 0; launches < 2; launches++) {
        run(FS_READ_SHARED);
        assert_int_equal(count_words(0), WORDS - FS_GPU_THREADS);
    }
    void *device = allocate();
    cudaMemcpy(words, device, sizeof words, cudaMemcpyDeviceToHost);
    assert_int_equal(count_words(0), 0);
    cudaFree(device);
}

static void nothing_happens_until_the_host_waits(void **state)
{
    (void)state;
    void *device = allocate();
    cudaEvent_t event;
    cudaEventCreateWithFlags(&event, 0);
    memset(words, 0, sizeof words);
    for (int byte = 1; byte <= 2; byte++) {
        cudaMemsetAsync(device, byte, sizeof words, NULL);
        cudaMemcpyAsync(words, device, sizeof words, cudaMemcpyDeviceToHost, NULL);
        if (byte == 1)
            cudaEventRecord(event, NULL);
    }
    assert_int_equal(count_words(0), WORDS);
    cudaEventSynchronize(event);
    assert_int_equal(count_words(0x01010101), WORDS);
    cudaStreamSynchronize(NULL);
    assert_int_equal(count_words(0x02020202), WORDS);
    cudaEventDestroy(event);
    cudaFree(device);
}

static void assert_fault(void (*mistake)(int), int argument, const char *message)
{
    FILE *log = tmpfile();
    assert_non_null(log);
    fflush(NULL);
    pid_t child = fork();
    if (!child) {
        dup2(fileno(log), STDERR_FILENO);
        mistake(argument);
        exit(EXIT_SUCCESS);
    }
    int status = 0;
    char text[1024] = "";
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(pread(fileno(log), text, sizeof text - 1, 0) > 0);
    fclose(log);
    assert_int_not_equal(status, 0);
    if (!strstr(text, message))
        fail_msg("\"%s\" is not in: %s", message, text);
}

static void wrong_kernels_are_faults(void **state)
{
    (void)state;
    assert_fault(run, FS_LOAD_MISALIGNED, "misaligned");
    assert_fault(run, FS_LOAD_PAST_THE_END, "not device memory");
    assert_fault(run, FS_MISS_A_BARRIER, "from thread 77: returned");
    assert_fault(run, FS_MISS_A_SHUFFLE, "not all threads reach");
    assert_fault(run, FS_SPLIT_A_BARRIER, "different places");
    assert_fault(run, FS_SPLIT_A_SHUFFLE, "different places");
}

static void launch_on_host_memory(int which)
{
    launch(which, words);
    cudaStreamSynchronize(NULL);
}

static void upload(int kind)
{
    cudaMemcpy(allocate(), words, sizeof words, kind);
}

static void upload_to_offset(int offset)
{
    cudaMemcpy((char *)allocate() + offset, words, sizeof words, cudaMemcpyHostToDevice);
}

static void wrong_host_code_is_a_fault(void **state)
{
    (void)state;
    assert_fault(launch_on_host_memory, FS_COUNT_UNSAFELY, "not device memory");
    assert_fault(upload, cudaMemcpyDeviceToHost, "goes from host to device");
    assert_fault(upload, cudaMemcpyHostToDevice, "device memory leaked");
    assert_fault(upload_to_offset, 1, "pass the end");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(collectives_follow_their_definitions),
        cmocka_unit_test(threads_run_out_of_order_and_interleave),
        cmocka_unit_test(fresh_memory_holds_garbage),
        cmocka_unit_test(nothing_happens_until_the_host_waits),
        cmocka_unit_test(wrong_kernels_are_faults),
        cmocka_unit_test(wrong_host_code_is_a_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
