/* kernels KERNEL BYTES SWEEPS: each rank sweeps over so many bytes, and rank 0 prints the GB/s of all together. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { width = 512 };

static double *a, *b, *c;
static long n;

/* Each returns the bytes that it names, as STREAM counts them. */
static double triad(void) {
#ifdef _OPENMP
#pragma omp parallel for
#endif
  for (long i = 0; i < n; i++) a[i] = b[i] + 3 * c[i];
  return 24.0 * (double)n;
}

static double stencil(void) {
  for (long i = width; i < n - width; i++) a[i] = 0.25 * (b[i - 1] + b[i + 1] + b[i - width] + b[i + width]);
  return 16.0 * (double)n;
}

static double copy(void) {
  memcpy(a, b, n * sizeof *a);
  return 16.0 * (double)n;
}

/* One word of every eighth line. */
static double sparse(void) {
  double sum = 0;
  for (long i = 0; i < n; i += 64) sum += a[i] + b[i] + c[i];
  a[0] = sum;
  return 3.0 * (double)n;
}

static double registers(void) {
  double x = a[0];
  for (long i = 0; i < n; i++) x = x * 0.999 + 0.001;
  a[0] = x;
  return 24.0 * (double)n;
}

/* These take about as long as a triad, on some ranks or in some sweeps. */
static int rank;

static double other_work(void) {
  const long whole = n;
  n = n * 2 / 3;
  registers();
  n = whole;
  return 0;
}
static double odd_ranks(void) { return rank % 2 == 1 ? triad() : other_work(); }
static double alternating(void) {
  static int sweeps = 0;
  return sweeps++ % 2 == 1 ? triad() : other_work();
}

/* A whole triad and under half of one by turns, between the same calls. */
static double long_and_short(void) {
  static int sweeps = 0;
  const long whole = n;
  if (sweeps++ % 2 == 1) n = n * 9 / 20;
  const double bytes = triad();
  n = whole;
  return bytes;
}

/* From a tenth of the data to all of it, in 60 sweeps. */
static double growing(void) {
  static long sweeps = 0;
  const long whole = n;
  if (sweeps < 60) n = n / 10 + n * 9 / 10 * sweeps++ / 60;
  const double bytes = triad();
  n = whole;
  return bytes;
}

/* All sweeps open alike. */
static double now_and_then(void) {
  static int sweeps = 0;
  registers();
  return sweeps++ % 2 == 1 ? triad() : 0;
}

/* Plane by plane down a pipeline, so no burst meets its data twice, and the two ends make other calls. */
static double wavefront(void) {
  enum { planes = 50 };
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const long plane = n / planes;
  for (long first = 0; first < planes * plane; first += plane) {
    if (rank > 0) MPI_Recv(NULL, 0, MPI_BYTE, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (long i = first; i < first + plane; i++) a[i] = b[i] + 3 * c[i];
    if (rank < size - 1) MPI_Send(NULL, 0, MPI_BYTE, rank + 1, 0, MPI_COMM_WORLD);
  }
  return 24.0 * planes * (double)plane;
}

/* Its reads each fetch a line for eight rows, as long as the cache holds a column. */
static double transpose(void) {
  enum { side = 1024 };
  for (long i = 0; i < side && n >= (long)side * side; i++) {
    for (long j = 0; j < side; j++) a[i * side + j] = b[j * side + i];
  }
  return 16.0 * side * side;
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    double (*sweep)(void);
  } kernels[] = {{"triad", triad},
                 {"stencil", stencil},
                 {"copy", copy},
                 {"sparse", sparse},
                 {"registers", registers},
                 {"odd_ranks", odd_ranks},
                 {"alternating", alternating},
                 {"long_and_short", long_and_short},
                 {"growing", growing},
                 {"now_and_then", now_and_then},
                 {"wavefront", wavefront},
                 {"transpose", transpose}};
  double (*sweep)(void) = NULL;
  for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++) {
    if (argc == 4 && strcmp(argv[1], kernels[i].name) == 0) sweep = kernels[i].sweep;
  }
  if (sweep == NULL) return 2;

  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  n = atol(argv[2]) / 24;
  a = malloc(3 * n * sizeof *a);
  b = a + n;
  c = b + n;
  for (long i = 0; i < 3 * n; i++) a[i] = 1;

  double bytes = 0;
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (int left = atoi(argv[3]); left > 0; left--) {
    bytes += sweep();
    MPI_Barrier(MPI_COMM_WORLD);
  }
  const double seconds = MPI_Wtime() - start;
  MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("%g\n", bytes / seconds / 1e9);
  free(a);
  return MPI_Finalize();
}
