/* Finds the largest MPI_Send that returns before its receive is posted.
 * usage: bisect polling|outside [RECEIVER]
 * Until it posts the receive, the receiver polls with MPI_Iprobe, or sleeps outside MPI. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "check.h"

enum { largest = 1 << 22, pause_ms = 40 };
static int me, receiver, polls;

static void linger(void) {
  const struct timespec pause = {0, polls ? 20 * 1000 : 1000 * 1000};
  for (const double start = MPI_Wtime(); MPI_Wtime() - start < pause_ms * 1e-3; nanosleep(&pause, NULL)) {
    int found = 0;
    if (polls) MPI_Iprobe(0, 1, WORLD, &found, MPI_STATUS_IGNORE);
  }
}

static int returns_early(char* data, int bytes) {
  int early = 0;
  MPI_Barrier(WORLD);
  if (me == 0) {
    /* The receiver must have left the barrier, in which it polls. */
    nanosleep(&(struct timespec){0, 4L * 1000 * 1000}, NULL);
    const double start = MPI_Wtime();
    MPI_Send(data, bytes, MPI_BYTE, receiver, 0, WORLD);
    early = MPI_Wtime() - start < pause_ms * 1e-3 / 2;
  } else if (me == receiver) {
    linger();
    MPI_Recv(data, bytes, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Bcast(&early, 1, MPI_INT, 0, WORLD);
  return early;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &me);
  polls = argc > 1 && strcmp(argv[1], "polling") == 0;
  receiver = argc > 2 ? atoi(argv[2]) : 1;
  char* data = calloc(largest, 1);
  int early = -1, late = largest;
  while (late - early > 1) {
    const int middle = (early + late) / 2;
    *(returns_early(data, middle) ? &early : &late) = middle;
  }
  if (me == 0) printf("%d\n", early);
  free(data);
  return MPI_Finalize();
}
