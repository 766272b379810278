/* What SMPI offers beside MPI. It includes nothing else, as SMPI's users need not.
 *
 * usage: stated STEP... Every rank takes each step, and rank 0 prints what it finds. */
#include <mpi.h>

XBT_LOG_NEW_DEFAULT_CATEGORY(stated, "for the tests");

static int rank;

static void send_to_rank_1(void* data, int bytes) {
  if (rank == 0) MPI_Send(data, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
  if (rank == 1) MPI_Recv(data, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Far more than this computer has, were each rank to have its own. */
static void share(void) {
  const size_t size = (size_t)16 << 30;
  char* data = SMPI_SHARED_MALLOC(size);
  for (size_t at = 0; at < size; at += 1 << 20) data[at] = 1;
  send_to_rank_1(data, 1000000);
  rank % 2 == 0 ? SMPI_SHARED_FREE(data) : free(data);
}

static void share_partly(void) {
  const size_t size = 40 << 20, block[] = {100, size - 100};
  char* data = SMPI_PARTIAL_SHARED_MALLOC(size, block, 1);
  data[99] = data[size - 100] = (char)(7 + rank);
  data[8192] = 5;
  xbt_assert(data[8192 + (16 << 20)] == 5, "the block is not shared");
  send_to_rank_1(data, (int)size);
  xbt_assert(rank > 1 || (data[99] == 7 && data[size - 100] == 7), "rank %d lacks what is private", rank);
  free(data);
}

/* A turn takes 1 s at 1 Gf. Returns how many the ranks have made together. */
static int sample(const char* how) {
  int turns = 0, turn = 0, all = 0;
  if (strcmp(how, "local") == 0) {
    SMPI_SAMPLE_LOCAL(turn = 0, turn < 100, ++turn, 6, -1) {
      smpi_execute_flops(1e9);
      ++turns;
    }
  } else if (strcmp(how, "global") == 0) {
    SMPI_SAMPLE_GLOBAL(turn = 0, turn < 100, ++turn, 6, -1) {
      smpi_execute_flops(1e9);
      ++turns;
    }
  } else {
    SMPI_SAMPLE_LOCAL(turn = 0, turn < 100, ++turn, 50, 0.01) {
      smpi_execute_flops(1e9);
      ++turns;
    }
  }
  xbt_assert(turn == 100);
  MPI_Reduce(&turns, &all, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  return all;
}

/* Returns a figure of the step's own, or 0. */
static double take(const char* step, double value) {
  if (strncmp(step, "flops", 5) == 0) smpi_execute_flops(value);
  if (strncmp(step, "own-flops", 9) == 0) smpi_execute_flops(value * (rank + 1));
  if (strncmp(step, "seconds", 7) == 0) smpi_execute(value);
  if (strncmp(step, "benched", 7) == 0) smpi_execute_benched(value);
  if (strncmp(step, "sleep", 5) == 0) sleep((unsigned)value);
  if (strncmp(step, "pstate", 6) == 0) sg_host_set_pstate(sg_host_self(), (unsigned long)value);
  if (strncmp(step, "send", 4) == 0) {
    void* data = calloc((size_t)value + 1, 1);
    send_to_rank_1(data, (int)value);
    free(data);
  }
  if (strcmp(step, "share") == 0) share();
  if (strcmp(step, "share-partly") == 0) share_partly();
  if (strcmp(step, "log") == 0 && rank == 0) XBT_INFO("on %s", sg_host_self_get_name());
  if (strcmp(step, "joules") == 0) return sg_host_get_consumed_energy(sg_host_self());
  if (strcmp(step, "speed") == 0) return sg_host_get_speed(sg_host_self());
  return strncmp(step, "sample-", 7) == 0 ? sample(step + 7) : 0;
}

int main(int argc, char** argv) {
  struct timeval now;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int at = 1; at < argc; ++at) {
    const char* value = strchr(argv[at], '=');
    const double figure = take(argv[at], value != NULL ? strtod(value + 1, NULL) : 0);
    if (rank == 0) printf("%s at %.3f: %g\n", argv[at], MPI_Wtime(), figure);
  }
  return gettimeofday(&now, NULL) + MPI_Finalize();
}
