/* Send modes, wildcards, probes and requests, on 3 or more ranks. */
#include <stdlib.h>

#include "check.h"

static int me, size, left, right;

static void modes(void) {
  static char space[4 * (sizeof(int) + MPI_BSEND_OVERHEAD)];
  int got[4] = {0}, bytes = 0;
  void* detached = NULL;
  MPI_Request requests[4];
  for (int tag = 0; tag < 4; tag++) MPI_Irecv(&got[tag], 1, MPI_INT, left, tag, WORLD, &requests[tag]);
  MPI_Barrier(WORLD);
  MPI_Buffer_attach(space, sizeof space);
  MPI_Send(&me, 1, MPI_INT, right, 0, WORLD);
  MPI_Ssend(&me, 1, MPI_INT, right, 1, WORLD);
  MPI_Bsend(&me, 1, MPI_INT, right, 2, WORLD);
  MPI_Rsend(&me, 1, MPI_INT, right, 3, WORLD);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
  MPI_Buffer_detach(&detached, &bytes);
  CHECK(detached == space && bytes == sizeof space);
  for (int tag = 0; tag < 4; tag++) CHECK(got[tag] == left && requests[tag] == MPI_REQUEST_NULL);
}

static void wildcards_and_probes(void) {
  int data[64] = {0}, count = 0, senders = 0;
  if (me > 0) MPI_Send(data, me, MPI_INT, 0, 10 + me, WORLD);
  for (int i = 1; me == 0 && i < size; i++) {
    MPI_Status status;
    MPI_Message message = MPI_MESSAGE_NULL;
    if (i % 2 == 0) MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    if (i % 2 == 1) MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    CHECK(count == status.MPI_SOURCE && status.MPI_TAG == 10 + count);
    if (i % 2 == 0) MPI_Recv(data, 64, MPI_INT, status.MPI_SOURCE, MPI_ANY_TAG, WORLD, &status);
    if (i % 2 == 1) MPI_Mrecv(data, 64, MPI_INT, &message, &status);
    senders += status.MPI_SOURCE;
  }
  CHECK(me != 0 || senders == size * (size - 1) / 2);
  MPI_Barrier(WORLD);
}

static void persistent(void) {
  int out = 0, in = 0;
  MPI_Request requests[2];
  MPI_Recv_init(&in, 1, MPI_INT, left, 0, WORLD, &requests[0]);
  MPI_Send_init(&out, 1, MPI_INT, right, 0, WORLD, &requests[1]);
  for (int round = 0; round < 3; round++) {
    out = 100 * round + me;
    MPI_Startall(2, requests);
    for (int done = 0; !done;) MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
    CHECK(in == 100 * round + left && requests[0] != MPI_REQUEST_NULL);
  }
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
}

static void any_and_some(void) {
  int got[3] = {0}, index = 0, done = 0, indices[3];
  MPI_Request requests[3];
  for (int tag = 0; tag < 3; tag++) MPI_Irecv(&got[tag], 1, MPI_INT, left, tag, WORLD, &requests[tag]);
  MPI_Send(&me, 1, MPI_INT, right, 1, WORLD);
  MPI_Waitany(3, requests, &index, MPI_STATUS_IGNORE);
  CHECK(index == 1);
  MPI_Testsome(3, requests, &done, indices, MPI_STATUSES_IGNORE);
  CHECK(done == 0);
  MPI_Barrier(WORLD);
  MPI_Send(&me, 1, MPI_INT, right, 2, WORLD);
  MPI_Waitsome(3, requests, &done, indices, MPI_STATUSES_IGNORE);
  CHECK(done == 1 && indices[0] == 2);

  MPI_Status status;
  MPI_Cancel(&requests[0]);
  MPI_Wait(&requests[0], &status);
  MPI_Test_cancelled(&status, &done);
  CHECK(done);
  MPI_Waitany(3, requests, &index, MPI_STATUS_IGNORE);
  CHECK(index == MPI_UNDEFINED);
}

static void nobody_and_self(void) {
  int in = -1;
  MPI_Status status;
  MPI_Sendrecv(&me, 1, MPI_INT, MPI_PROC_NULL, 0, &in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);
  CHECK(in == -1 && status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG);
  MPI_Sendrecv(&me, 1, MPI_INT, 0, 0, &in, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &status);
  CHECK(in == me && status.MPI_SOURCE == 0);
}

static int handled;
static void count_error(MPI_Comm* comm, int* code, ...) { handled += *comm == WORLD && *code != MPI_SUCCESS; }

static void errors(void) {
  int two[2] = {1, 2}, one = 0, class = 0;
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(count_error, &handler);
  MPI_Comm_set_errhandler(WORLD, handler);
  MPI_Error_class(MPI_Send(two, 1, MPI_INT, size, 0, WORLD), &class);
  CHECK(class == MPI_ERR_RANK && handled == 1);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Error_class(MPI_Send(two, -1, MPI_INT, 0, 0, WORLD), &class);
  CHECK(class == MPI_ERR_COUNT);
  MPI_Barrier(WORLD);
  MPI_Error_class(MPI_Sendrecv(two, 2, MPI_INT, right, 0, &one, 1, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE), &class);
  CHECK(class == MPI_ERR_TRUNCATE);
  MPI_Errhandler_free(&handler);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &me);
  MPI_Comm_size(WORLD, &size);
  left = (me + size - 1) % size;
  right = (me + 1) % size;
  modes();
  MPI_Barrier(WORLD);
  wildcards_and_probes();
  persistent();
  any_and_some();
  nobody_and_self();
  errors();
  return finish();
}
