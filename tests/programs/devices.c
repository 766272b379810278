/* CUDA and NCCL on tests/data/gpus.json, whose figures the expected times are worked out from. */
#include <cuda_runtime.h>
#include <math.h>
#include <nccl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "check.h"

enum { mb = 1000000 };
static int me, size;

#define OK(call) CHECK((call) == 0)
#define TAKES(microseconds, ...)                                                     \
  do {                                                                               \
    const double start = MPI_Wtime();                                                \
    __VA_ARGS__;                                                                     \
    const double took = 1e6 * (MPI_Wtime() - start);                                 \
    if (fabs(took - (microseconds)) >= 0.1) fprintf(stderr, "took %.3f us\n", took); \
    CHECK(fabs(took - (microseconds)) < 0.1);                                        \
  } while (0)

static char* on_gpu(int device, size_t bytes) {
  void* memory = NULL;
  OK(cudaSetDevice(device));
  OK(cudaMalloc(&memory, bytes));
  return memory;
}

static char* pinned(size_t bytes) {
  void* memory = NULL;
  OK(cudaMallocHost(&memory, bytes));
  return memset(memory, 7, bytes);
}

static void copies(void) {
  static char pageable[mb];
  char *host = pinned(mb), *second = on_gpu(1, mb), *first = on_gpu(0, mb);
  TAKES(110, OK(cudaMemcpy(first, host, mb, cudaMemcpyHostToDevice)));
  TAKES(520, OK(cudaMemcpy(second, first, mb, cudaMemcpyDefault)); OK(cudaDeviceSynchronize()));
  OK(cudaDeviceEnablePeerAccess(1, 0));
  TAKES(35, OK(cudaMemcpyPeer(second, 1, first, 0, mb)); OK(cudaDeviceSynchronize()));
  TAKES(510, OK(cudaMemcpy(pageable, second, mb, cudaMemcpyDeviceToHost)));
  CHECK(memcmp(pageable, host, mb) == 0);
}

static void streams(void) {
  char *host = pinned(mb), *back = pinned(mb), *second = on_gpu(1, mb), *first = on_gpu(0, mb);
  cudaStream_t a = NULL, b = NULL;
  cudaEvent_t before = NULL, after = NULL;
  OK(cudaStreamCreate(&a) || cudaStreamCreate(&b) || cudaEventCreate(&before) || cudaEventCreate(&after));
  const enum cudaMemcpyKind any = cudaMemcpyDefault;
  /* One stream goes in turn; two share the link to the switch, unless they go opposite ways. */
  TAKES(220, cudaMemcpyAsync(first, host, mb, any, a); cudaMemcpyAsync(second, host, mb, any, a);
        cudaStreamSynchronize(a));
  TAKES(210, cudaMemcpyAsync(first, host, mb, any, a); cudaMemcpyAsync(second, host, mb, any, b);
        cudaDeviceSynchronize());
  TAKES(110, cudaMemcpyAsync(first, host, mb, any, a); cudaMemcpyAsync(back, second, mb, any, b);
        cudaDeviceSynchronize());
  /* The default stream waits for the others. */
  TAKES(220, cudaMemcpyAsync(first, host, mb, any, a); cudaMemcpy(back, second, mb, any));

  memset(host, 9, mb);
  OK(cudaEventRecord(before, a) || cudaMemcpyAsync(first, host, mb, any, a) || cudaEventRecord(after, a));
  OK(cudaStreamWaitEvent(b, after, 0) || cudaMemcpyAsync(back, first, mb, any, b));
  CHECK(cudaEventQuery(after) == cudaErrorNotReady && back[0] == 7);
  TAKES(219.95, OK(cudaStreamSynchronize(b)));
  float milliseconds = 0;
  OK(cudaEventElapsedTime(&milliseconds, before, after));
  CHECK(back[mb - 1] == 9 && fabs(milliseconds - 0.11) < 1e-5);
}

