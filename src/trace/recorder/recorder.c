/* Traces a program under a real MPI library, through PMPI, into the OTF2 archive that MPIEMU_TRACE names.
 *
 *   mpicc -O2 -shared -fPIC recorder.c -o recorder.so -lotf2
 *   mpirun -x LD_PRELOAD=$PWD/recorder.so -x MPIEMU_TRACE=app.trace ./app
 *
 * It follows the C interface, in programs that call MPI from one thread at a time. */
#include "recorder.h"

/* Point to point */

#define SEND(name, flags)                                                                                        \
  int MPI_##name(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {               \
    ENTER(name);                                                                                                 \
    const int code = PMPI_##name(data, count, type, to, tag, comm);                                              \
    if (happened(code)) write_send(send_of(data, count, type, to, tag, comm, flags), NULL);                      \
    return leave(code);                                                                                          \
  }                                                                                                              \
  int MPI_##name##_init(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,          \
                        MPI_Request* request) {                                                                  \
    const int code = PMPI_##name##_init(data, count, type, to, tag, comm, request);                              \
    if (happened(code)) remember(*request, send_of(data, count, type, to, tag, comm, flags))->is_persistent = 1; \
    return code;                                                                                                 \
  }
#define START_SEND(name, flags)                                                                            \
  int MPI_##name(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,           \
                 MPI_Request* request) {                                                                   \
    ENTER(name);                                                                                           \
    const int code = PMPI_##name(data, count, type, to, tag, comm, request);                               \
    if (happened(code)) write_start(remember(*request, send_of(data, count, type, to, tag, comm, flags))); \
    return leave(code);                                                                                    \
  }

SEND(Send, 0)
SEND(Ssend, flag_synchronous)
SEND(Bsend, flag_buffered)
SEND(Rsend, 0)
START_SEND(Isend, 0)
START_SEND(Issend, flag_synchronous)
START_SEND(Ibsend, flag_buffered)
START_SEND(Irsend, 0)

int MPI_Recv(void* data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status* status) {
  ENTER(Recv);
  status = statuses_for(status, 1);
  const int code = PMPI_Recv(data, count, type, from, tag, comm, status);
  if (happened(code)) write_receive(receive_of(type, comm), status);
  return leave(code);
}

int MPI_Irecv(void* data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Request* request) {
  ENTER(Irecv);
  const int code = PMPI_Irecv(data, count, type, from, tag, comm, request);
  if (happened(code) && from != MPI_PROC_NULL) write_start(remember(*request, receive_of(type, comm)));
  return leave(code);
}

int MPI_Recv_init(void* data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Request* request) {
  const int code = PMPI_Recv_init(data, count, type, from, tag, comm, request);
  if (happened(code) && from != MPI_PROC_NULL) remember(*request, receive_of(type, comm))->is_persistent = 1;
  return code;
}

int MPI_Sendrecv(const void* out, int out_count, MPI_Datatype out_type, int to, int out_tag, void* in, int in_count,
                 MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm, MPI_Status* status) {
  ENTER(Sendrecv);
  status = statuses_for(status, 1);
  const int code =
      PMPI_Sendrecv(out, out_count, out_type, to, out_tag, in, in_count, in_type, from, in_tag, comm, status);
  if (happened(code)) write_send(send_of(out, out_count, out_type, to, out_tag, comm, 0), NULL);
  if (happened(code)) write_receive(receive_of(in_type, comm), status);
  return leave(code);
}

int MPI_Sendrecv_replace(void* data, int count, MPI_Datatype type, int to, int out_tag, int from, int in_tag,
                         MPI_Comm comm, MPI_Status* status) {
  ENTER(Sendrecv_replace);
  status = statuses_for(status, 1);
  const int code = PMPI_Sendrecv_replace(data, count, type, to, out_tag, from, in_tag, comm, status);
  if (happened(code)) write_send(send_of(data, count, type, to, out_tag, comm, 0), NULL);
  if (happened(code)) write_receive(receive_of(type, comm), status);
  return leave(code);
}

/* A probe's wait shows in the receive that follows it. A matched one's receive needs its communicator. */
static MPI_Comm last_probed;

int MPI_Probe(int from, int tag, MPI_Comm comm, MPI_Status* status) {
  ENTER(Probe);
  return leave(PMPI_Probe(from, tag, comm, status));
}

