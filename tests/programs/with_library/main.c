#include "../check.h"

int* counter(void);
int times_started(void);

int main(int argc, char** argv) {
  int me = 0, size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &me);
  MPI_Comm_size(WORLD, &size);
  *counter() += me;
  MPI_Sendrecv_replace(counter(), 1, MPI_INT, (me + 1) % size, 0, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
  CHECK(*counter() == 100 + (me + size - 1) % size);
  CHECK(times_started() == 1);
  return finish();
}