/* Which calls keep the host, by "API synchronization behavior" in CUDA's manual. */
static void waiting(void) {
  char *host = pinned(mb), *back = pinned(mb), *second = on_gpu(1, mb), *first = on_gpu(0, mb);
  const enum cudaMemcpyKind any = cudaMemcpyDefault;
  cudaStream_t a = NULL;
  OK(cudaStreamCreate(&a) || cudaMemset(host, 1, mb));
  CHECK(host[mb - 1] == 1);
  OK(cudaMemcpyAsync(back, host, mb, any, a));
  CHECK(back[mb - 1] == 1);
  TAKES(0, OK(cudaMemsetAsync(back, 2, mb, a) || cudaMemcpyAsync(first, host, mb, any, a)));
  CHECK(cudaStreamQuery(NULL) == cudaErrorNotReady);
  TAKES(0, OK(cudaMemset(first, 3, mb) || cudaMemcpy(first, first + 8, 8, any)));
  OK(cudaDeviceSynchronize());

  /* A copy between two GPUs comes after all earlier work of both, and before all later work. */
  OK(cudaSetDevice(1) || cudaStreamCreateWithFlags(&a, cudaStreamNonBlocking));
  for (char peer = 0; peer < 2; ++peer) {
    OK(cudaMemset(host, 4 + peer, mb) || cudaMemcpyAsync(second, host, mb, any, a) || cudaSetDevice(0));
    TAKES(0, OK(peer ? cudaMemcpyPeer(first, 0, second, 1, 8) : cudaMemcpy(first, second, 8, any)));
    OK(cudaMemcpyAsync(back, first, 8, any, a) || cudaStreamSynchronize(a));
    CHECK(back[0] == 4 + peer);
  }

  /* A destroyed stream's work is still its own device's. */
  OK(cudaMemcpyAsync(second, host, mb, any, a) || cudaStreamDestroy(a));
  TAKES(0, OK(cudaDeviceSynchronize()));
  TAKES(110, OK(cudaSetDevice(1) || cudaDeviceSynchronize()));
}