int MPI_Iprobe(int from, int tag, MPI_Comm comm, int* found, MPI_Status* status) {
  ENTER(Iprobe);
  return leave(PMPI_Iprobe(from, tag, comm, found, status));
}

int MPI_Mprobe(int from, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* status) {
  ENTER(Mprobe);
  return leave(PMPI_Mprobe(from, tag, last_probed = comm, message, status));
}

int MPI_Improbe(int from, int tag, MPI_Comm comm, int* found, MPI_Message* message, MPI_Status* status) {
  ENTER(Improbe);
  const int code = PMPI_Improbe(from, tag, comm, found, message, status);
  if (*found) last_probed = comm;
  return leave(code);
}

int MPI_Mrecv(void* data, int count, MPI_Datatype type, MPI_Message* message, MPI_Status* status) {
  ENTER(Mrecv);
  status = statuses_for(status, 1);
  const int code = PMPI_Mrecv(data, count, type, message, status);
  if (happened(code)) write_receive(receive_of(type, last_probed), status);
  return leave(code);
}

int MPI_Imrecv(void* data, int count, MPI_Datatype type, MPI_Message* message, MPI_Request* request) {
  ENTER(Imrecv);
  const int code = PMPI_Imrecv(data, count, type, message, request);
  write_start(remember(*request, receive_of(type, last_probed)));
  return leave(code);
}

/* Requests */

int MPI_Startall(int count, MPI_Request* requests) {
  ENTER(Startall);
  for (int i = 0; i < count; i++) write_start(*link_to(requests[i]));
  return leave(PMPI_Startall(count, requests));
}

int MPI_Start(MPI_Request* request) {
  ENTER(Start);
  write_start(*link_to(*request));
  return leave(PMPI_Start(request));
}

int MPI_Request_free(MPI_Request* request) {
  forget(*request);
  return PMPI_Request_free(request);
}

/* Completing a request changes its handle, so `before` keeps them. `done` counts those at `indices`, or the first. */
#define COMPLETE(name, count, requests, statuses, status_count, done, indices, ...) \
  ENTER(name);                                                                      \
  const MPI_Request* before = copy_of(requests, count);                             \
  (statuses) = statuses_for(statuses, status_count);                                \
  const int code = PMPI_##name(__VA_ARGS__);                                        \
  write_completions(before, done, indices, statuses);                               \
  return leave(code)

int MPI_Wait(MPI_Request* r, MPI_Status* s) { COMPLETE(Wait, 1, r, s, 1, 1, NULL, r, s); }
int MPI_Test(MPI_Request* r, int* flag, MPI_Status* s) { COMPLETE(Test, 1, r, s, 1, *flag != 0, NULL, r, flag, s); }
int MPI_Waitall(int n, MPI_Request* r, MPI_Status* s) { COMPLETE(Waitall, n, r, s, n, n, NULL, n, r, s); }
int MPI_Testall(int n, MPI_Request* r, int* flag, MPI_Status* s) {
  COMPLETE(Testall, n, r, s, n, *flag ? n : 0, NULL, n, r, flag, s);
}
int MPI_Waitany(int n, MPI_Request* r, int* i, MPI_Status* s) {
  COMPLETE(Waitany, n, r, s, 1, *i != MPI_UNDEFINED, i, n, r, i, s);
}
int MPI_Testany(int n, MPI_Request* r, int* i, int* flag, MPI_Status* s) {
  COMPLETE(Testany, n, r, s, 1, *i != MPI_UNDEFINED, i, n, r, i, flag, s);
}
int MPI_Waitsome(int n, MPI_Request* r, int* done, int* i, MPI_Status* s) {
  COMPLETE(Waitsome, n, r, s, n, *done, i, n, r, done, i, s);
}
int MPI_Testsome(int n, MPI_Request* r, int* done, int* i, MPI_Status* s) {
  COMPLETE(Testsome, n, r, s, n, *done, i, n, r, done, i, s);
}

/* Collectives. Each is its parameters, its arguments, and its two sides; a side that MPI ignores copies the other. */

