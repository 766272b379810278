/* Times one loop in the manner of a published suite, and prints it in that suite's form.
 * usage: suite_loops NAME */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

enum { warm_ups = 24, turns = 48, largest = 32768, widest = 64 };
static int me, p, bytes, turn, window = widest;
static char *out, *in;
static MPI_Win win;

static void send_window(int sends, int receives, int is_answered) {
  MPI_Request requests[2 * widest];
  const int partner = (me + p / 2) % p;
  int open = 0;
  for (int i = 0; i < window && receives; i++) MPI_Irecv(in, bytes, MPI_CHAR, partner, 0, WORLD, &requests[open++]);
  for (int i = 0; i < window && sends; i++) MPI_Isend(out, bytes, MPI_CHAR, partner, 0, WORLD, &requests[open++]);
  MPI_Waitall(open, requests, MPI_STATUSES_IGNORE);
  if (is_answered && me < p / 2) MPI_Recv(in, 1, MPI_CHAR, partner, 1, WORLD, MPI_STATUS_IGNORE);
  if (is_answered && me >= p / 2) MPI_Send(out, 1, MPI_CHAR, partner, 1, WORLD);
}

static void one_way(void) { send_window(me < p / 2, me >= p / 2, 1); }
static void two_ways(void) { send_window(1, 1, 1); }
static void scatter_a_sum(void) { MPI_Reduce_scatter_block(out, in, bytes / 4 / p, MPI_INT, MPI_SUM, WORLD); }

static void bcast_from_next_root(void) {
  MPI_Bcast((turn % p == me ? out : in) + (size_t)turn * largest, bytes, MPI_BYTE, turn % p, WORLD);
}

static void iallreduce(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(out, in, bytes / 4, MPI_INT, MPI_SUM, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void locked_put(void) {
  if (me != 0) return;
  MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
  MPI_Put(out, bytes, MPI_CHAR, 1, 0, bytes, MPI_CHAR, win);
  MPI_Win_unlock(1, win);
}

static void fenced_gets(void) {
  MPI_Win_fence(0, win);
  for (int i = 0; i < window && me == 0; i++)
    MPI_Get(out + (size_t)i * bytes, bytes, MPI_CHAR, 1, 0, bytes, MPI_CHAR, win);
  MPI_Win_fence(0, win);
}

struct Test {
  const char* name;
  void (*turn)(void);
  int barriers; /* before each turn */
  char figure;  /* rank 0's time or rate, the mean time or the senders' mean rate, or IMB's rate of messages */
  const char* heading;
};

#define RATES "# Size MB/s\n"
#define TIMES "# Datatype: MPI_INT.\n# Size Avg Latency(us)\n"
static const struct Test tests[] = {
    {"bw", one_way, 0, 'r', "# OSU MPI Bandwidth Test v7.4\n" RATES},
    {"mbw_mr", one_way, 2, 's',
     "# OSU MPI Multiple Bandwidth / Message Rate Test v7.4\n# [ pairs: 2 ] [ window size: 4 ]\n" RATES},
    {"reduce_scatter_block", scatter_a_sum, 1, 'm', "# OSU MPI Reduce_scatter_block Latency Test v7.4\n" TIMES},
    {"iallreduce", iallreduce, 1, 'm', "# OSU MPI Non-blocking Allreduce Latency Test v7.4\n# Size Pure Comm.(us)\n"},
    {"put", locked_put, 0, 't', "# OSU MPI_Put Latency Test v7.4\n# Synchronization: MPI_Win_lock/unlock\n" TIMES},
    {"get_bw", fenced_gets, 0, 'r', "# OSU MPI_Get Bandwidth Test v7.4\n# Synchronization: MPI_Win_fence\n" RATES},
    {"Uniband", one_way, 0, 'i',
     "# Intel(R) MPI Benchmarks 2019\n# Benchmarking Uniband\n# #processes = 4\n#bytes Mbytes/sec Msg/sec\n"},
    {"Biband", two_ways, 0, 'i',
     "# Intel(R) MPI Benchmarks 2019\n# Benchmarking Biband\n# #processes = 4\n#bytes Mbytes/sec Msg/sec\n"},
    {"Bcast", bcast_from_next_root, 1, 'm',
     "# IMB-MPI1 -root_shift on -off_cache -1\n# MPI_Datatype : MPI_BYTE\n# Benchmarking Bcast\n# #processes = "
     "4\n#bytes t_avg[usec]\n"}};

static double mean_time_of(const struct Test* test) {
  double sum = 0;
  MPI_Barrier(WORLD);
  for (turn = 0; turn < warm_ups + turns; turn++) {
    for (int i = 0; i < test->barriers; i++) MPI_Barrier(WORLD);
    const double start = MPI_Wtime();
    test->turn();
    if (turn >= warm_ups) sum += MPI_Wtime() - start;
  }
  return sum / turns;
}

static void print_row(const struct Test* test, double own) {
  double sum = 0, most = 0;
  const double counted = test->figure == 's' && me >= p / 2 ? 0 : own, pairs = p / 2.0;
  MPI_Reduce(&counted, &sum, 1, MPI_DOUBLE, MPI_SUM, 0, WORLD);
  MPI_Reduce(&own, &most, 1, MPI_DOUBLE, MPI_MAX, 0, WORLD);
  if (me != 0) return;
  if (test->figure == 't' || test->figure == 'm')
    printf("%d %.4f\n", bytes, 1e6 * (test->figure == 't' ? own : sum / p));
  if (test->figure == 'r' || test->figure == 's')
    printf("%d %.4f\n", bytes, 1e-6 * bytes * window * pairs / (test->figure == 'r' ? own : sum / pairs));
  if (test->figure == 'i') printf("%d 1 %.0f\n", bytes, window * (test->turn == two_ways ? p : pairs) / most);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &me);
  MPI_Comm_size(WORLD, &p);
  out = calloc(warm_ups + turns, largest);
  in = calloc(warm_ups + turns, largest);
  MPI_Win_create(in, largest, 1, MPI_INFO_NULL, WORLD, &win);
  for (const struct Test* test = tests; test < tests + sizeof tests / sizeof *tests; test++) {
    if (strcmp(test->name, argv[1]) != 0) continue;
    if (test->figure == 's') window = 4;
    if (me == 0) printf("%s", test->heading);
    for (bytes = 64; bytes <= largest; bytes *= 8) print_row(test, mean_time_of(test));
  }
  MPI_Win_free(&win);
  return MPI_Finalize();
}