static void mistakes(void) {
  char *device = on_gpu(0, 100), local[8] = "intact", *host = pinned(200);
  void* none = NULL;
  CHECK(cudaMemcpy(local, host, 200, cudaMemcpyHostToDevice) == cudaErrorInvalidValue && strcmp(local, "intact") == 0);
  CHECK(cudaGetLastError() == cudaErrorInvalidValue);
  CHECK(cudaGetLastError() == cudaSuccess);
  CHECK(cudaMemcpy(device + 50, host, 51, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
  CHECK(cudaMemset(local, 0, 8) == cudaErrorInvalidValue && cudaFree(host) == cudaErrorInvalidValue);
  CHECK(cudaSetDevice(2) == cudaErrorInvalidDevice && cudaMalloc(&none, 1 << 30) == cudaErrorMemoryAllocation);
  OK(cudaFree(device));
  CHECK(cudaMemcpy(host, device, 1, cudaMemcpyDeviceToHost) == cudaErrorInvalidValue);
}

static void untimed(void) {
  char *host = pinned(mb), *device = on_gpu(0, mb);
  cudaEvent_t pending = NULL, unrecorded = NULL, plain = NULL;
  float milliseconds = 0;
  OK(cudaEventCreate(&pending) || cudaEventCreate(&unrecorded));
  OK(cudaEventCreateWithFlags(&plain, cudaEventDisableTiming) || cudaEventRecord(plain, 0));
  OK(cudaMemcpyAsync(device, host, mb, cudaMemcpyDefault, 0) || cudaEventRecord(pending, 0));
  for (int i = 0; i < 2; ++i) {
    CHECK(cudaEventElapsedTime(&milliseconds, pending, i ? plain : unrecorded) == cudaErrorInvalidResourceHandle);
    CHECK(cudaEventElapsedTime(&milliseconds, i ? plain : unrecorded, pending) == cudaErrorInvalidResourceHandle);
  }
  CHECK(cudaEventElapsedTime(&milliseconds, pending, pending) == cudaErrorNotReady);
  OK(cudaDeviceSynchronize());
}

static void overlaps(void) {
  enum { page = 4096, two_pages = 2 * page, four_pages = 4 * page };
  static _Alignas(page) char pages[four_pages];
  OK(cudaHostRegister(pages + page, two_pages, 0));
  CHECK(cudaHostRegister(pages + two_pages, two_pages, 0) == cudaErrorHostMemoryAlreadyRegistered);
  CHECK(cudaHostRegister(pages, two_pages, 0) == cudaErrorHostMemoryAlreadyRegistered);
  CHECK(cudaHostRegister(pages, four_pages, 0) == cudaErrorHostMemoryAlreadyRegistered);
  OK(cudaHostRegister(pages, page, 0) || cudaHostUnregister(pages) || cudaHostUnregister(pages + page));
}

static void mpi_on_devices(void) {
  int *values = (int*)on_gpu(me % 2, mb), *sums = (int*)on_gpu(me % 2, mb), *host = (int*)pinned(mb);
  for (int count = 1; count <= mb / 4; count *= 500) {
    for (int i = 0; i < count; ++i) host[i] = i + me;
    OK(cudaMemcpy(values, host, count * sizeof(int), cudaMemcpyDefault));
    MPI_Allreduce(values, sums, count, MPI_INT, MPI_SUM, WORLD);
    MPI_Sendrecv(sums, count, MPI_INT, (me + 1) % size, 0, host, count, MPI_INT, (me + size - 1) % size, 0, WORLD,
                 MPI_STATUS_IGNORE);
    CHECK(host[count - 1] == size * (count - 1) + size * (size - 1) / 2);
  }
}

static void nccl(void) {
  enum { count = mb / 4 };
  float *input = (float*)on_gpu(me % 2, mb), *output = (float*)on_gpu(me % 2, (size_t)size * mb),
        *host = (float*)pinned(mb);
  ncclUniqueId id;
  ncclComm_t comm;
  if (me == 0) OK(ncclGetUniqueId(&id));
  MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, WORLD);
  for (int i = 0; i < count; ++i) host[i] = (float)(me + 1);
  OK(cudaMemcpy(input, host, mb, cudaMemcpyDefault));
  OK(ncclCommInitRank(&comm, size, id, me));
#define GIVES(call, at, value)                                          \
  OK(call);                                                             \
  OK(cudaMemcpy(host, output + (at), sizeof *host, cudaMemcpyDefault)); \
  CHECK(host[0] == (float)(value))
  if (size == 2) {
    /* The launch, and two steps round a ring. The long ones move half over NVLink, in two slices with a fence each. */
    TAKES(6 + 2 * (2 * 3 + 12.5), ncclAllReduce(input, output, count, ncclFloat, ncclSum, comm, 0);
          cudaDeviceSynchronize());
    TAKES(6 + 2, ncclAllReduce(input, output, 1, ncclFloat, ncclSum, comm, 0); cudaDeviceSynchronize());
  }
  GIVES(ncclAllReduce(input, output, count, ncclFloat, ncclAvg, comm, 0), count - 1, (size + 1) / 2.0);
  GIVES(ncclBroadcast(input, output, count, ncclFloat, 1, comm, 0), 5, 2);
  GIVES(ncclAllGather(input, output, count, ncclFloat, comm, 0), (size_t)size * count - 1, size);
  GIVES(ncclReduceScatter(input, output, 10, ncclFloat, ncclMin, comm, 0), 9, 1);
  GIVES(ncclReduce(input, output, 1, ncclFloat, ncclMax, 0, comm, 0), 0, me == 0 ? size : 1);
  OK(ncclGroupStart() || ncclSend(input, count, ncclFloat, (me + size - 1) % size, comm, 0));
  GIVES(ncclRecv(output, count, ncclFloat, (me + 1) % size, comm, 0) || ncclGroupEnd(), 0, (me + 1) % size + 1);
  CHECK(ncclAllReduce(&id, output, 1, ncclFloat, ncclSum, comm, 0) == ncclInvalidArgument);
  OK(ncclCommDestroy(comm));
}

static void nccl_arguments(void) {
  ncclUniqueId id;
  ncclComm_t comms[2] = {NULL, NULL};
  CHECK(ncclGetVersion(NULL) == ncclInvalidArgument && ncclGetUniqueId(NULL) == ncclInvalidArgument);
  CHECK(ncclCommInitAll(NULL, 1, NULL) == ncclInvalidArgument);
  CHECK(ncclCommInitAll(comms, -1, NULL) == ncclInvalidArgument);
  CHECK(ncclCommInitAll(comms, 1, (int[]){2}) == ncclUnhandledCudaError);
  CHECK(ncclCommInitAll(comms, 2, (int[]){1, 1}) == ncclInvalidUsage);
  OK(ncclGetUniqueId(&id) || ncclCommInitAll(comms, 2, NULL));
  CHECK(ncclCommCount(comms[0], NULL) == ncclInvalidArgument);
  CHECK(ncclCommUserRank(comms[0], NULL) == ncclInvalidArgument);
  CHECK(ncclCommCuDevice(comms[0], NULL) == ncclInvalidArgument);
  OK(ncclCommDestroy(comms[0]) || ncclCommDestroy(comms[1]) || ncclCommDestroy(NULL));
  CHECK(ncclCommInitRank(NULL, 1, id, 0) == ncclInvalidArgument);
  CHECK(ncclCommInitRank(comms, 1, id, 1) == ncclInvalidArgument && comms[0] == NULL);
}

static void nccl_groups(void) {
  char* host = pinned(3);
  ncclComm_t comm = NULL;
  host[0] = 1;
  OK(ncclCommInitAll(&comm, 1, NULL));
  CHECK(ncclGroupEnd() == ncclInvalidUsage);
  CHECK(ncclSend(host, 1, ncclChar, 0, comm, 0) == ncclInvalidUsage);
  CHECK(ncclRecv(host, 1, ncclChar, 0, comm, 0) == ncclInvalidUsage);

  /* One bad call fails the outermost group, and the good ones do not run. */
  OK(ncclGroupStart() || ncclSend(host, 1, ncclChar, 0, comm, 0) || ncclRecv(host + 1, 1, ncclChar, 0, comm, 0));
  OK(ncclGroupStart());
  CHECK(ncclBcast(host, 1, ncclChar, 1, comm, 0) == ncclInvalidArgument);
  OK(ncclGroupEnd());
  CHECK(ncclGroupEnd() == ncclInvalidArgument);

  OK(ncclGroupStart() || ncclSend(host, 1, ncclChar, 0, comm, 0) || ncclRecv(host + 2, 1, ncclChar, 0, comm, 0));
  OK(ncclGroupEnd() || cudaDeviceSynchronize());
  CHECK(host[1] == 7 && host[2] == 1);
}

static void visible(void) {
  int count = 0;
  struct cudaDeviceProp properties;
  OK(cudaGetDeviceCount(&count) || cudaGetDeviceProperties(&properties, 0));
  CHECK(count == 1 && properties.pciBusID == 1);
}

static void kernel(void) { cudaLaunchKernel(&me, (dim3){1, 1, 1}, (dim3){1, 1, 1}, NULL, 0, 0); }

/* With --fold-memory, nothing touches the pages. */
static void folded(void) {
  const size_t bytes = (size_t)256 << 20;
  void *from = NULL, *to = NULL, *host = NULL;
  CHECK(cudaMalloc(&from, bytes) == cudaSuccess && cudaMalloc(&to, bytes) == cudaSuccess);
  MPI_Alloc_mem((MPI_Aint)bytes, MPI_INFO_NULL, (void*)&host);
  CHECK(cudaMemcpy(host, to, bytes, cudaMemcpyDeviceToHost) == cudaSuccess);
  CHECK(cudaMemset(from, 1, bytes) == cudaSuccess);
  CHECK(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToDevice) == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess);
  struct rusage usage;
  CHECK(getrusage(RUSAGE_SELF, &usage) == 0 && (size_t)usage.ru_maxrss < bytes / 2048);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &me);
  MPI_Comm_size(WORLD, &size);
  const struct {
    const char* name;
    void (*run)(void);
  } parts[] = {{"copies", copies},          {"streams", streams},   {"mistakes", mistakes},
               {"mpi", mpi_on_devices},     {"nccl", nccl},         {"visible", visible},
               {"kernel", kernel},          {"waiting", waiting},   {"folded", folded},
               {"untimed", untimed},        {"overlaps", overlaps}, {"nccl-arguments", nccl_arguments},
               {"nccl-groups", nccl_groups}};
  size_t at = 0;
  while (at < sizeof parts / sizeof *parts && strcmp(parts[at].name, argv[1]) != 0) ++at;
  CHECK(at < sizeof parts / sizeof *parts);
  parts[at].run();
  return finish();
}