#define LIST(...) __VA_ARGS__
#define COLLECTIVE(name, started, operation, parameters, arguments, root, op, input, output)                    \
  int MPI_##name(LIST parameters, MPI_Comm comm) {                                                              \
    ENTER(name);                                                                                                \
    const struct Item item = describe(OTF2_COLLECTIVE_OP_##operation, comm, root, op, input, output);           \
    OTF2_EvtWriter_MpiCollectiveBegin(writer, NULL, now());                                                     \
    const int code = PMPI_##name(LIST arguments, comm);                                                         \
    write_collective_end(item);                                                                                 \
    return leave(code);                                                                                         \
  }                                                                                                             \
  int MPI_##started(LIST parameters, MPI_Comm comm, MPI_Request* request) {                                     \
    ENTER(started);                                                                                             \
    const int code = PMPI_##started(LIST arguments, comm, request);                                             \
    if (happened(code))                                                                                         \
      write_start(remember(*request, describe(OTF2_COLLECTIVE_OP_##operation, comm, root, op, input, output))); \
    return leave(code);                                                                                         \
  }
#define EVEN(data, count, type) ((struct Side){data, count, NULL, type, NULL, 1})
#define UNEVEN(data, counts, type) ((struct Side){data, 0, counts, type, NULL, 1})
#define TYPED(data, counts, types) ((struct Side){data, 0, counts, MPI_BYTE, types, 1})
#define ON_ROOT(side) (rank_in(comm) == root ? (side) : (struct Side){0})
#define OWN(data, counts, type) EVEN(data, (counts)[rank_in(comm)], type)
#define TWO_SIDES const void *s, int sn, MPI_Datatype st, void *r, int rn, MPI_Datatype rt
#define REDUCTION const void *s, void *r, int n, MPI_Datatype t, MPI_Op op
#define TO_UNEVEN const void *s, int sn, MPI_Datatype st, void *r, const int *rn, const int *rd, MPI_Datatype rt

COLLECTIVE(Bcast, Ibcast, BCAST, (void* r, int n, MPI_Datatype t, int root), (r, n, t, root), root, MPI_OP_NULL,
           EVEN(r, n, t), EVEN(r, n, t))
COLLECTIVE(Reduce, Ireduce, REDUCE, (REDUCTION, int root), (s, r, n, t, op, root), root, op, EVEN(s, n, t),
           EVEN(r, n, t))
COLLECTIVE(Allreduce, Iallreduce, ALLREDUCE, (REDUCTION), (s, r, n, t, op), 0, op, EVEN(s, n, t), EVEN(r, n, t))
COLLECTIVE(Scan, Iscan, SCAN, (REDUCTION), (s, r, n, t, op), 0, op, EVEN(s, n, t), EVEN(r, n, t))
COLLECTIVE(Exscan, Iexscan, EXSCAN, (REDUCTION), (s, r, n, t, op), 0, op, EVEN(s, n, t), EVEN(r, n, t))
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, REDUCE_SCATTER_BLOCK, (REDUCTION), (s, r, n, t, op), 0, op,
           EVEN(s, n, t), EVEN(r, n, t))
COLLECTIVE(Reduce_scatter, Ireduce_scatter, REDUCE_SCATTER,
           (const void* s, void* r, const int* n, MPI_Datatype t, MPI_Op op), (s, r, n, t, op), 0, op, UNEVEN(s, n, t),
           OWN(r, n, t))
COLLECTIVE(Gather, Igather, GATHER, (TWO_SIDES, int root), (s, sn, st, r, rn, rt, root), root, MPI_OP_NULL,
           EVEN(s, sn, st), ON_ROOT(EVEN(r, rn, rt)))
COLLECTIVE(Scatter, Iscatter, SCATTER, (TWO_SIDES, int root), (s, sn, st, r, rn, rt, root), root, MPI_OP_NULL,
           ON_ROOT(EVEN(s, sn, st)), EVEN(r, rn, rt))
COLLECTIVE(Allgather, Iallgather, ALLGATHER, (TWO_SIDES), (s, sn, st, r, rn, rt), 0, MPI_OP_NULL, EVEN(s, sn, st),
           EVEN(r, rn, rt))
COLLECTIVE(Alltoall, Ialltoall, ALLTOALL, (TWO_SIDES), (s, sn, st, r, rn, rt), 0, MPI_OP_NULL, EVEN(s, sn, st),
           EVEN(r, rn, rt))
COLLECTIVE(Gatherv, Igatherv, GATHERV, (TO_UNEVEN, int root), (s, sn, st, r, rn, rd, rt, root), root, MPI_OP_NULL,
           EVEN(s, sn, st), ON_ROOT(UNEVEN(r, rn, rt)))
COLLECTIVE(Allgatherv, Iallgatherv, ALLGATHERV, (TO_UNEVEN), (s, sn, st, r, rn, rd, rt), 0, MPI_OP_NULL,
           EVEN(s, sn, st), UNEVEN(r, rn, rt))
COLLECTIVE(Scatterv, Iscatterv, SCATTERV,
           (const void* s, const int* sn, const int* sd, MPI_Datatype st, void* r, int rn, MPI_Datatype rt, int root),
           (s, sn, sd, st, r, rn, rt, root), root, MPI_OP_NULL, ON_ROOT(UNEVEN(s, sn, st)), EVEN(r, rn, rt))
COLLECTIVE(Alltoallv, Ialltoallv, ALLTOALLV,
           (const void* s, const int* sn, const int* sd, MPI_Datatype st, void* r, const int* rn, const int* rd,
            MPI_Datatype rt),
           (s, sn, sd, st, r, rn, rd, rt), 0, MPI_OP_NULL, UNEVEN(s, sn, st), UNEVEN(r, rn, rt))
COLLECTIVE(Alltoallw, Ialltoallw, ALLTOALLW,
           (const void* s, const int* sn, const int* sd, const MPI_Datatype* st, void* r, const int* rn, const int* rd,
            const MPI_Datatype* rt),
           (s, sn, sd, st, r, rn, rd, rt), 0, MPI_OP_NULL, TYPED(s, sn, st), TYPED(r, rn, rt))

int MPI_Barrier(MPI_Comm comm) {
  ENTER(Barrier);
  OTF2_EvtWriter_MpiCollectiveBegin(writer, NULL, now());
  const int code = PMPI_Barrier(comm);
  write_collective_end((struct Item){.operation = OTF2_COLLECTIVE_OP_BARRIER, .comm = number_of(comm)});
  return leave(code);
}

int MPI_Ibarrier(MPI_Comm comm, MPI_Request* request) {
  ENTER(Ibarrier);
  const int code = PMPI_Ibarrier(comm, request);
  write_start(remember(
      *request, (struct Item){.kind = collective, .operation = OTF2_COLLECTIVE_OP_BARRIER, .comm = number_of(comm)}));
  return leave(code);
}

/* Communicators. `among` is the one whose ranks all take part. */

#define MAKE(name, among, parameters, arguments)                                                                    \
  int MPI_##name(MPI_Comm comm, LIST parameters MPI_Comm* made) {                                                   \
    ENTER(name);                                                                                                    \
    OTF2_EvtWriter_MpiCollectiveBegin(writer, NULL, now());                                                         \
    const int code = PMPI_##name(comm, LIST arguments made);                                                        \
    define_communicator(*made);                                                                                     \
    if ((among) != MPI_COMM_NULL)                                                                                   \
      write_collective_end((struct Item){.operation = OTF2_COLLECTIVE_OP_CREATE_HANDLE, .comm = number_of(among)}); \
    return leave(code);                                                                                             \
  }

MAKE(Comm_dup, comm, (), ())
MAKE(Comm_dup_with_info, comm, (MPI_Info info, ), (info, ))
MAKE(Comm_split, comm, (int colour, int key, ), (colour, key, ))
MAKE(Comm_split_type, comm, (int type, int key, MPI_Info info, ), (type, key, info, ))
MAKE(Comm_create, comm, (MPI_Group group, ), (group, ))
MAKE(Comm_create_group, *made, (MPI_Group group, int tag, ), (group, tag, ))
MAKE(Cart_create, comm, (int n, const int* sizes, const int* wraps, int reorder, ), (n, sizes, wraps, reorder, ))
MAKE(Cart_sub, comm, (const int* kept, ), (kept, ))
MAKE(Graph_create, comm, (int n, const int* index, const int* edges, int reorder, ), (n, index, edges, reorder, ))
MAKE(Dist_graph_create_adjacent, comm,
     (int ins, const int* from, const int* in_weights, int outs, const int* to, const int* out_weights, MPI_Info info,
      int reorder, ),
     (ins, from, in_weights, outs, to, out_weights, info, reorder, ))

/* Start and end */

int MPI_Init(int* argc, char*** argv) { return begin_trace(PMPI_Init(argc, argv)); }

int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  return begin_trace(
      PMPI_Init_thread(argc, argv, required < MPI_THREAD_SERIALIZED ? required : MPI_THREAD_SERIALIZED, provided));
}

int MPI_Finalize(void) {
  ENTER(Finalize);
  leave(MPI_SUCCESS);
  end_trace();
  return PMPI_Finalize();
}
